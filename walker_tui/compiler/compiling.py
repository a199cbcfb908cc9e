"""From an env's facts to its device env, in as many attempts as that takes."""

from dataclasses import replace
from functools import partial

from gymnasium import Wrapper
from gymnasium.wrappers import OrderEnforcing, PassiveEnvChecker, TimeLimit

from walker_tui.compiler.copies import Differences
from walker_tui.compiler.device_env import CompiledEnv
from walker_tui.compiler.program import program_of
from walker_tui.compiler.python.sources import is_prelude
from walker_tui.compiler.recording import record
from walker_tui.compiler.refusal import Unsupported
from walker_tui.compiler.symbolic.layout_parts import Misfit
from walker_tui.compiler.tracing import Tracer, place_of
from walker_tui.envs.facts import EnvFacts
from walker_tui.errors import EnvError, InputError
from walker_tui.host.flat_env import Env
from walker_tui.host.global_random import global_random_restored
from walker_tui.host.making import env_errors, make_env

LARGEST_OBSERVATION = 2048
CAPACITIES = (32, 64, 128, 512)  # for a list with no bound: the first that random play stays within


def compile_env(facts: EnvFacts) -> CompiledEnv:
    """Raises `Unsupported`. The result is not to be trusted before check.py has compared it."""
    if facts.recipe.code.stays_in_process:
        raise Unsupported("an instance that cannot be copied")
    if facts.info_fields or facts.extra_inputs:
        raise Unsupported("an env whose task shapes its rewards or adds features")
    capacities: dict[str, int] = {}
    with global_random_restored():
        while True:
            with make_env(facts.recipe) as made:
                try:
                    return _attempt(made, facts, capacities)
                except Unsupported as refusal:
                    if not _is_given_more_room(capacities, refusal.growing):
                        refusal.place = refusal.place or place_of(made, "step")
                        raise
                except Exception as bug:  # the env can still train on the host
                    problem = f"this env, on which it failed with {bug!r:.100}"
                    raise Unsupported(problem, place_of(made, "step")) from bug


def _is_given_more_room(capacities: dict[str, int], name: str) -> bool:
    larger = [each for each in CAPACITIES if each > capacities.get(name, 0)]
    if name and larger:
        capacities[name] = larger[0]
    return bool(name and larger)


def _attempt(made: Env, facts: EnvFacts, capacities: dict[str, int]) -> CompiledEnv:
    if (size := facts.observations.size) > LARGEST_OBSERVATION:
        raise Unsupported(
            f"an observation of {size:,} numbers: the limit is {LARGEST_OBSERVATION:,}"
        )
    env, limit = _without_limits(made)
    trace = Tracer(env, facts, capacities, {}).trace()
    # Only now, so that an env which is refused anyway is not made again and again.
    differences = Differences.among(made, partial(_closed_copy, facts))
    if trace.layout.machine.host.has_read_any(differences.keys):
        trace = Tracer(env, facts, capacities, differences.keys).trace()
    for ref, part in trace.layout.parts.items():
        if id(ref.host) not in differences.own and not is_prelude(ref.type):
            raise Unsupported(f"`{part.name}`, which all copies of the env would change")
    program = program_of(trace)
    try:
        with env_errors(facts.recipe):
            recording = record(env, facts, trace, program)
    except EnvError as error:
        if isinstance(misfit := error.__cause__, Misfit):
            raise Unsupported(str(misfit), growing=misfit.too_long) from error
        raise Unsupported(f"an env that fails in random play: {error}") from error
    return CompiledEnv(replace(facts, step_limit=limit), program, trace.fault_texts, recording)


def _closed_copy(facts: EnvFacts, seed: int) -> Env:
    try:
        copy = make_env(facts.recipe, seed=seed)
    except InputError as error:
        raise Unsupported(f"an env of which only one copy can be open: {error}") from error
    copy.close()
    return copy


def _without_limits(env: Env) -> tuple[Env, int | None]:
    """The device has a time limit of its own, which `max_steps` may replace."""
    limits = []
    while type(env) in (TimeLimit, OrderEnforcing, PassiveEnvChecker):
        assert isinstance(env, Wrapper)
        limits += [env._max_episode_steps] if isinstance(env, TimeLimit) else []
        env = env.env
    return env, min(limits, default=None)
