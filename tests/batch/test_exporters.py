import zipfile

import pytest

from hccr_desktop.batch.exporters import export_class_directories
from hccr_desktop.batch.results import Result
from hccr_desktop.batch.source_images import SourceImageLoader
from tests.support.synthetic_samples import encode_image


def test_class_directory_export_prevents_path_traversal(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("../../up.png", encode_image("永"))
    results = [Result(f"{tmp_path}/a.zip/../../up.png", correction=label) for label in "/."]
    export_class_directories(results, SourceImageLoader([str(tmp_path / "a.zip")]), tmp_path / "out", pytest.fail)
    output_paths = sorted(str(path.relative_to(tmp_path)) for path in tmp_path.rglob("*.png"))
    assert output_paths == ["out/U+002E/up.png", "out/U+002F/up.png"]
