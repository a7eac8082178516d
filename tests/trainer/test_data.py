import numpy as np
import pytest
import torch

from hccr_desktop import ReadError
from hccr_desktop.datasets.readers import read_samples
from hccr_desktop.datasets.sample_edits import apply_cleaning_list
from hccr_desktop.trainer.data.batches import AugmentedBatchDataset
from hccr_desktop.trainer.data.corpus import load_corpus


def test_simulated_ink_is_distinct_and_recognizable(make_recipe, recognizer):
    data = make_recipe(data__distortion=1.0).data
    corpus = load_corpus(data)
    images, targets, *_ = AugmentedBatchDataset(corpus, data, 64, 256, seed=0)[0]
    predictions = [candidates[0].char for candidates in recognizer.classify(list(images[:, 0].numpy()))]
    assert np.mean([char == corpus.labels[target] for char, target in zip(predictions, targets, strict=True)]) > 0.9
    assert len(images.unique(dim=0)) == 256


def test_batch_is_independent_of_the_world_size(make_recipe):
    data = make_recipe(data__flip_share=0.5, data__rescale=2, data__pca_noise_share=0.3).data
    corpus = load_corpus(data)
    single_process = AugmentedBatchDataset(corpus, data, 32, 32, seed=0)[5][0]
    parts = torch.cat([AugmentedBatchDataset(corpus, data, 32, 32, 0, rank, 2)[5][0] for rank in (0, 1)])
    assert torch.equal(single_process.unique(dim=0), parts.unique(dim=0))


@pytest.mark.parametrize("delimiter", ",;\t")
def test_cleaning_list_accepts_spreadsheet_formatting(scans, tmp_path, delimiter):
    rows = [
        "Source,Record,Action,Value",
        "永\\1.png,,drop,",
        ",,,",
        " 和/1.png ,1, Relabel ,利",
        "书/2.png,,crop,0 0 50 40",
    ]
    (tmp_path / "list.csv").write_text("\r\n".join(rows).replace(",", delimiter), encoding="utf-8-sig")
    cleaned = apply_cleaning_list(list(read_samples([scans], print)), tmp_path / "list.csv")
    assert "".join(sample.label for sample in cleaned) == "书书利和永"
    assert cleaned[1].load_image().shape == (40, 50)


@pytest.mark.parametrize("row", ["1.png,,drop,", "永/9.png,,drop,", "永/1.png,,burn,"])
def test_ambiguous_or_invalid_cleaning_row_is_an_error(scans, tmp_path, row):
    (tmp_path / "list.csv").write_text(f"source,record,action,value\n{row}\n", encoding="utf-8")
    with pytest.raises(ReadError, match=r"list\.csv: line 2"):
        apply_cleaning_list(list(read_samples([scans], print)), tmp_path / "list.csv")
