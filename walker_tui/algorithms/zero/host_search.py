"""The search in NumPy, for training on the host and for checking the kernel."""

from dataclasses import dataclass

from walker_tui.arrays import Array
from walker_tui.cl.envs import SteppedEnvs
from walker_tui.engine.policy import Policy
from walker_tui.envs.transition import Envs
from walker_tui.host.gymnasium_envs import GymnasiumEnvs
from walker_tui.plugins import all_algorithms
from walker_tui.search.gumbel import Nodes, SearchSettings
from walker_tui.search.models import RulesModel, SearchModel
from walker_tui.search.trees import search


def model_of(policy: Policy) -> SearchModel:
    return all_algorithms()[policy.algorithm].search_model(policy)


def positions_in(envs: Envs, model: SearchModel) -> Array | None:
    if not isinstance(model, RulesModel):
        return None
    if isinstance(envs, SteppedEnvs):
        return model.rules.from_kernel(envs.state())
    assert isinstance(envs, GymnasiumEnvs)
    return model.rules.from_games(envs.stock_envs)


@dataclass(frozen=True)
class HostSearcher:
    envs: Envs
    settings: SearchSettings

    def search(self, policy: Policy, observations: Array, legal: Array, noise: Array) -> Nodes:
        model = model_of(policy)
        roots = model.start(observations, legal, positions_in(self.envs, model))
        return search(model, roots, noise, self.settings)
