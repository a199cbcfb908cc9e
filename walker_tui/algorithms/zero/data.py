"""What passes between the parts of a trainer."""

from typing import NamedTuple, Protocol

from walker_tui.algorithms.zero.config import LossWeights
from walker_tui.arrays import Array, Tensors
from walker_tui.engine.policy import Policy
from walker_tui.networks.optimiser import Model, OptimiserSettings
from walker_tui.search.gumbel import Nodes


class Positions(NamedTuple):
    """What was played and what the search thought, as arrays of [position, ...]."""

    observation: Array
    children: Array  # the moves that the search kept, and then `NO_MOVE`
    policy: Array  # for each of them
    value: Array  # the target
    action: Array
    reward: Array
    sign: Array  # as in `Moved`
    following: Array  # how many of the next positions continue its episode
    surprise: Array  # how far the move's outcome was from the value that the search gave it


class Samples(NamedTuple):
    """Arrays of [sample, ...]. Step 0 is the position, and MuZero unrolls the others."""

    input: Array  # [sample, step, input]
    children: Array  # [sample, step, child]
    policy: Array
    value: Array  # [sample, step]
    weight: Array  # [sample, step], of the policy and the value; 0 past an episode's end
    action: Array  # [sample, step]: the one that leads to this step, as for the next three
    reward: Array
    sign: Array
    move_weight: Array  # of the reward and the sign


class Statistics(NamedTuple):
    search_loss: float
    value_loss: float
    model_loss: float
    state_loss: float


class Learner(Protocol):
    @property
    def model(self) -> Model: ...

    def learn(
        self, samples: Samples, settings: OptimiserSettings, loss_weights: LossWeights
    ) -> None:
        """One step, on one minibatch."""

    def take_statistics(self) -> Statistics:
        """Means over the samples since the last call."""

    def last_gradients(self) -> Tensors: ...


class Searcher(Protocol):
    def search(self, policy: Policy, observations: Array, legal: Array, noise: Array) -> Nodes:
        """From the envs as they stand, with the learner's present weights."""
