"""A trained policy, in NumPy alone."""

import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from walker_tui.arrays import Array, Tensors, group, grouped
from walker_tui.config.request import checked, from_values
from walker_tui.config.schema import Config
from walker_tui.envs.actions import Actions, CompositeActions, actions_from, has_no_option
from walker_tui.envs.facts import EnvFacts
from walker_tui.envs.features import Features
from walker_tui.envs.observations import ObservationLayout
from walker_tui.envs.recipe import EnvRecipe, registered_name
from walker_tui.envs.user_code import NO_CODE, UserCode
from walker_tui.errors import InputError
from walker_tui.networks.description import Architecture
from walker_tui.networks.in_numpy import action_distribution
from walker_tui.networks.normaliser import Normaliser
from walker_tui.plugins import all_algorithms, env_title, task_for
from walker_tui.runs.checkpoint import Checkpoint
from walker_tui.runs.directory import find_checkpoint, with_newest_run
from walker_tui.runs.opening import open_checkpoint

if TYPE_CHECKING:
    import gymnasium

NORMALISER_FIELDS = ("mean", "variance", "count")

# What this process has trained each run with, by the run's id. No checkpoint holds code.
code_of_runs: dict[str, UserCode] = {}


@dataclass(frozen=True)
class Policy:
    recipe: EnvRecipe
    architecture: Architecture
    weights: Tensors
    normaliser: Normaliser
    observations: ObservationLayout
    actions: Actions

    @property
    def env(self) -> str:
        return self.recipe.id

    @property
    def features(self) -> Features | None:
        return task_for(self.recipe.id).features(self.recipe)

    def predict(
        self,
        observation: Any = None,
        state: Any = None,
        episode_start: Any = None,
        deterministic: bool = True,
        action_masks: Any = None,
        *,
        obs: Any = None,
    ) -> tuple[Any, None]:
        """Actions for raw observations, single or batched, as Stable-Baselines3 returns them.

        `obs` is another name for `observation`.
        """
        if (observation is None) == (obs is None):
            raise TypeError("predict takes one of `observation` and `obs`")
        try:
            flat = self.observations.flatten(observation if obs is None else obs)
        except (LookupError, TypeError, ValueError) as error:
            size = self.observations.size
            raise InputError(f"{self.env} has {size} observations: {error!r}") from error
        if action_masks is None:
            legal = self._observed_mask(flat)
        else:
            legal = self._legal(action_masks, flat.shape[:-1])
        action = self.act(flat, legal, None if deterministic else np.random.default_rng())
        if isinstance(self.actions, CompositeActions):
            return self.actions.unflatten(action), None
        return action, None

    def make_env(self, render_mode: str | None = None) -> "gymnasium.Env[Any, Any]":
        """The stock env, inside the run's wrappers."""
        # Here, because acting needs no Gymnasium.
        from walker_tui.host.global_random import global_random_restored
        from walker_tui.host.making import make_env

        may_import = self.recipe.may_import or self.env in self.recipe.code.trusted
        with global_random_restored():
            return make_env(replace(self.recipe, may_import=may_import), render_mode=render_mode)

    def _observed_mask(self, flat: Array) -> Array | None:
        columns, counts = self.observations.mask_columns, self.actions.choice_counts
        if columns is None or not counts:
            return None
        legal: Array = flat[..., columns] != 0
        if legal.shape[-1] != sum(counts):
            return None
        return legal | has_no_option(legal, counts)  # an episode's last may allow nothing

    def _legal(self, masks: Any, batch: tuple[int, ...]) -> Array:
        if not (counts := self.actions.choice_counts):
            raise InputError(f"{self.env} has continuous actions, which cannot be masked")
        if isinstance(self.actions, CompositeActions):
            try:
                masks = self.actions.flatten_mask(masks)
            except (LookupError, TypeError, ValueError) as error:
                raise InputError(
                    f"a mask should be one array, or follow the action space: {error!r}"
                ) from error
        legal, size = np.asarray(masks, bool), sum(counts)
        if legal.shape not in ((size,), (*batch, size)) or has_no_option(legal, counts).any():
            each = " for each choice" if counts[1:] else ""
            raise InputError(f"a mask for {self.env} needs {size} entries, and a legal one{each}")
        return legal

    def inputs(self, flat: Array) -> Array:
        features = self.features
        return self.normaliser.apply(features.append_to(flat) if features else flat)

    def act(
        self, flat: Array, legal: Array | None = None, random: np.random.Generator | None = None
    ) -> Array:
        """The env's actions for flattened observations. Without `random`, the mode."""
        inputs = self.inputs(flat)
        distribution = action_distribution(self.architecture, self.weights, inputs, legal)
        actions = self.actions.to_env(
            distribution.sample(random) if random else distribution.mode()
        )
        return actions[()]  # a single choice as a number, which an env can use as a key

    def check_fits(self, facts: EnvFacts) -> None:
        def sides(of: Policy | EnvFacts) -> str:
            return f"{of.observations.size} observations and {of.actions}"

        def arrays(of: Policy | EnvFacts) -> str:
            parts = of.observations.parts
            return ", ".join(f"{''.join(f'[{k!r}]' for k in p.path)}{p.shape}" for p in parts)

        env = env_title(facts.recipe)
        if sides(self) != sides(facts):
            raise InputError(f"the policy has {sides(self)}, but {env} has {sides(facts)}")
        if arrays(self) != arrays(facts):
            raise InputError(f"the policy observes {arrays(self)}, but {env} gives {arrays(facts)}")

    def tensors(self) -> Tensors:
        normaliser = {
            name: np.asarray(getattr(self.normaliser, name)) for name in NORMALISER_FIELDS
        }
        spaces = self.observations.tensors() | self.actions.tensors()
        return grouped("weights", self.weights) | grouped("normaliser", normaliser) | spaces

    @classmethod
    def from_tensors(cls, tensors: Tensors, config: Config, recipe: EnvRecipe) -> "Policy":
        weights, actions = group("weights", tensors), actions_from(tensors)
        normaliser = normaliser_in(tensors, config)
        features = task_for(recipe.id).features(recipe)
        extra_inputs = features.size if features else 0
        layout = ObservationLayout.from_tensors(tensors, len(normaliser.mean) - extra_inputs)
        facts = EnvFacts(recipe, layout, actions, extra_inputs=extra_inputs)
        architecture = all_algorithms()[config.algorithm].architecture(facts, config)
        return cls(recipe, architecture, weights, normaliser, layout, actions)

    @classmethod
    def from_checkpoint(
        cls, checkpoint: Checkpoint, source: Path, code: UserCode = NO_CODE
    ) -> "Policy":
        config = saved_config(checkpoint, source)
        code = code_of_runs.get(str(checkpoint.progress.get("run_id")), NO_CODE) | code
        if config.has_own_torso:  # first, since its absence is no fault of the file
            code.find("torso", config.torso)
        try:
            recipe = replace(config.recipe(), code=code)
            policy = cls.from_tensors(checkpoint.tensors, config, recipe)
            _check_whole(policy, checkpoint.tensors)
        except KeyError as error:
            raise InputError(f"{source}: holds no whole policy ({error} is missing)") from error
        except (LookupError, ValueError, TypeError, ArithmeticError, RecursionError) as error:
            raise InputError(f"{source}: holds no whole policy ({error})") from error
        return policy


def normaliser_in(tensors: Tensors, config: Config) -> Normaliser:
    mean, variance, seen = (tensors[f"normaliser.{name}"] for name in NORMALISER_FIELDS)
    return Normaliser(mean, variance, float(seen), config.normalise_observations)


def _check_whole(policy: Policy, tensors: Tensors) -> None:
    inputs = (policy.architecture.inputs,)
    shapes = {f"weights.{name}": shape for name, shape in policy.architecture.shapes().items()}
    if strays := sorted(grouped("weights", policy.weights).keys() - shapes.keys()):
        raise ValueError(f"{strays[0]} has no place in the networks that its config describes")
    shapes |= {"normaliser.mean": inputs, "normaliser.variance": inputs, "normaliser.count": ()}
    for name, shape in shapes.items():
        if (found := tensors[name]).shape != tuple(shape) or found.dtype.kind != "f":
            raise ValueError(f"{name} is {found.dtype} {found.shape}, not float {tuple(shape)}")
    spaces = {name: tensors[name] for name in policy.actions.tensors()}
    for name in (*shapes, *spaces):
        if not np.isfinite(tensors[name]).all():
            raise ValueError(f"{name} is not finite")
    if (policy.normaliser.variance < 0).any():
        raise ValueError("normaliser.variance is negative")


def saved_config(checkpoint: Checkpoint, source: Path) -> Config:
    return checked(from_values(checkpoint.config, str(source)))


def read_policy(
    path: str | os.PathLike[str], env: str | None = None, code: UserCode = NO_CODE
) -> Policy:
    """`env` is one that the user named: it may import a module, and may differ from the saved."""
    file = find_checkpoint(Path(path).expanduser())
    try:
        policy = Policy.from_checkpoint(open_checkpoint(file), file, code)
    except InputError as error:
        raise InputError(with_newest_run(str(error))) from error
    if env is None:
        return policy
    recipe = policy.recipe
    if registered_name(env) != recipe.name:  # the wrappers stay, since they shape what it observes
        recipe = EnvRecipe(env, wrappers=recipe.wrappers, code=recipe.code)
    return replace(policy, recipe=replace(recipe, id=env, may_import=True))
