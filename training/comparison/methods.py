"""Loading the methods of a comparison, each under a distinct name."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from sklearn.base import BaseEstimator

from sdp.exceptions import InputError
from sdp.task import Task
from training.comparison.checkpoints import Checkpoint, load_checkpoints
from training.recipes.lightning_config import has_run_config_name
from training.recipes.recipe import Method, Recipe, is_checkpoint_path, load_recipe

DEFAULT_METHODS = ("auto", "lda", "pls", "svm", "forest")


def load_methods(
    methods: Sequence[Method] | None, task: Task, device: str = "auto"
) -> tuple[list[Recipe], dict[str, Checkpoint]]:
    """Return a recipe for each of ``methods``, in order, and the checkpoints among them by name."""
    if not methods:
        recipes = [load_recipe(name) for name in DEFAULT_METHODS]
        return [recipe for recipe in recipes if recipe.supports_task(task)], {}
    paths = [Path(str(method)) for method in methods if is_checkpoint_path(method)]
    checkpoints = load_checkpoints(paths, device) if paths else []
    checkpoint_recipes = (checkpoint.make_recipe() for checkpoint in checkpoints)
    recipes = []
    counts: Counter[str] = Counter()
    for index, method in enumerate(methods):
        recipe = next(checkpoint_recipes) if is_checkpoint_path(method) else load_recipe(method)
        counts[recipe.name] += 1
        if counts[recipe.name] > 1:
            # Runs in different directories have configs of the same name.
            is_other_run = has_run_config_name(method) and method not in methods[:index]
            if not isinstance(method, BaseEstimator) and not is_other_run:
                raise InputError(f"The methods repeat a name, '{recipe.name}'. List each once.")
            recipe = replace(recipe, name=f"{recipe.name}-{counts[recipe.name]}")
        recipes.append(recipe)
    return recipes, {checkpoint.name: checkpoint for checkpoint in checkpoints}
