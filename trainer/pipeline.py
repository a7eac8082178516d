"""A whole run: initialization or resumption, then each stage and its row of the report."""

import zlib
from pathlib import Path

import torch

from hccr_desktop.errors import HccrError
from hccr_desktop.models.registry import find_model
from hccr_desktop.runs.events import EVENT_FORMAT, DoneEvent, ReportEvent, ReportRow, StageEvent, StartEvent
from hccr_desktop.runs.run_directory import Run
from hccr_desktop.runs.schema import Optimization, Recipe
from hccr_desktop.runs.workload import count_total_steps

from .architectures import build_network, move_to_device
from .architectures.layers import list_decomposable_blocks
from .checkpoint import Checkpoint, Progress, Provenance
from .compression.gslre import GslreOutput
from .context import Accuracy, TrainingContext
from .data.batches import CHUNK_SIZE
from .data.corpus import load_corpus
from .distillation import Teacher
from .export.conversion import export_onnx, load_model
from .export.stage import get_model_path, run_export
from .hardness import measure_hardness
from .hardware import Hardware
from .pretrained import initialize_from_pretrained
from .profiling import count_multiply_adds, measure_latency_ms
from .report import ReportOutput, write_report
from .stages import load_stages
from .train_stage import attach_cotrained_teacher


def run_stages(context: TrainingContext) -> Path:
    """Run the unfinished stages, and return the path of the model file."""
    recipe, stages = context.recipe, load_stages()
    context.record_event(_create_start_event(context))
    # The pseudo-stage "start" only reports the starting model, as a baseline for the other rows.
    for name in ["start"] * bool(recipe.start) + [*recipe.stages[:-1]]:
        if context.is_finished(f"{name} report"):
            continue
        context.record_event(StageEvent(event="stage", stage=name))
        if name != "start":
            if recipe.data.hard_boost and (recipe.start or context.is_finished("train")) and context.hardness is None:
                context.hardness = measure_hardness(context)
                context.close_replay_buffer()  # Its workers sample by the weights without hardness.
            stages[name].run(context)
        accuracy = context.evaluate_network()
        if context.hardware.is_main_process:
            onnx = export_onnx(context.network, context.input_size, context.progress.labels)
            _add_report_row(context, name, accuracy, onnx, len(zlib.compress(onnx)))
        context.finish_phase(f"{name} report")
    context.close_replay_buffer()
    model_path = get_model_path(context)
    if context.hardware.is_main_process:
        context.record_event(StageEvent(event="stage", stage="export"))
        accuracy, onnx = run_export(context)
        _add_report_row(context, "export", accuracy, onnx, model_path.stat().st_size)
    context.record_event(DoneEvent(event="done", model=str(model_path.absolute())))
    return model_path


def create_context(recipe: Recipe, run: Run, hardware: Hardware) -> TrainingContext:
    """Initialize from the run's checkpoint if it exists, else from `recipe.start`, else with random weights."""
    torch.manual_seed(recipe.seed)
    checkpoint = Checkpoint.load(run.checkpoint_file) if run.checkpoint_file.exists() else None
    pretrained = load_model(find_model(recipe.start)) if recipe.start and not checkpoint else None
    teacher_name = recipe.start if recipe.distil.preserve else recipe.distil.teacher
    teacher = load_model(find_model(teacher_name)) if teacher_name else None
    known_labels = checkpoint.progress.labels if checkpoint else pretrained.manifest.labels if pretrained else ()
    synthetic_labels = teacher.manifest.labels if teacher and recipe.distil.preserve else None
    data = recipe.data
    if checkpoint:
        # The bundled templates, classes and teacher may have grown since the run started. Its labels must not.
        synthetic_labels = sorted(
            {*known_labels} if synthetic_labels is None else {*synthetic_labels} & {*known_labels}
        )
    corpus = load_corpus(data, known_labels, synthetic_labels)

    architecture = pretrained.architecture if pretrained else recipe.network
    progress = checkpoint.progress if checkpoint else Progress(architecture, corpus.labels)
    if corpus.labels != progress.labels:
        raise HccrError("the data has characters that this run did not start with; start a new run")
    provenance = progress.get_output(Provenance)
    model_terms = [term for model in (pretrained, teacher) if model for term in model.manifest.card.get("terms", [])]
    provenance.terms = list(dict.fromkeys([*provenance.terms, *model_terms, *corpus.terms]))

    network = build_network(progress.architecture, len(corpus.labels))
    context = TrainingContext(recipe, run, hardware, corpus, network, progress)
    if checkpoint:
        network.load_state_dict(checkpoint.groups.pop("network"))
        context.phase_state = checkpoint.groups
    elif pretrained:
        initialize_from_pretrained(network, pretrained, corpus.training, recipe.distil.handicap)
        provenance.temperature = pretrained.manifest.temperature
    move_to_device(network, hardware.device)
    if teacher:
        context.teacher = Teacher(teacher, corpus.labels, recipe.distil, hardware.device)
    elif recipe.distil.cotrain and context.is_finished("train"):
        attach_cotrained_teacher(context)
    _check_settings(context, is_resuming=checkpoint is not None)
    return context


def _check_settings(context: TrainingContext, is_resuming: bool) -> None:
    """Raise HccrError now for settings that would make a later stage fail."""
    recipe, world_size, stages = context.recipe, context.hardware.world_size, load_stages()
    if recipe.distil.cotrain and recipe.teacher.input_size != context.input_size:
        raise HccrError(
            f"teacher.input_size must equal the network's, {context.input_size}, got {recipe.teacher.input_size}"
        )
    for name in recipe.stages[:-1]:
        settings = getattr(recipe, name)
        if isinstance(settings, Optimization) and settings.batch_size % (CHUNK_SIZE * world_size):
            raise HccrError(
                f"with {world_size} processes, {name}.batch_size must be a multiple of {CHUNK_SIZE * world_size},"
                f" got {settings.batch_size}"
            )
        if not is_resuming and (check_settings := stages[name].check_settings):
            check_settings(context)


def _create_start_event(context: TrainingContext) -> StartEvent:
    decomposed_blocks = context.progress.get_output(GslreOutput).ranks or list_decomposable_blocks(context.network)
    return StartEvent(
        event="start",
        format=EVENT_FORMAT.version,
        device=str(context.hardware.device),
        processes=context.hardware.world_size,
        stages=list(context.recipe.stages),
        classes=len(context.progress.labels),
        samples=len(context.corpus.training),
        validation_samples=len(context.validation_batch.targets),
        steps=count_total_steps(context.recipe, len(decomposed_blocks)),
        validation_set_aside=bool(len(context.corpus.validation)),
    )


def _add_report_row(context: TrainingContext, stage: str, accuracy: Accuracy, onnx: bytes, byte_count: int) -> None:
    multiply_adds = count_multiply_adds(context.network, context.input_size)
    row = ReportRow(
        stage=stage,
        top1=accuracy.top1,
        top5=accuracy.top5,
        dense=multiply_adds.dense,
        non_zero=multiply_adds.non_zero,
        bytes=byte_count,
        latency_ms=measure_latency_ms(onnx, context.input_size),
    )
    context.progress.get_output(ReportOutput).rows.append(row)
    write_report(context.run.directory, context.progress)
    context.record_event(ReportEvent(event="report", **row))  # type: ignore[typeddict-item]  # `time` is added later.
