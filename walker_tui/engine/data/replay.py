"""The replay buffer, its priorities, and the n-step returns that it holds."""

from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from walker_tui.arrays import Array, Tensors, group, grouped
from walker_tui.engine.data.frames import Frames
from walker_tui.envs.actions import Actions
from walker_tui.networks.normaliser import Normaliser

LEAST_PRIORITY = 1e-6  # so that every sample can be drawn again


class Experience(NamedTuple):
    """Arrays of [sample, ...], with raw observations."""

    observation: Array
    action: Array  # a choice's index, or continuous numbers
    reward: Array  # over its n steps, discounted
    discount: Array  # on the value of what follows them; 0 if nothing does
    next_observation: Array
    next_legal: Array

    def normalised(self, normaliser: Normaliser | None) -> "Experience":
        # One that is off changes no floats, but bytes must still be converted.
        if not normaliser or (not normaliser.is_on and self.observation.dtype == np.float32):
            return self
        now, later = map(normaliser.apply, (self.observation, self.next_observation))
        return self._replace(observation=now, next_observation=later)


class Returns(NamedTuple):
    reward: Array
    discount: Array
    last_step: Array  # whose outcome is bootstrapped from


def n_step_returns(reward: Array, ended: Array, terminal: Array, gamma: float, n: int) -> Returns:
    """For arrays of [step, env]. A sum stops early where an episode or the rollout ends."""
    last: Array = np.arange(len(reward))[:, None].repeat(reward.shape[1], axis=1)
    envs = np.arange(reward.shape[1])
    total, discount = reward.astype(np.float64), np.full(reward.shape, gamma)
    for _ in range(min(n, len(reward)) - 1):
        continues = ~ended[last, envs] & (last < len(reward) - 1)
        last[continues] += 1
        total += np.where(continues, discount * reward[last, envs], 0)
        discount[continues] *= gamma
    return Returns(total, np.where(terminal[last, envs], 0, discount), last)


def importance_weights(probabilities: Array, exponent: float) -> Array:
    """They undo the bias of drawing by priority. The largest is 1."""
    relative = probabilities / probabilities.min(axis=-1, keepdims=True)
    return np.asarray(relative**-exponent, np.float32)


class ReplayBuffer:
    def __init__(
        self,
        capacity: int,
        observations: int,
        actions: Actions,
        dtype: DTypeLike,
        frames: Frames | None = None,
    ) -> None:
        """With `frames`, it keeps its observations there, and holds only references to them."""

        def room() -> Array:
            if frames:
                return frames.references_for(capacity)
            return np.zeros((capacity, observations), dtype)

        choices = sum(actions.choice_counts)
        self._samples = Experience(
            room(),
            np.zeros(capacity, np.int64) if choices else np.zeros((capacity, actions.width), "f4"),
            np.zeros(capacity, np.float32),
            np.zeros(capacity, np.float32),
            room(),
            np.zeros((capacity, choices), bool),
        )
        self._priorities = np.zeros(capacity, np.float32)
        self._added, self._frames = 0, frames

    def __len__(self) -> int:
        return min(self._added, len(self._priorities))

    def add(self, new: Experience, priorities: Array | None = None) -> None:
        """In place of the oldest. By default they get the highest priority, to be seen soon."""
        if frames := self._frames:
            now, later = frames.add(new.observation, new.next_observation)
            new = new._replace(observation=now, next_observation=later)
        self._store(new, priorities)

    def _store(self, new: Experience, priorities: Array | None) -> None:
        count, capacity = len(new.action), len(self._priorities)
        places = ((self._added + np.arange(count)) % capacity)[-capacity:]
        highest = self._priorities[: len(self)].max() if self._added else 1.0
        if self._added < capacity <= self._added + count:
            self._stop_sharing(keep=len(self))
        for stored, given in zip(self._samples, new, strict=True):
            stored[places] = given[-capacity:]
        self._priorities[places] = highest if priorities is None else priorities[-capacity:]
        self._added += count
        if self._frames and self._added >= capacity:
            self._frames.keep_only(self._samples.observation, self._samples.next_observation)

    def _stop_sharing(self, keep: int) -> None:
        """Leaves the present arrays to any state that holds them. Unused room stays untouched."""
        shared = self._samples
        self._samples = Experience(*(np.zeros(field.shape, field.dtype) for field in shared))
        for own, field in zip(self._samples, shared, strict=True):
            own[:keep] = field[:keep]

    def draw(
        self, shape: tuple[int, int], exponent: float, random: np.random.Generator
    ) -> tuple[Array, Array]:
        """[minibatch, sample] places, drawn by priority ** exponent, and their probabilities."""
        shares = self._priorities[: len(self)] ** exponent
        running = shares.astype(np.float64).cumsum()
        # One from each equal part of the total, which is steadier than drawing freely.
        targets = (np.arange(shape[1]) + random.random(shape)) * (running[-1] / shape[1])
        places = np.searchsorted(running, targets).clip(max=len(shares) - 1)
        return places, shares[places] / running[-1]

    def __getitem__(self, places: Array) -> Experience:
        drawn = Experience(*(field.take(places, axis=0) for field in self._samples))
        if not self._frames:
            return drawn
        now, later = map(self._frames.pictures, (drawn.observation, drawn.next_observation))
        return drawn._replace(observation=now, next_observation=later)

    def set_priorities(self, places: Array, errors: Array) -> None:
        self._priorities[places] = np.maximum(errors, LEAST_PRIORITY)

    def state(self) -> Tensors:
        """Until it is full no sample changes, so the state can share them without a copy."""
        held = len(self)
        keep = np.copy if held == len(self._priorities) else np.asarray
        filled = {name: keep(field[:held]) for name, field in self._samples._asdict().items()}
        filled["priority"] = self._priorities[:held].copy()
        frames = grouped("frames", self._frames.state()) if self._frames else {}
        return filled | frames | {"added": np.array(self._added, np.int64)}

    def load(self, state: Tensors) -> None:
        """From a buffer of any capacity. If it was larger, its newest samples stay."""
        held, added = len(state["action"]), int(state["added"])
        oldest_first = np.roll(np.arange(held), -(added % held if held else 0))
        self._stop_sharing(keep=0)
        self._priorities[:] = 0
        self._added = added - held if held == len(self._priorities) else 0
        samples = Experience(*(state[name][oldest_first] for name in Experience._fields))
        if self._frames and (packed := group("frames", state)):
            self._frames.load(packed)
            self._store(samples, state["priority"][oldest_first])
        else:  # also pictures that an earlier release saved whole
            self.add(samples, state["priority"][oldest_first])
