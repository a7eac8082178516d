"""Errors with a one-line message for the user, and the codes that stored results use for them."""

from enum import StrEnum


class ErrorCode(StrEnum):
    """Batches store these values, so never rename or remove one."""

    OTHER = "other"  # No fixed message: an OS or decoder error, or one that names a limit.
    PAGE_IMAGE = "page_image"
    EMPTY_FILE = "empty_file"
    NOT_AN_IMAGE = "not_an_image"
    DAMAGED_PDF = "damaged_pdf"
    ENCRYPTED_PDF = "encrypted_pdf"
    ENCRYPTED_ZIP = "encrypted_zip"
    NESTED_ZIP = "nested_zip"
    NO_INPUTS = "no_inputs"


ERROR_MESSAGES = {
    ErrorCode.PAGE_IMAGE: "a page of characters, not one; read it with --layout sheet",
    ErrorCode.EMPTY_FILE: "the file is empty",
    ErrorCode.NOT_AN_IMAGE: "not an image, or a damaged one",
    ErrorCode.DAMAGED_PDF: "a damaged PDF",
    ErrorCode.ENCRYPTED_PDF: "the PDF is encrypted",
    ErrorCode.ENCRYPTED_ZIP: "the zip is encrypted",
    ErrorCode.NESTED_ZIP: "a zip inside a zip is not read; unpack the outer one",
    ErrorCode.NO_INPUTS: "holds no images or PDFs",
}

type ErrorCause = ErrorCode | str | Exception


class HccrError(Exception):
    """An error that the user can correct."""


class DecodeError(ValueError):
    """Raised where the source is unknown; `wrap_decode_errors` converts it to a ReadError with the same `code`."""

    def __init__(self, code: ErrorCode) -> None:
        super().__init__(ERROR_MESSAGES[code])
        self.code = code


class ReadError(HccrError):
    """An image, archive, data file or model that cannot be read."""

    code: ErrorCode

    def __init__(self, source: object, cause: ErrorCause) -> None:
        self.source = str(source)
        if isinstance(cause, ErrorCode):
            self.code, self.cause = cause, ERROR_MESSAGES[cause]
        else:
            self.code = cause.code if isinstance(cause, DecodeError | ReadError) else ErrorCode.OTHER
            self.cause = describe_cause(cause)
        super().__init__(self.source, self.cause)

    def __str__(self) -> str:
        return f"{self.source}: {self.cause}"


class PageError(ReadError):
    """An image of several characters where a single character is expected."""

    def __init__(self, source: object, cause: ErrorCause = ErrorCode.PAGE_IMAGE) -> None:
        super().__init__(source, cause)


def describe_cause(cause: str | Exception) -> str:
    """Return `cause` as one line, without an OSError's errno and path."""
    text = getattr(cause, "strerror", None) or str(cause) or type(cause).__name__
    return " ".join(text.split())


def format_error(error: Exception) -> str:
    """Return `error` as one line, prefixed with its file name if it has one."""
    if filename := getattr(error, "filename", None):
        return f"{filename}: {describe_cause(error)}"
    return str(error) if isinstance(error, HccrError) else describe_cause(error)
