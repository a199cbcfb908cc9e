"""Plays a rollout, with a search for every move, and turns it into targets."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from walker_tui.algorithms.zero.config import ZeroConfig
from walker_tui.algorithms.zero.data import Positions, Searcher
from walker_tui.algorithms.zero.networks import ZeroHead, head_of
from walker_tui.arrays import Array
from walker_tui.engine.policy import Policy
from walker_tui.envs.rules import MOVES_AGAIN
from walker_tui.envs.shaping import Shaping
from walker_tui.envs.transition import Envs, Episode, Transition, finite
from walker_tui.search.gumbel import children_for, decide


def legal_in(envs: Envs, shape: tuple[int, int]) -> Array:
    legal = envs.legal()
    return np.ones(shape, bool) if legal is None else legal


def value_targets(
    values: Array, reward: Array, discount: Array, is_cut: Array, lam: float
) -> Array:
    """Lambda-returns over the search's values, as arrays of [step, env].

    Where `is_cut`, what follows says nothing of the position, and its own value is the target.
    """
    targets, following = np.zeros_like(values), np.zeros(values.shape[1])
    for step in reversed(range(len(values))):
        outcome = reward[step] + discount[step] * following
        mixed = (1 - lam) * values[step] + lam * outcome
        following = targets[step] = np.where(is_cut[step], values[step], mixed)
    return targets


@dataclass(frozen=True)
class Collector:
    config: ZeroConfig
    envs: Envs
    searcher: Searcher
    observation_type: type
    opening_left: Array  # the random moves that each env's episode still begins with; it changes

    def collect(
        self, policy: Policy, shaping: Shaping, random: np.random.Generator
    ) -> tuple[Positions, list[Episode]]:
        config, head = self.config, head_of(policy.architecture)
        settings = config.search_settings(config.zero.simulations)
        observation, moves, transitions = self.envs.observe(), [], []
        for _ in range(config.rollout_steps):
            finite(observation, "an observation")
            legal = legal_in(self.envs, (len(observation), head.actions))
            noise = random.gumbel(size=(len(legal), children_for(head.actions))).astype(np.float32)
            roots = self.searcher.search(policy, observation, legal, noise)
            decision = decide(roots, noise, settings)
            action, is_random = decision.action, self.opening_left > 0
            is_random |= random.random(len(legal)) < config.zero.random_moves
            open_moves = legal[is_random]
            action[is_random] = (open_moves * (1 + random.random(open_moves.shape))).argmax(axis=1)
            seen: Array = observation.astype(self.observation_type)
            is_played = roots.action == action[:, None]  # a random move may be no child
            q = np.where(is_played.any(axis=1), decision.q.sum(1, where=is_played), decision.value)
            moves.append(
                (seen, roots.action, decision.policy, decision.value, q, action, is_random)
            )
            transitions.append(self.envs.step(policy.actions.to_env(action[:, None])))
            observation, ended = transitions[-1].observation, transitions[-1].ended
            self.opening_left[self.opening_left > 0] -= 1
            self.opening_left[ended] = random.integers(
                0, config.zero.random_opening + 1, ended.sum()
            )
        after = Transition.stacked(transitions)
        return self._positions(head, moves, after, shaping), after.episodes()

    def _positions(
        self,
        head: ZeroHead,
        moves: Sequence[tuple[Array, ...]],
        after: Transition,
        shaping: Shaping,
    ) -> Positions:
        """With their targets, and each env's in a row."""
        config = self.config
        seen, children, targets, values, q, action, is_random = map(
            np.array, zip(*moves, strict=True)
        )

        finite(after.reward, "a reward")
        if head.is_game:
            reward, sign = after.reward, np.where(after.info[MOVES_AGAIN], 1, -1) * ~after.ended
        else:
            reward = shaping.rewards(after).clip(-config.reward.limit, config.reward.limit)
            sign = np.where(shaping.is_terminal(after), 0, 1)
        is_last = after.ended
        is_last[-1] = True
        is_cut = is_random | (is_last & (sign != 0))
        following = np.zeros(action.shape, np.int32)
        for step in reversed(range(len(action) - 1)):
            following[step] = np.where(is_last[step], 0, following[step + 1] + 1)
        outcome = reward + config.gamma * sign * np.roll(values, -1, axis=0)
        by_step = Positions(
            observation=seen,
            children=children.astype(np.int16 if head.actions < 2**15 else np.int32),
            policy=targets.astype(np.float16),
            value=value_targets(values, reward, config.gamma * sign, is_cut, config.lam).astype(
                "f4"
            ),
            action=action.astype(np.int32),
            reward=reward.astype(np.float32),
            sign=sign.astype(np.int8),
            following=following,
            surprise=np.where(is_last & (sign != 0), 0, np.abs(outcome - q)).astype(np.float32),
        )
        by_env = (each.swapaxes(0, 1).reshape(-1, *each.shape[2:]) for each in by_step)
        return Positions(*by_env)
