"""A trained policy, in NumPy alone."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np

from walker_tui.arrays import Array, Tensors, group, grouped
from walker_tui.config.schema import Config
from walker_tui.engine.lineup import POLICIES_GROUP, Lineup
from walker_tui.envs.actions import Actions, Choices, CompositeActions, actions_from, has_no_option
from walker_tui.envs.agents import ROSTER_TENSOR, Roster
from walker_tui.envs.facts import EnvFacts
from walker_tui.envs.features import Features
from walker_tui.envs.observations import ObservationLayout
from walker_tui.envs.recipe import EnvRecipe
from walker_tui.envs.rules import Rules
from walker_tui.errors import InputError
from walker_tui.networks.description import Architecture
from walker_tui.networks.distributions import Categorical, Distribution
from walker_tui.networks.in_numpy import distribution_from, encode, state_in
from walker_tui.networks.normaliser import Normaliser
from walker_tui.plugins import DEFAULT_ALGORITHM, all_algorithms, env_title, task_for
from walker_tui.search.gumbel import SearchSettings
from walker_tui.search.models import Predict, RulesModel, SearchModel
from walker_tui.search.thinking import Thoughts, think

NORMALISER_FIELDS = ("mean", "variance", "count")


@dataclass(frozen=True)
class Policy:
    recipe: EnvRecipe
    architecture: Architecture
    weights: Tensors
    normaliser: Normaliser
    observations: ObservationLayout
    actions: Actions
    algorithm: str = DEFAULT_ALGORITHM
    search: SearchSettings = SearchSettings()  # noqa: RUF009
    lineup: Lineup | None = None  # in an env with many agents; the other fields are its first's

    @classmethod
    def of_lineup(cls, lineup: Lineup) -> "Policy":
        return replace(next(iter(lineup.policies.values())), lineup=lineup)

    @property
    def policy_names(self) -> list[str]:
        """None in an env with one agent."""
        return list(self.lineup.policies) if self.lineup else []

    def of(self, agent: object) -> "Policy":
        """The one that plays an agent, or that has this name. None will do if there is only one."""
        if agent is None and not self.policy_names[1:]:
            return replace(self, lineup=None) if self.lineup else self
        if agent is None:
            names = ", ".join(self.policy_names)
            raise InputError(f"{self.env} has the policies {names}: name one as `agent`")
        lineup = self._needed_lineup()
        return replace(lineup.policies[lineup.roster.policy_for(agent)], recipe=self.recipe)

    def scoring(self, name: str | None) -> "Policy":
        """For `--policy`: the others' agents follow their scripts, if they are its rivals."""
        return self if name is None else replace(self, lineup=self._needed_lineup().alone(name))

    def _needed_lineup(self) -> Lineup:
        if not self.lineup:
            raise InputError(f"{self.env} has one agent and one policy, which need no name")
        return self.lineup

    @property
    def env(self) -> str:
        return self.recipe.id

    @property
    def features(self) -> Features | None:
        return all_algorithms()[self.algorithm].features(task_for(self.recipe.id), self.recipe)

    @property
    def rules(self) -> Rules | None:
        return task_for(self.recipe.id).rules(self._importing_recipe)

    @property
    def _importing_recipe(self) -> EnvRecipe:
        may_import = self.recipe.may_import or self.env in self.recipe.code.trusted
        return replace(self.recipe, may_import=may_import)

    def predict(
        self,
        observation: Any = None,
        state: Any = None,
        episode_start: Any = None,
        deterministic: bool = True,
        action_masks: Any = None,
        *,
        obs: Any = None,
        simulations: int | None = None,
        game: Any = None,
        agent: object = None,
    ) -> tuple[Any, Array | None]:
        """Actions for raw observations, single or batched, as Stable-Baselines3 returns them.

        `obs` is another name for `observation`. With `simulations`, it searches first. `game` is
        the env or OpenSpiel state to move in, and it takes the place of the observation and mask.
        In an env with many agents, `agent` names whose they are, unless they are a dict by agent.
        A policy with memory returns its next `state`, and clears it where `episode_start` is true.
        """
        if self.lineup or agent is not None:
            given = observation if obs is None else obs
            return self._predict_for(agent, given, deterministic, action_masks), None
        legal: Array | None
        if game is not None:
            flat, legal = self._needed_rules().look_at(game)
            if (len(flat), len(legal)) != (self.observations.size, self.actions.size):
                raise InputError(f"the policy plays {self.env}, but `game` is another game")
        elif (observation is None) == (obs is None):
            raise TypeError("predict takes one of `observation` and `obs`")
        else:
            flat, legal = self._read(observation if obs is None else obs, action_masks)
        if simulations is None:
            simulations = self.search.simulations
            if simulations and game is None and not self._model().starts_from_observations:
                advice = "pass the env as `game`, or simulations=0"
                warnings.warn(f"This move is made without a search: {advice}", stacklevel=2)
                simulations = 0
        random = None if deterministic else np.random.default_rng()
        if simulations:
            return self.think(flat, legal, simulations, game, random).action[()], None
        action, state = self.step(flat, legal, random, self._state(flat, state, episode_start))
        if isinstance(self.actions, CompositeActions):
            return self.actions.unflatten(action), state
        return action, state

    def _state(self, flat: Array, state: Any, episode_start: Any) -> Array | None:
        width = self.architecture.memory_width
        if state is None or not width:
            return None
        shape = (*flat.shape[:-1], width)
        try:
            state = np.asarray(state, np.float32).reshape(shape)
            is_new = np.asarray(False if episode_start is None else episode_start, bool)
            return np.where(
                is_new.reshape(*shape[:-1], 1) if is_new.size > 1 else is_new.all(), 0, state
            )
        except (TypeError, ValueError) as error:
            wanted = f"state should have the shape {shape}, and episode_start {shape[:-1]}"
            raise InputError(f"{wanted}: {error}") from error

    def _predict_for(self, agent: object, seen: Any, deterministic: bool, masks: Any) -> Any:
        names = self._needed_lineup().roster.agents
        if agent is None and isinstance(seen, Mapping) and set(map(str, seen)) <= set(names):
            return {
                name: self._predict_for(name, own, deterministic, (masks or {}).get(name))
                for name, own in seen.items()
            }
        return self.of(agent).predict(seen, deterministic=deterministic, action_masks=masks)[0]

    def probabilities(
        self, observation: Any, action_masks: Any = None, *, agent: object = None, state: Any = None
    ) -> Array:
        """The network's, for each discrete action, without a search."""
        if self.lineup or agent is not None:
            return self.of(agent).probabilities(observation, action_masks)
        self._need_choices("probabilities")
        flat, legal = self._read(observation, action_masks)
        return self.flat_probabilities(flat, legal, self._state(flat, state, None))

    def flat_probabilities(
        self, flat: Array, legal: Array | None, state: Array | None = None
    ) -> Array:
        return cast(Categorical, self._distribution(flat, legal, state)[0]).probabilities()

    def _distribution(
        self, flat: Array, legal: Array | None, state: Array | None
    ) -> tuple[Distribution, Array | None]:
        """And the memory's next state."""
        torso = self.architecture.actor.torso
        features = encode(torso, self.weights, self.inputs(flat), state)
        distribution = distribution_from(self.architecture, self.weights, features, legal)
        return distribution, state_in(torso, features) if torso.memory else None

    def _need_choices(self, purpose: str) -> None:
        if not isinstance(self.actions, Choices):
            raise InputError(f"{purpose} need Discrete actions, but {self.env} has {self.actions}")

    def _read(self, observation: Any, action_masks: Any) -> tuple[Array, Array | None]:
        """The flat observations, and the legal actions."""
        try:
            flat = self.observations.flatten(observation)
        except (LookupError, TypeError, ValueError) as error:
            size = self.observations.size
            raise InputError(f"{self.env} has {size} observations: {error!r}") from error
        if action_masks is not None:
            return flat, self._legal(action_masks, flat.shape[:-1])
        rules = self.rules
        return flat, rules.legal_in(flat) if rules else self._observed_mask(flat)

    def make_env(self, render_mode: str | None = None) -> Any:
        """The stock env, inside the run's wrappers. With many agents, it is PettingZoo's."""
        # Here, because acting needs no Gymnasium.
        from walker_tui.host.global_random import global_random_restored
        from walker_tui.host.joint_env import JointEnv
        from walker_tui.host.making import make_env

        with global_random_restored():
            env = make_env(self._importing_recipe, render_mode=render_mode)
        return env.unwrapped.parallel if isinstance(env.unwrapped, JointEnv) else env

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

    def with_features(self, flat: Array) -> Array:
        features = self.features
        return features.append_to(flat) if features else flat

    def inputs(self, flat: Array) -> Array:
        return self.normaliser.apply(self.with_features(flat))

    def act(
        self, flat: Array, legal: Array | None = None, random: np.random.Generator | None = None
    ) -> Array:
        """The env's actions for flattened observations. Without `random`, the mode."""
        return self.step(flat, legal, random)[0]

    def step(
        self,
        flat: Array,
        legal: Array | None = None,
        random: np.random.Generator | None = None,
        state: Array | None = None,
    ) -> tuple[Array, Array | None]:
        """The same, and the memory's next state. None stands for a blank memory, or for none."""
        distribution, state = self._distribution(flat, legal, state)
        actions = self.actions.to_env(
            distribution.sample(random) if random else distribution.mode()
        )
        # A single choice as a number, which an env can use as a key.
        return actions[()], state

    def act_in(
        self, env: Any, flat: Array, legal: Array | None, state: Array | None = None
    ) -> tuple[Array, Array | None]:
        """`step` as in a test, which searches if the run's settings say so."""
        if self.lineup:
            return self.lineup.act(flat, env.unwrapped), None
        if not self.search.simulations or (legal is not None and legal.sum() == 1):
            return self.step(flat, legal, None, state)
        return self.think(flat, legal, self.search.simulations, env).action[()], None

    def with_simulations(self, simulations: int) -> "Policy":
        """For `act_in`. It is refused here if the policy cannot search."""
        if simulations:
            self._model()
        return replace(self, search=self.search.with_simulations(simulations))

    def think(
        self,
        flat: Array,
        legal: Array | None,
        simulations: int,
        game: Any = None,
        random: np.random.Generator | None = None,
    ) -> Thoughts:
        """What a search makes of one flat observation, or of a batch."""
        model, actions = self._model(), cast(Choices, self.actions)
        settings = self.search.with_simulations(simulations)
        legal = np.broadcast_to(True if legal is None else legal, (*flat.shape[:-1], actions.size))
        thoughts = think(model, flat, legal, settings, game, random)
        return thoughts._replace(action=np.asarray(thoughts.action + actions.first))

    def _model(self) -> SearchModel:
        self._need_choices("simulations")
        return all_algorithms()[self.algorithm].search_model(self)

    def _needed_rules(self) -> Rules:
        if not (rules := self.rules):
            raise InputError(f"{self.env} is no game of two players, so only muzero can search it")
        return rules

    def rules_model(self, predict: Predict) -> RulesModel:
        """`predict` gets the network's inputs."""
        rules = self._needed_rules()
        if reason := rules.why_unsearchable():
            raise InputError(f"only muzero can search {self.env}, because {reason}")
        return RulesModel(
            rules, lambda flat, legal: predict(self.inputs(flat), legal), self.search.looks_ahead
        )

    def check_fits(self, facts: EnvFacts) -> None:
        def sides(of: Policy | EnvFacts) -> str:
            return f"{of.observations.size} observations and {of.actions}"

        def arrays(of: Policy | EnvFacts) -> str:
            parts = of.observations.parts
            return ", ".join(f"{''.join(f'[{k!r}]' for k in p.path)}{p.shape}" for p in parts)

        if self.lineup:
            self.lineup.check_fits(facts)
            return
        env = env_title(facts.recipe)
        if facts.agents:
            raise InputError(f"the policy plays one agent, but {env} has {len(facts.agents)}")
        if sides(self) != sides(facts):
            raise InputError(f"the policy has {sides(self)}, but {env} has {sides(facts)}")
        if arrays(self) != arrays(facts):
            raise InputError(f"the policy observes {arrays(self)}, but {env} gives {arrays(facts)}")

    def check_can_learn(self, facts: EnvFacts) -> None:
        """It plays any env that fits, but a new run's network gets that env's own features."""
        if facts.agents:  # each of the new run's policies is checked as it takes its weights
            return
        self.check_fits(facts)
        both = self.features, replace(self, recipe=facts.recipe).features
        ours, theirs = (features.size if features else 0 for features in both)
        if ours != theirs:
            raise InputError(
                f"the policy has {ours} inputs besides the observation, "
                f"but {env_title(facts.recipe)} gives {theirs}"
            )

    def tensors(self) -> Tensors:
        if self.lineup:
            return self.lineup.tensors()
        normaliser = {
            name: np.asarray(getattr(self.normaliser, name)) for name in NORMALISER_FIELDS
        }
        spaces = self.observations.tensors() | self.actions.tensors()
        return grouped("weights", self.weights) | grouped("normaliser", normaliser) | spaces

    @classmethod
    def from_tensors(cls, tensors: Tensors, config: Config, recipe: EnvRecipe) -> "Policy":
        if ROSTER_TENSOR in tensors:
            roster = Roster.from_tensors(tensors)
            own = {name: group(f"{POLICIES_GROUP}.{name}", tensors) for name in roster.members}
            policies = {name: cls.from_tensors(each, config, recipe) for name, each in own.items()}
            return cls.of_lineup(Lineup(roster, policies))
        weights, actions = group("weights", tensors), actions_from(tensors)
        normaliser = normaliser_in(tensors, config)
        algorithm = all_algorithms()[config.algorithm]
        features = algorithm.features(task_for(recipe.id), recipe)
        extra_inputs = features.size if features else 0
        layout = ObservationLayout.from_tensors(tensors, len(normaliser.mean) - extra_inputs)
        facts = EnvFacts(recipe, layout, actions, extra_inputs=extra_inputs)
        networks, search = algorithm.architecture(facts, config), algorithm.search_settings(config)
        return cls(recipe, networks, weights, normaliser, layout, actions, algorithm.name, search)


def normaliser_in(tensors: Tensors, config: Config) -> Normaliser:
    mean, variance, seen = (tensors[f"normaliser.{name}"] for name in NORMALISER_FIELDS)
    return Normaliser(mean, variance, float(seen), config.normalise_observations)
