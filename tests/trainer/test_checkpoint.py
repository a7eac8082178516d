import json

import pytest
import torch
from safetensors import safe_open
from safetensors.torch import save_file

from hccr_desktop import ReadError
from hccr_desktop.trainer.checkpoint import Checkpoint, Provenance
from hccr_desktop.trainer.compression.cra import CraOutput
from hccr_desktop.trainer.compression.gslre import GslreOutput
from hccr_desktop.trainer.loop import BestValidation
from hccr_desktop.trainer.report import ReportOutput
from tests.support.paths import STORED_DIRECTORY

(RELEASED_CHECKPOINT,) = (STORED_DIRECTORY / "1").rglob("checkpoint.safetensors")


def read_document(path):
    with safe_open(path, "pt") as file:
        return json.loads(file.metadata()["progress"])


def test_stage_outputs_read_and_write_the_released_keys(tmp_path):
    checkpoint = Checkpoint.load(RELEASED_CHECKPOINT)
    progress = checkpoint.progress
    assert progress.get_output(GslreOutput).ranks == progress.architecture.ranks
    assert len(progress.get_output(CraOutput).curves) == len(progress.get_output(CraOutput).ratios) == 15
    assert [row["stage"] for row in progress.get_output(ReportOutput).rows] == ["train", "gslre", "cra"]
    assert len(progress.get_output(Provenance).terms) == 1
    best = progress.get_output(BestValidation)
    assert (best.top1, best.validations_since) == (1.0, 2)
    best.validations_since = 0
    checkpoint.save(path := tmp_path / "checkpoint.safetensors")
    expected = read_document(RELEASED_CHECKPOINT)["notes"] | {"train since best": 0, "temperature": 1.0}
    assert read_document(path)["notes"] == expected


@pytest.mark.parametrize(
    ("overrides", "message"),
    [({"format": 99}, "needs a newer version"), ({"labels": 3}, "damaged"), ({"notes": {"terms": 3}}, "damaged")],
)
def test_newer_or_damaged_checkpoint_is_a_read_error(tmp_path, overrides, message):
    metadata = {"progress": json.dumps(read_document(RELEASED_CHECKPOINT) | overrides)}
    save_file({"network/weight": torch.zeros(1)}, path := tmp_path / "checkpoint.safetensors", metadata)
    with pytest.raises(ReadError, match=message):
        Checkpoint.load(path).progress.get_output(Provenance)
