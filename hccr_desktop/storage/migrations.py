"""Versioned JSON documents. For SQLite files, see `database.DatabaseFormat`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from ..errors import ReadError, describe_cause

type JsonObject = dict[str, Any]

# What a migration or a deserializer raises on a document of the wrong structure.
MALFORMED_DOCUMENT_ERRORS = (ValueError, TypeError, LookupError, AttributeError, OverflowError, RecursionError)


@dataclass(frozen=True)
class JsonFormat:
    """A kind of JSON object that stores its version under `version_key`. Without that key, it is version 1.

    `name` appears in error messages. `migrations[0]` converts version 1 to 2, `migrations[1]` 2 to 3, and so on.
    To change the format, append a migration; never edit a released one.
    """

    name: str
    migrations: Sequence[Callable[[JsonObject], JsonObject]] = ()
    version_key: str = "format"

    @property
    def version(self) -> int:
        return len(self.migrations) + 1

    def add_version(self, document: JsonObject) -> JsonObject:
        """Return a copy of `document` with the current version as its first key."""
        return {self.version_key: self.version} | document | {self.version_key: self.version}

    def migrate_document(self, document: object, source: object) -> JsonObject:
        """Return `document` in the current version. Raise ReadError, naming `source`, if it is newer or malformed."""
        if not isinstance(document, dict):
            raise ReadError(source, f"{self.name} must be a JSON object, got {type(document).__name__}")
        stored_version = document.get(self.version_key, 1)
        check_version(source, self.name, stored_version, self.version)
        migrated = dict(document)
        try:
            for migrate in self.migrations[stored_version - 1 :]:
                migrated = migrate(migrated)
        except MALFORMED_DOCUMENT_ERRORS as error:
            raise ReadError(source, f"damaged {self.name} ({describe_cause(error)})") from error
        return self.add_version(migrated)


def check_version(source: object, format_name: str, stored_version: object, current_version: int) -> None:
    """Raise ReadError unless `stored_version` is an integer from 1 to `current_version`."""
    if type(stored_version) is not int or stored_version < 1:
        raise ReadError(source, f"not a valid {format_name} (format version {stored_version!r})")
    if stored_version > current_version:
        raise ReadError(
            source,
            f"this {format_name} needs a newer version of HCCR Desktop"
            f" (format version {stored_version}; the latest supported is {current_version})",
        )
