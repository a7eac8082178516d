import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image

from hccr_desktop import HccrError, ReadError, Recognizer
from hccr_desktop.recognition.tta import predict_with_tta
from hccr_desktop.text.charsets import load_charset
from tests.support.synthetic_samples import make_image, make_strokes

TEXT = "一人永和我们学习中国汉字"


def test_recognizes_strokes_and_images(recognizer):
    assert "".join(recognizer.recognize_strokes(make_strokes(char))[0].char for char in TEXT) == TEXT
    assert "".join(recognizer.recognize(make_image(char))[0].char for char in TEXT) == TEXT


def test_candidates_are_sorted_by_confidence(recognizer):
    confidences = [candidate.confidence for candidate in recognizer.recognize(make_image("己"), top=7)]
    assert len(confidences) == 7
    assert confidences == sorted(confidences, reverse=True)
    assert 0 < sum(confidences) <= 1.0001


def test_tta_runs_only_below_margin_threshold():
    images, batch_sizes = np.zeros((2, 8, 8), np.uint8), []
    images[:, 4, 4] = 1, 200

    def compute_logits(batch):
        """The second logit is proportional to pixel (4, 4), so it is 0 in a shifted image."""
        batch_sizes.append(len(batch))
        return np.stack([np.full(len(batch), 0.05), batch[:, 4, 4] / 10], axis=1).astype(np.float32)

    assert predict_with_tta(compute_logits, images).argmax(axis=1).tolist() == [0, 1]
    assert batch_sizes == [2, 2]


def test_paths_images_and_arrays_agree(recognizer, tmp_path):
    image = Image.fromarray(make_image("永"))
    image.save(path := tmp_path / "永 😀.png")
    sources = [path, str(path), image, *(np.asarray(image.convert(mode)) for mode in ("L", "RGB", "RGBA"))]
    assert [recognizer.recognize(source) for source in sources] == [recognizer.recognize(image)] * len(sources)


def test_blank_input_has_no_candidates(recognizer):
    assert recognizer.recognize(np.full((50, 50), 255, np.uint8)) == []
    assert recognizer.recognize_strokes([]) == []


@pytest.mark.parametrize("threads", [1, 3])
def test_recognize_many_preserves_order(threads):
    images = [*map(make_image, TEXT), np.zeros((9, 9), np.uint8)] * 8
    candidate_lists = Recognizer(threads=threads).recognize_many(images, top=1)
    assert "".join(candidates[0].char if candidates else "_" for candidates in candidate_lists) == f"{TEXT}_" * 8


def test_recognize_many_matches_recognize_for_files(tmp_path):
    paths = [tmp_path / f"{index}.{suffix}" for index in range(len(TEXT)) for suffix in ("png", "jpg", "bmp")]
    for path in paths:
        Image.fromarray(make_image(TEXT[int(path.stem)])).save(path)
    recognizer = Recognizer(threads=2)
    expected = [[candidate.char for candidate in recognizer.recognize(path)] for path in paths]
    assert [[candidate.char for candidate in row] for row in recognizer.recognize_many(paths)] == expected


def test_recognize_many_allows_iterator_to_reuse_buffer():
    def iter_frames(buffer):
        for char in TEXT:
            buffer[:] = np.asarray(Image.fromarray(make_image(char)).resize((96, 96)))
            yield buffer

    candidate_lists = Recognizer(threads=2).recognize_many(iter_frames(np.empty((96, 96), np.uint8)))
    assert len({candidates[0].char for candidates in candidate_lists}) == len(TEXT)


def test_recognizer_is_thread_safe(recognizer):
    with ThreadPoolExecutor(4) as pool:
        assert (
            "".join(candidates[0].char for candidates in pool.map(recognizer.recognize, map(make_image, TEXT * 4)))
            == TEXT * 4
        )


def test_read_error_names_first_unreadable_image(recognizer, tmp_path):
    with pytest.raises(ReadError, match=r"missing\.png"):
        recognizer.recognize_many([make_image("永"), tmp_path / "missing.png"])
    with pytest.raises(ReadError, match=r"images\[1\]"):
        recognizer.recognize_many([make_image("永"), np.zeros(5)])
    (tmp_path / "first.jpg").write_bytes(b"\xff\xd8\xff")
    with pytest.raises(ReadError, match=r"first\.jpg"):
        recognizer.recognize_many([tmp_path / "first.jpg", tmp_path / "missing.png"])


def test_charset_restricts_candidates():
    recognizer = Recognizer(charset="level1")
    candidates = recognizer.recognize(make_image("鑫"), top=9999)
    assert len(candidates) == 3755
    assert {candidate.char for candidate in candidates} == load_charset("level1")
    assert recognizer.recognize(make_image("永"))[0].char == "永"
    with pytest.raises(HccrError, match="level1"):
        Recognizer(charset="big5")


@pytest.mark.parametrize(
    ("statement", "forbidden_modules"),
    [
        ("from hccr_desktop import Recognizer; Recognizer()", {"torch", "PySide6", "pydantic"}),
        ("import hccr_desktop.cli, hccr_desktop.ui.application, hccr_desktop.runs.run_directory", {"torch", "numba"}),
    ],
)
def test_optional_libraries_are_not_imported(statement, forbidden_modules):
    program = f"{statement}; import sys; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", program], text=True).split())
    assert "onnxruntime" in loaded
    assert not forbidden_modules & loaded
