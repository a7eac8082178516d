"""The export stage, which writes the model file."""

import copy
import zipfile
from functools import partial
from pathlib import Path, PurePath
from typing import Any, get_args

import torch
from torch import Tensor, nn

from hccr_desktop.arrays import Int64Array
from hccr_desktop.evaluation.metrics import compute_accuracy, count_top_k_hits, find_top_k_classes
from hccr_desktop.models.archive import MODEL_SUFFIX, write_model
from hccr_desktop.models.manifest import Manifest, ModelCard
from hccr_desktop.models.session import open_session, run_session
from hccr_desktop.parallel import get_cpu_count, map_ordered
from hccr_desktop.recognition.tta import predict_with_tta
from hccr_desktop.runs.schema import Recipe, StageName

from ..checkpoint import Provenance
from ..context import K_VALUES, Accuracy, TrainingContext
from ..data.batches import Batch
from ..priors import compute_priors
from .calibration import CalibrationStatistics, fit_temperature, summarize_logits
from .conversion import export_onnx, serialize_state

_ZIP_METHODS = {"deflate": zipfile.ZIP_DEFLATED, "lzma": zipfile.ZIP_LZMA}
_MIN_TEMPERATURE_SAMPLES = 200
_BATCH_SIZE = 32


def get_model_path(context: TrainingContext) -> Path:
    return context.run.directory / f"{context.recipe.name}{MODEL_SUFFIX}"


def run_export(context: TrainingContext) -> tuple[Accuracy, bytes]:
    """Write the model file. Return the validation accuracy of its ONNX member, and that member."""
    recipe, corpus, labels = context.recipe, context.corpus, context.progress.labels
    architecture, provenance = context.progress.architecture, context.progress.get_output(Provenance)
    calibration_images = context.sample_calibration_images() if recipe.export.int8 else None
    priors = compute_priors(labels, recipe.export)
    onnx = export_onnx(_add_prior(context.network, priors["all"]), context.input_size, labels, calibration_images)

    accuracy, statistics = _evaluate_onnx(onnx, context.validation_batch)
    sample_count = len(context.validation_batch.targets)
    card: ModelCard = {
        "name": recipe.name,
        "description": recipe.description,
        "terms": provenance.terms,
        "training_samples": len(corpus.training),
        "validation": {
            "samples": sample_count,
            "set_aside": bool(len(corpus.validation)),
            "top1": accuracy.top1,
            "top5": accuracy.top5,
        },
        "recipe": _serialize_card_recipe(recipe),
    }
    # Fitting on training samples would give an overconfident model, so it needs enough held-out ones.
    can_calibrate = len(corpus.validation) >= _MIN_TEMPERATURE_SAMPLES
    temperature = fit_temperature(statistics) if can_calibrate else provenance.temperature
    manifest = Manifest(labels, context.input_size, temperature, architecture.model_dump(), card, priors)
    state = serialize_state(context.network)
    write_model(get_model_path(context), manifest, onnx, state, _ZIP_METHODS[recipe.export.compression])
    return accuracy, onnx


def export_teacher(context: TrainingContext, network: nn.Module, path: Path) -> None:
    """Write a co-trained teacher as int8, with no prior and a temperature of 1: it serves only other runs."""
    labels, architecture = context.progress.labels, context.recipe.teacher
    terms = context.progress.get_output(Provenance).terms
    card: ModelCard = {"name": path.stem, "terms": terms, "recipe": _serialize_card_recipe(context.recipe)}
    manifest = Manifest(labels, architecture.input_size, 1.0, architecture.model_dump(), card)
    onnx = export_onnx(network, architecture.input_size, labels, context.sample_calibration_images())
    write_model(path, manifest, onnx, serialize_state(network), zipfile.ZIP_DEFLATED)


def _evaluate_onnx(onnx: bytes, validation: Batch) -> tuple[Accuracy, list[CalibrationStatistics]]:
    """Evaluate with test-time augmentation, as the Recognizer does."""
    compute_logits = partial(run_session, open_session(onnx))

    def evaluate_batch(batch: tuple[Tensor, Tensor]) -> tuple[Int64Array, CalibrationStatistics]:
        logits, targets = predict_with_tta(compute_logits, batch[0][:, 0].numpy()), batch[1].numpy()
        hit_counts = count_top_k_hits(find_top_k_classes(logits, max(K_VALUES)), targets, K_VALUES)
        return hit_counts, summarize_logits(logits, targets)

    batches = zip(validation.images.split(_BATCH_SIZE), validation.targets.split(_BATCH_SIZE), strict=True)
    hit_counts, statistics = zip(*map_ordered(evaluate_batch, batches, get_cpu_count()), strict=True)
    accuracies = (compute_accuracy(sum(counts), len(validation.targets)) for counts in zip(*hit_counts, strict=True))
    return Accuracy(*accuracies), list(statistics)


@torch.no_grad()
def _add_prior(network: nn.Module, prior: list[float]) -> nn.Module:
    """Return a copy. The state member keeps the trained biases, so a run that starts from it adds the prior once."""
    network = copy.deepcopy(network)
    bias = network.get_parameter("classifier.bias")
    bias.add_(bias.new_tensor(prior))
    return network


def _serialize_card_recipe(recipe: Recipe) -> dict[str, Any]:
    """Omit unused sections. Reduce paths to file names, because model files are shared with other people."""
    document = recipe.model_dump(exclude={*get_args(StageName)} - {*recipe.stages})
    if not recipe.distil.cotrain:
        del document["teacher"]
    data = document["data"]
    for key in ("paths", "validation_paths"):
        data[key] = [PurePath(path).name for path in data[key]]
    for section, key in ((data, "cleaning"), (document, "start"), (document["distil"], "teacher")):
        section[key] = PurePath(section[key]).name
    return document
