"""The size of a recipe's workload, for progress bars and time estimates."""

from .schema import Optimization, Recipe

# The cost of a forward pass, in evaluation or by a teacher, relative to a training step.
_FORWARD_COST = 0.3


def count_total_steps(recipe: Recipe, decomposable_count: int) -> int:
    return sum(steps for steps, _ in _list_phases(recipe, decomposable_count))


def estimate_image_count(recipe: Recipe, decomposable_count: int, layer_count: int) -> float:
    """Return the run's cost in trained images. The counts are of the network's decomposable and weighted layers."""
    image_count = float(sum(steps * batch_size for steps, batch_size in _list_phases(recipe, decomposable_count)))
    if recipe.distil.teacher or recipe.distil.preserve:
        image_count *= 1 + _FORWARD_COST
    evaluation_count = 2 * len(recipe.stages) + (
        0.7 * layer_count / recipe.cra.ratio_step if "cra" in recipe.stages else 0
    )
    return image_count + evaluation_count * recipe.data.validation_samples * _FORWARD_COST


def _list_phases(recipe: Recipe, decomposable_count: int) -> list[tuple[int, int]]:
    """Return the step count and the batch size of each phase."""
    stages = [getattr(recipe, stage) for stage in recipe.stages]
    phases = [(stage.steps, stage.batch_size) for stage in stages if isinstance(stage, Optimization)]
    if "gslre" in recipe.stages:
        decomposed_count = sum(map(bool, recipe.gslre.ranks)) or decomposable_count
        phases.append((decomposed_count * recipe.gslre.layer_steps, recipe.gslre.batch_size))
    if "share" in recipe.stages:
        phases.append((recipe.share.latent_steps, recipe.share.batch_size))
    return phases
