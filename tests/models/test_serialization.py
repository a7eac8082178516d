import json

import numpy as np
import pytest

from hccr_desktop import ReadError
from hccr_desktop.imaging.preprocessor import NORMALIZERS, Preprocessor
from hccr_desktop.models.archive import read_manifest
from hccr_desktop.models.manifest import Manifest
from hccr_desktop.models.serialization import deserialize_manifest, serialize_manifest
from tests.support.paths import STORED_DIRECTORY

MANIFEST = Manifest(["永", "陳"], 48, 0.9, {"kind": "swift"}, {"terms": ["CC0"]}, {"all": [0.0, -1.5]})
FORMAT_2_DOCUMENT = {
    "format": 2,
    "task": "classifier",
    "input_size": 48,
    "normalisation": 1,
    "labels": ["永", "陳"],
    "temperature": 0.9,
    "priors": {"all": [0.0, -1.5]},
    "architecture": {"kind": "swift"},
    "card": {"terms": ["CC0"]},
}


def deserialize_with_changes(changes):
    return deserialize_manifest(json.dumps(FORMAT_2_DOCUMENT | changes).encode(), "a.hccr")


def test_manifest_round_trips_through_format_2():
    assert json.loads(serialize_manifest(MANIFEST)) == FORMAT_2_DOCUMENT
    assert deserialize_with_changes({}) == MANIFEST


def test_unknown_keys_are_ignored():
    assert deserialize_with_changes({"added_later": 1}) == MANIFEST


def test_format_1_migrates_to_classifier_without_priors():
    manifest = read_manifest(STORED_DIRECTORY / "1/models/small.hccr")
    assert (manifest.task, manifest.priors, manifest.preprocessor) == ("classifier", {}, Preprocessor(32, 1))


def test_preprocessor_follows_declared_input(monkeypatch):
    monkeypatch.setitem(NORMALIZERS, 2, lambda _, size: np.full((size, size), 7, np.uint8))
    preprocessor = deserialize_with_changes({"normalisation": 2, "input_size": 2}).preprocessor
    assert preprocessor.prepare_character(np.zeros((9, 9), np.uint8), "image").tolist() == [[7, 7], [7, 7]]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"format": 3}, "needs a newer version.*format version 3"),
        ({"normalisation": 2}, "normalization needs a newer version"),
        ({"task": "translator"}, "needs a newer version.*'translator'"),
        ({"input_size": 0}, "input_size must be an integer between 1 and 1024, got 0"),
        ({"temperature": 0}, "temperature must be between 0.01 and 100, got 0"),
        ({"labels": ["永", "ab"]}, "labels must be"),
        ({"card": {"terms": 5}}, "card.terms must be of type list, got int"),
        ({"priors": []}, "priors must be of type dict"),
        ({"priors": {"latin": [0, 0]}}, 'priors must have the key "all"'),
        ({"priors": {"all": [0]}}, "must have 2 finite values"),
    ],
)
def test_newer_or_invalid_manifest_is_rejected(changes, message):
    with pytest.raises(ReadError, match=rf"a\.hccr: .*{message}"):
        deserialize_with_changes(changes)
