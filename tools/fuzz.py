"""Fuzzes a file reader with atheris: python tools/fuzz.py gnt|pot|model -max_total_time=600

A reader may reject its input with ReadError. Any other exception is a bug, as is a sample or model that the
reader accepts and that then fails in normalization or inference.
"""

import json
import struct
import sys
import tempfile
import zipfile
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["hccr_desktop", "zipfile"]):
    from hccr_desktop import HccrError, Recognizer
    from hccr_desktop.datasets.casia import encode_pot_record, parse_gnt, parse_pot
    from hccr_desktop.datasets.samples import Sample, Trajectory
    from hccr_desktop.imaging.normalization import normalize_image

_SMALL_MODEL_PATH = Path(__file__).parent.parent / "tests" / "stored" / "1" / "models" / "small.hccr"
_STROKES = [[(0, 0), (9, 1)], [(4, 0), (5, 9), (2, 7)]]


def _normalize_samples(samples: Iterable[Sample]) -> None:
    with suppress(HccrError):
        for sample in samples:
            normalize_image(sample.load_image(), 32)


def _apply_patches(original: bytes, patches: bytes) -> bytes:
    """Each patch is an int16 offset and a byte. Negative offsets reach the central directory at the end of a zip."""
    content = bytearray(original)
    for offset, value in struct.iter_unpack("<hB", patches[: len(patches) // 3 * 3]):
        content[offset % len(content)] = value
    return bytes(content)


def _make_model_target(directory: Path) -> tuple[Callable[[bytes], None], list[bytes]]:
    """Return the fuzz target for model files, and its seed corpus.

    An input's first byte, modulo 3, selects what the remaining bytes do: 0 replaces the manifest, 1 patches the ONNX
    member, and 2 patches the zip. The zip is rebuilt for 0 and 1, because its CRCs would reject almost every mutation
    of a member. The ONNX member is only patched, because onnxruntime provides no coverage feedback.
    """
    with zipfile.ZipFile(_SMALL_MODEL_PATH) as archive:
        members = {name: archive.read(name) for name in ("model.json", "model.onnx")}
    manifest = json.dumps(json.loads(members["model.json"]) | {"card": {"terms": ["a"]}, "architecture": {}}).encode()

    def load_and_recognize(content: bytes) -> None:
        path, mode = directory / "model.hccr", content[0] % 3 if content else 2
        if mode == 2:
            path.write_bytes(_apply_patches(_SMALL_MODEL_PATH.read_bytes(), content[1:]))
        else:
            with zipfile.ZipFile(path, "w") as archive:
                archive.writestr("model.json", manifest if mode else content[1:])
                archive.writestr("model.onnx", _apply_patches(members["model.onnx"], content[1:7] if mode else b""))
        with suppress(HccrError):
            for candidate in Recognizer(path).recognize_strokes(_STROKES):
                assert 0 <= candidate.confidence <= 1 and len(candidate.char) == 1 and candidate.char.encode()

    return load_and_recognize, [b"\0" + manifest, b"\1\0\0\0\0", b"\2\0\0\0\0"]


def main(reader: str, *options: str) -> None:
    with tempfile.TemporaryDirectory() as directory:
        gnt_record = struct.pack("<I2sHH", 10 + 64, "永".encode("gb18030"), 8, 8) + bytes(range(0, 256, 4))
        targets: dict[str, tuple[Callable[[bytes], None], list[bytes]]] = {
            "gnt": (lambda content: _normalize_samples(parse_gnt(content, "a.gnt")), [gnt_record, 2 * gnt_record]),
            "pot": (
                lambda content: _normalize_samples(parse_pot(content, "a.pot")),
                [encode_pot_record("永", Trajectory.from_strokes(_STROKES))],
            ),
            "model": _make_model_target(Path(directory)),
        }
        target, seeds = targets[reader]
        (corpus := Path(directory, "corpus")).mkdir()
        for index, seed in enumerate(seeds):
            (corpus / str(index)).write_bytes(seed)
        atheris.Setup([sys.argv[0], "-timeout=10", "-keep_seed=1", *options, str(corpus)], target)
        atheris.Fuzz()


if __name__ == "__main__":
    main(*sys.argv[1:])
