"""Gymnasium envs for training on the host."""

from collections.abc import Callable

import numpy as np

from walker_tui.arrays import Array, Tensors
from walker_tui.envs.recipe import EnvRecipe
from walker_tui.envs.transition import Transition
from walker_tui.errors import EnvError, InputError
from walker_tui.host.episode_info import numbers_in
from walker_tui.host.flat_env import Env, FlatEnv
from walker_tui.host.making import env_errors, make_env
from walker_tui.plugins import task_for

# Training's seeds run from here to twice this: above any test's, and within any library's int.
FIRST_SEED = 2**30


def episode_seed(seed: int, env: int, episode: int) -> int:
    (word,) = np.random.SeedSequence([seed, env, episode]).generate_state(1).tolist()
    return int(FIRST_SEED + word % FIRST_SEED)


class GymnasiumEnvs:
    """Envs stepped in turn, and reset in the step that ends their episode."""

    def __init__(
        self,
        recipe: EnvRecipe,
        numbers: range,
        seed: int,
        step_limit: int | None,
        before_step: Callable[[], None] = lambda: None,
    ) -> None:
        """`numbers` are these envs' places among all of the run's."""
        self._info_names = [field.name for field in task_for(recipe.id).info_fields]
        self._recipe, self._numbers, self._seed = recipe, numbers, seed
        self._step_limit, self._before_step = step_limit, before_step
        self._envs: list[FlatEnv] = []  # made when they are first observed
        self._episodes = np.zeros(len(numbers), np.int32)
        self._scores, self._lengths = np.zeros(len(numbers)), np.zeros(len(numbers), np.int32)
        self._observations: Array | None = None
        self._cut_off_masks: dict[int, Array | None] = {}

    def _next_seed(self, index: int) -> int:
        return episode_seed(self._seed, self._numbers[index], self._episodes[index])

    def _open(self) -> None:
        task = task_for(self._recipe.id)
        for index in range(len(self._envs), len(self._numbers)):
            try:
                env = make_env(self._recipe, self._step_limit, seed=self._next_seed(index))
            except InputError as error:  # it was made once, before the run began
                advice = "if only one can be open at a time, add --set num_envs=1"
                raise EnvError(f"{error}; {advice}") from error
            self._envs.append(FlatEnv(task.wrap_for_training(env)))

    def _reset(self, index: int) -> Array:
        seed = self._next_seed(index)
        self._episodes[index] += 1
        self._scores[index] = self._lengths[index] = 0
        return self._envs[index].reset(seed)

    @property
    def stock_envs(self) -> list[Env]:
        return [each.env for each in self._envs]

    def observe(self) -> Array:
        if self._observations is None:
            self._open()
            with env_errors(self._recipe):
                self._observations = np.array([*map(self._reset, range(len(self._envs)))])
        return self._observations

    def legal(self, is_final: bool = False) -> Array | None:
        with env_errors(self._recipe):
            masks = [env.legal() for env in self._envs]
        for index, mask in self._cut_off_masks.items() if is_final else ():
            masks[index] = mask
        some = next((mask for mask in masks if mask is not None), None)
        if some is None:
            return None
        return np.array([np.ones_like(some) if mask is None else mask for mask in masks])

    def step(self, actions: Array) -> Transition:
        self._before_step()
        with env_errors(self._recipe):
            results = map(FlatEnv.step, self._envs, actions)
            final, reward, terminated, truncated = map(np.array, zip(*results, strict=True))
            info = {n: np.array([env.info[n] for env in self._envs]) for n in self._info_names}
            self._scores += reward
            self._lengths += 1
            so_far = self._scores.copy(), self._lengths.copy()
            self._observations = seen = final.copy()
            cut_off = np.flatnonzero(truncated & ~terminated).tolist()
            self._cut_off_masks = {i: self._envs[i].legal(has_ended=True) for i in cut_off}
            last_infos = []
            for index in np.flatnonzero(terminated | truncated).tolist():
                last_infos.append(numbers_in(self._envs[index].info, self._info_names))
                seen[index] = self._reset(index)
        truncated &= ~terminated
        return Transition(seen, final, reward, *so_far, terminated, truncated, info, last_infos)

    def state(self) -> Tensors:
        """An episode in flight cannot be saved: after `load`, each env starts its next one."""
        return {"episodes": self._episodes.copy()}

    def load(self, state: Tensors) -> None:
        self._episodes = state["episodes"].copy()
        self._observations = None

    def close(self) -> None:
        self._observations = None
        with env_errors(self._recipe):
            while self._envs:
                self._envs.pop().close()
