"""Creating a run directory, optionally with a snapshot of the user's sample library."""

import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ..datasets import sample_store
from ..datasets.sample_edits import write_cleaning_list
from ..datasets.sample_index import SampleIndex
from ..errors import HccrError
from .loading import load_recipe
from .run_directory import Run, make_run
from .schema import Recipe

_STORE_ROOT_INDEX = 0


@dataclass(frozen=True)
class RunRequest:
    """A recipe to train on part of the sample library."""

    recipe_name: str
    # By dotted key, as `load_recipe` takes them.
    overrides: Mapping[str, object] = field(default_factory=dict)
    # Into `SampleIndex.roots`. Roots without samples are ignored.
    root_indices: Sequence[int] = ()


def create_run(recipe: Recipe, directory: Path | None = None, resume: bool = False) -> Run:
    """Write `recipe` to `directory`, by default a new one under the data directory. Training is not started.

    Raises HccrError if the run is active, if it has a checkpoint and `resume` is false, or if `directory` has a
    recipe.toml that does not belong to a run.
    """
    run = Run(directory) if directory else make_run(recipe.name)
    with run.acquire_lock():
        if run.checkpoint_file.exists() and not resume:
            raise HccrError(f"{run.directory} already holds a run; add --resume, or choose another directory")
        if run.recipe_file.exists() and not run.events_file.exists():
            raise HccrError(f"{run.recipe_file} would be overwritten; choose another directory")
        run.write_recipe(recipe)
    return run


def resolve_recipe(request: RunRequest, sample_index: SampleIndex | None) -> Recipe:
    """Return the recipe with `data.paths` in the live library, for validation before a run is created."""
    return _load_with_data(request, sample_index, str(sample_store.get_store_path()), cleaning_path="")


def create_run_with_snapshot(request: RunRequest, sample_index: SampleIndex) -> Run:
    """Create a run with its own copy of the stored samples and the edits, so that later changes cannot affect it.

    External sources are referenced by path, not copied. On failure, no directory remains.
    """
    directory = make_run(resolve_recipe(request, sample_index).name).directory
    directory.mkdir(parents=True)
    store_path, cleaning_path = directory / f"samples{sample_store.STORE_SUFFIX}", directory / "cleaning.csv"
    root_indices = _filter_nonempty_roots(request, sample_index)
    try:
        if _STORE_ROOT_INDEX in root_indices:
            sample_store.export_samples(store_path)
        write_cleaning_list(sample_index.get_source_edits(root_indices), cleaning_path)
        return create_run(_load_with_data(request, sample_index, str(store_path), str(cleaning_path)), directory)
    except BaseException:
        shutil.rmtree(directory, ignore_errors=True)
        raise


def _filter_nonempty_roots(request: RunRequest, sample_index: SampleIndex) -> list[int]:
    return [index for index in request.root_indices if len(sample_index.find_matching(index))]


def _load_with_data(
    request: RunRequest, sample_index: SampleIndex | None, store_path: str, cleaning_path: str
) -> Recipe:
    paths = []
    if sample_index is not None:
        for index in _filter_nonempty_roots(request, sample_index):
            paths.append(store_path if index == _STORE_ROOT_INDEX else sample_index.roots[index])
    return load_recipe(request.recipe_name, {**request.overrides, "data.paths": paths, "data.cleaning": cleaning_path})
