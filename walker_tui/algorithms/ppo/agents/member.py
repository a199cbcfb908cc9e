"""One of the policies that train together."""

from walker_tui.algorithms.ppo.agents.data import Share
from walker_tui.algorithms.ppo.host_trainer import HostUpdates
from walker_tui.arrays import Tensors
from walker_tui.engine.training.trainer import Iteration


class NoEnvs:
    """The joint trainer saves them, once."""

    def state(self) -> Tensors:
        return {}

    def load(self, state: Tensors) -> None:
        pass


class Member(HostUpdates):
    share: Share  # of the rollout that the joint collector has just left in its learner

    def iterate(self, number: int, budget_used: float) -> Iteration:
        sums, squares = self.share.centred_sums
        pixels = self.model.architecture.actor.torso.pixels
        normaliser = self.normaliser.updated(self.share.samples, sums, squares, pixels)
        return self.learn(number, budget_used, normaliser, [], 0.0)

    def take_weights(self, weights: Tensors) -> None:
        self.weights = weights
        self.model.set_weights(weights)
