import io
import struct
import zipfile
import zlib

import pypdfium2
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from hccr_desktop.batch.pipeline import list_inputs, recognize_batch
from hccr_desktop.batch.results import BatchOptions
from hccr_desktop.errors import ErrorCode
from hccr_desktop.inputs.input_file import InputFile
from hccr_desktop.storage.paths import FONT_PATH
from hccr_desktop.trainer.synthesis.templates import render_glyphs
from tests.support.image_variants import IMAGE_VARIANTS, center_on_background
from tests.support.paths import FIXTURE_DIRECTORY
from tests.support.synthetic_samples import encode_image, make_image


def recognize_paths(recognizer, *paths):
    return list(recognize_batch(list_inputs(paths), recognizer, BatchOptions()))


@pytest.mark.parametrize("variant", IMAGE_VARIANTS)
def test_every_image_variant_is_recognized(recognizer, tmp_path, variant):
    for char in "永书国口田一":
        IMAGE_VARIANTS[variant](center_on_background(make_image(char, seed=1)), path := tmp_path / "字 😀.JPG")
        assert recognizer.recognize(path)[0].char == char


def test_heic_photo_is_recognized(recognizer):
    assert recognizer.recognize(FIXTURE_DIRECTORY / "yong.heic")[0].char == "永"


def test_line_removal_preserves_straight_enclosing_strokes(recognizer):
    assert (
        "".join(recognizer.recognize(glyph.load_image())[0].char for glyph in render_glyphs(FONT_PATH, "国回因田"))
        == "国回因田"
    )
    squares = [[(a, a), (b, a), (b, b), (a, b), (a, a)] for a, b in ((0, 9), (3, 6))]
    assert recognizer.recognize_strokes(squares)[0].char == "回"


def test_zip_with_gbk_names_and_hidden_files(recognizer, tmp_path):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name in ("XXXX/1.PNG", "__MACOSX/._1.png", "Thumbs.db"):
            archive.writestr(name, encode_image("永"))
    (tmp_path / "a.zip").write_bytes(buffer.getvalue().replace(b"XXXX", "作业".encode("gbk")))
    (result,) = recognize_paths(recognizer, tmp_path / "a.zip")
    assert (result.source, result.char) == (f"{tmp_path}/a.zip/作业/1.PNG", "永")


@pytest.mark.filterwarnings("ignore")
def test_image_and_zip_errors_name_their_cause(recognizer, tmp_path):
    header = b"IHDR" + struct.pack(">IIBBBBB", 25_000, 20_000, 8, 0, 0, 0, 0)
    small = encode_image("永")
    (tmp_path / "huge.png").write_bytes(small[:12] + header + struct.pack(">I", zlib.crc32(header)) + small[33:])
    with zipfile.ZipFile(tmp_path / "outer.zip", "w") as archive:
        archive.writestr("inner.zip", b"")
        archive.writestr("bomb.png", b"")
        archive.getinfo("bomb.png").file_size = 2**31
        archive.writestr("secret.png", small)
        archive.getinfo("secret.png").flag_bits |= 1
    results = recognize_paths(recognizer, tmp_path)
    for result, cause in zip(results, ["260 megapixels", "1 GiB", "inside a zip", "encrypted"], strict=True):
        assert cause in result.message
    assert [result.error_code for result in results[2:]] == [ErrorCode.NESTED_ZIP, ErrorCode.ENCRYPTED_ZIP]


@given(st.sampled_from(["PNG", "JPEG", "TIFF", "GIF", "BMP", "WEBP", "PDF"]), st.floats(0, 1), st.binary(max_size=4))
@pytest.mark.filterwarnings("ignore")
def test_damaged_file_yields_result_and_batch_continues(recognizer, image_format, fraction, replacement):
    content = encode_image("永", image_format)
    offset = int(fraction * len(content))
    damaged = content[:offset] + replacement + (content[offset + len(replacement) :] if replacement else b"")
    input_files = [
        InputFile(name, name, lambda data=data: io.BytesIO(data))
        for name, data in (("bad", damaged), ("good", content))
    ]
    *bad, good = recognize_batch(input_files, recognizer, BatchOptions())
    assert ({result.source for result in bad}, good.char) == ({"bad"}, "永")


def test_oversized_or_encrypted_document_errors_name_their_cause(recognizer, tmp_path):
    document = pypdfium2.PdfDocument.new()
    for _ in range(10_001):
        document.new_page(9, 9).close()
    document.save(tmp_path / "1.pdf")
    tags = b"".join(struct.pack("<HHII", tag, 4, 1, 1) for tag in (256, 257, 258, 259, 262, 273, 278, 279))
    pages = (struct.pack("<H", 8) + tags + struct.pack("<I", 8 + 102 * page_number) for page_number in range(1, 10_002))
    (tmp_path / "2.tif").write_bytes(b"II*\0\x08\0\0\0" + b"".join(pages)[:-4] + bytes(4))
    encryption_entry = b"/Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O (%s) /U (%s) >> /Root" % (
        b"o" * 32,
        b"u" * 32,
    )
    (tmp_path / "3.pdf").write_bytes(encode_image("永", "PDF").replace(b"/Root", encryption_entry))
    with zipfile.ZipFile(tmp_path / "4.zip", "w") as archive:
        for index in range(201):
            archive.writestr(f"{index}.png", b"")
            archive.getinfo(f"{index}.png").file_size = 2**30
    messages = [result.message for result in recognize_paths(recognizer, tmp_path)]
    for message, cause in zip(messages, ["10,000 pages", "10,000 pages", "encrypted", "200 GiB"], strict=True):
        assert cause in message


@pytest.mark.filterwarnings("ignore")
def test_large_file_is_rejected_from_header(recognizer, tmp_path, monkeypatch):
    with (tmp_path / "huge.pgm").open("wb") as file:
        file.write(b"P5 25000 20000 255\n")
        file.truncate(2**25)
    Image.fromarray(make_image("永", 4200)).save(tmp_path / "large.bmp")
    monkeypatch.setattr(InputFile, "read_bytes", lambda _: pytest.fail("read_bytes loaded the whole file"))
    rejected, large = recognize_paths(recognizer, tmp_path)
    assert "260 megapixels" in rejected.message and large.char == "永"
