import json
import pickle
import struct
import zipfile

import numpy as np
import pytest
import torch
from torch.utils.data import DataLoader

from hccr_desktop import ReadError
from hccr_desktop.datasets import sample_store
from hccr_desktop.trainer.data import sources
from hccr_desktop.trainer.data.batches import AugmentedBatchDataset
from hccr_desktop.trainer.data.corpus import load_corpus
from hccr_desktop.trainer.data.replay import REPLAY_CHUNK_SIZE, ReplayBuffer
from hccr_desktop.trainer.data.sampling import Group, compute_logit_adjustments, compute_sample_weights
from hccr_desktop.trainer.synthesis.scribbles import OUTLIER_LABEL
from tests.support.synthetic_samples import make_image


def write_gnt(path, text, side=40):
    path.parent.mkdir(exist_ok=True)
    headers = (struct.pack("<I2sHH", 10 + side**2, char.encode("gb18030"), side, side) for char in text)
    path.write_bytes(
        b"".join(header + make_image(char, side).tobytes() for header, char in zip(headers, text, strict=True))
    )


@pytest.fixture
def make_data_settings(make_recipe, tmp_path):
    """The data settings for two directories, of 20 writers and of 10."""
    for writer in range(20):
        write_gnt(tmp_path / "neat" / f"{writer}.gnt", "永和" * 10)
    for writer in range(10):
        write_gnt(tmp_path / "cursive" / f"page{writer}.gnt", "人" * 16 + "口" * 4)
    paths = [str(tmp_path / "neat"), str(tmp_path / "cursive")]
    defaults = {"data__paths": paths, "data__synthetic": False, "data__validation_share": 0.0}
    return lambda **overrides: make_recipe(**defaults | overrides).data


def test_source_gets_its_share_balance_and_logit_adjustment(make_data_settings):
    data = make_data_settings(data__sources=[{"match": ["CURS*"], "share": 0.6}], data__logit_adjustment=3.0)
    corpus = load_corpus(data)
    shares = np.bincount(corpus.training.targets, compute_sample_weights(corpus.training, data))
    assert dict(zip(corpus.labels, shares, strict=True)) == pytest.approx({"人": 0.4, "口": 0.2, "和": 0.2, "永": 0.2})
    adjustments = compute_logit_adjustments(corpus, data)
    assert adjustments[len(Group)] == pytest.approx([np.log(4 / 3), np.log(2 / 3), -3, -3])
    assert adjustments[Group.SCAN] == pytest.approx([-3, -3, 0, 0])


def test_terms_are_those_of_the_sources_that_are_present(make_data_settings, tmp_path):
    declared = [{"match": [name], "terms": f"{name} terms"} for name in (tmp_path.name, "absent", "cursive", "neat")]
    assert load_corpus(make_data_settings(data__sources=declared)).terms == ["cursive terms", "neat terms"]
    assert load_corpus(make_data_settings(data__sources=declared[:3])).terms == [sources.CASIA_TERMS, "cursive terms"]


def test_validation_holds_out_whole_writers_of_each_source(make_data_settings):
    data = make_data_settings(data__sources=[{"match": ["cursive"]}], data__validation_share=0.1)
    corpus = load_corpus(data)
    assert np.unique(corpus.validation.source_indices, return_counts=True)[1].tolist() == [40, 20]
    assert not set(corpus.training.writer_ids) & set(corpus.validation.writer_ids)


def test_cache_equals_memory_is_shared_under_spawn_and_follows_file_changes(
    make_data_settings, tmp_path, scans, monkeypatch, data_directory
):
    with zipfile.ZipFile(tmp_path / "neat" / "images.zip", "w") as archive:
        archive.write(scans / "永" / "1.png", "永/1.png")
    data = make_data_settings()
    expected = AugmentedBatchDataset(load_corpus(data), data, 32, 16, seed=0)[0]
    assert not (data_directory / "cache").exists()
    monkeypatch.setattr(sources, "MIN_CACHED_BYTES", 1)
    corpus = load_corpus(data)
    assert len(pickle.dumps(corpus.training.packs[0])) < 1000
    dataset = AugmentedBatchDataset(corpus, data, 32, 16, seed=0)
    (batch,) = DataLoader(dataset, None, sampler=[0], num_workers=1, multiprocessing_context="spawn")
    assert torch.equal(batch.images, expected.images)

    monkeypatch.setattr(sources, "get_cpu_count", lambda: 1)
    write_gnt(tmp_path / "neat" / "0.gnt", "一")
    assert "一" in load_corpus(data).labels
    monkeypatch.setattr(sources, "pack_samples", lambda samples, *_: iter([corpus.training.packs[1]]))
    assert len(load_corpus(data).training) == 582


def test_sample_library_is_never_cached(make_recipe, monkeypatch, data_directory):
    for char in "永和":
        sample_store.add_samples([(char, make_image(char))])
    monkeypatch.setattr(sources, "MIN_CACHED_BYTES", 1)
    monkeypatch.setattr(sources, "get_cpu_count", lambda: 1)
    assert (
        len(
            load_corpus(
                make_recipe(data__paths=[str(sample_store.get_store_path())], data__synthetic=False).data
            ).training
        )
        == 2
    )
    assert not (data_directory / "cache").exists()


def test_template_file_adds_characters_and_names_a_malformed_line(make_recipe, tmp_path):
    records = [{"char": char, "strokes": [[[0, 0], [9, 9]]]} for char in "永〆"] + [{"char": "ゝ", "strokes": []}]
    path = tmp_path / "templates.jsonl"
    path.write_text("\r\n".join(map(json.dumps, records)) + "\r\n\r\n", encoding="utf-8-sig")
    data = make_recipe(data__paths=[str(path)], data__characters="永〆ゝ").data
    corpus = load_corpus(data)
    assert (corpus.labels, corpus.training.is_trajectory.sum()) == (["〆", "永"], 2)
    path.write_text('{"char": "two", "strokes": [[[0, 0]]]}')
    with pytest.raises(ReadError, match="line 1"):
        load_corpus(data)


def test_empty_cells_and_missegmented_crops_are_non_characters(make_data_settings):
    data = make_data_settings(data__empty_cell_share=0.1, data__missegmented_share=0.2, data__clutter_share=0.5)
    batch = AugmentedBatchDataset(load_corpus(data), data, 32, 800, seed=0)[0]
    assert (batch.targets == OUTLIER_LABEL).float().mean() == pytest.approx(0.3, abs=0.05)
    assert (batch.groups[batch.targets == OUTLIER_LABEL] == Group.UNADJUSTED).all()


def test_replay_buffer_keeps_images_with_their_targets(make_data_settings, recognizer):
    data = make_data_settings(data__distortion=0.0)
    corpus = load_corpus(data)
    chunks = AugmentedBatchDataset(corpus, data, 64, REPLAY_CHUNK_SIZE, seed=0)
    buffer = ReplayBuffer(chunks, REPLAY_CHUNK_SIZE, torch.device("cpu"), worker_count=0, first_chunk=0)
    batch = buffer.sample_batch(64)
    buffer.close()
    results = recognizer.classify(list(batch.images[:, 0].round().byte().numpy()))
    assert (
        np.mean(
            [result[0].char == corpus.labels[target] for result, target in zip(results, batch.targets, strict=True)]
        )
        > 0.9
    )
    assert len(batch.images.unique(dim=0)) > 32
