"""A compiled env as a device env."""

import hashlib
from dataclasses import replace
from pathlib import Path

import numpy as np
from gymnasium import Wrapper
from gymnasium.wrappers import OrderEnforcing, PassiveEnvChecker, TimeLimit

from walker_tui.arrays import Array
from walker_tui.compiler.program import Program, program_of
from walker_tui.compiler.recording import Recording, record
from walker_tui.compiler.refusal import Place, Unsupported
from walker_tui.compiler.symbolic.layout_parts import Misfit
from walker_tui.compiler.symbolic.loops import MOST_PASSES
from walker_tui.compiler.tracing import Trace, Tracer
from walker_tui.envs.device_env import DeviceEnv
from walker_tui.envs.facts import EnvFacts
from walker_tui.errors import EnvError, KernelFault
from walker_tui.host.episode_info import LARGEST
from walker_tui.host.flat_env import Env
from walker_tui.host.global_random import global_random_restored
from walker_tui.host.making import env_errors, make_env
from walker_tui.structs import Field, Struct, Text

KERNELS = Path(__file__).with_name("kernels")
LARGEST_OBSERVATION = 2048


class CompiledEnv(DeviceEnv):
    is_compiled = True

    def __init__(
        self, facts: EnvFacts, program: Program, fault_texts: list[str], recording: Recording
    ) -> None:
        super().__init__(facts)
        self.program, self.recording, self._fault_texts = program, recording, fault_texts
        self.has_masks, self.may_truncate = program.has_mask, program.may_truncate
        self.info_numbers = len(program.info_names) + 1  # the last is the fault's code
        self.tables = program.tables
        self.version = hashlib.sha256(program.text.encode()).hexdigest()[:16]
        self._options = sum(facts.actions.choice_counts) if program.has_mask else 0
        self.state = [
            Field("floats", (len(program.floats), 3)),
            Field("integers", (len(program.integers), 2), "u4"),
            Field("seen", (program.seen,)),
            Field("key", dtype="u4"),
            Field("started", dtype="i4"),
            Field("truncated", dtype="i4"),
            Field("forbidden", (-(-self._options // 32),), "u4"),
            Field("info", (self.info_numbers,)),
            Field("tables_offset", dtype="i4"),
        ]
        generated = Text("compiled.cl", program.text)
        self.kernel_files = [
            Struct("State", self.fields),
            KERNELS / "numbers.cl",
            generated,
            KERNELS / "env.cl",
        ]

    def defines(self) -> dict[str, object]:
        parts = self.facts.observations.parts
        return {
            "FLOAT_SLOTS": len(self.program.floats),
            "INTEGER_SLOTS": len(self.program.integers),
            "SEEN": self.program.seen,
            "SEEN_CATEGORIES": [
                [*x] for part in parts for x in part.categories or [(0, 0)] * part.size
            ],
            "OPTIONS": self._options,
            "MOST_PASSES": MOST_PASSES,
        }

    def episode_infos(self, numbers: Array) -> list[dict[str, float]]:
        if code := int(numbers[:, -1].max(initial=0)):
            raise KernelFault(f"the compiled env {self.fault_text(code)}")
        names = self.program.info_names
        rows = numbers[:, :-1].tolist() if names else ()
        return [{k: x for k, x in zip(names, row, strict=True) if abs(x) < LARGEST} for row in rows]

    def fault_text(self, code: int) -> str:
        return self._fault_texts[code - 1]


def _without_limits(env: Env) -> tuple[Env, int | None]:
    """The device has a time limit of its own, which `max_steps` may replace."""
    limits = []
    while type(env) in (TimeLimit, OrderEnforcing, PassiveEnvChecker):
        assert isinstance(env, Wrapper)
        limits += [env._max_episode_steps] if isinstance(env, TimeLimit) else []
        env = env.env
    return env, min(limits, default=None)


def _place_of(env: Env, method: str) -> Place | None:
    code = getattr(getattr(type(env.unwrapped), method), "__code__", None)
    return code and Place(code.co_filename, code.co_firstlineno)


def compile_env(facts: EnvFacts) -> CompiledEnv:
    """Raises `Unsupported`. `check_compiled` must pass before the result is trusted."""
    if facts.recipe.code.stays_in_process:
        raise Unsupported("an instance that cannot be copied")
    if facts.info_fields or facts.extra_inputs:
        raise Unsupported("an env whose task shapes its rewards or adds features")
    with global_random_restored():
        # What differs between two copies, or is shared by them, is no constant and no state.
        with make_env(facts.recipe, seed=1) as other:
            other_trace, other_program = _compiled(_without_limits(other)[0], facts)
        with make_env(facts.recipe) as made:
            env, limit = _without_limits(made)
            trace, program = _compiled(env, facts)
            if shared := trace.layout.shared_with(other_trace.layout):
                raise Unsupported(
                    f"`{shared}`, which all copies of the env would change", _place_of(env, "step")
                )
            if program.text != other_program.text or not np.array_equal(
                program.tables, other_program.tables
            ):
                problem = (
                    "a constructor that makes each copy different, as by drawing random numbers"
                )
                raise Unsupported(problem, _place_of(env, "__init__"))
            try:
                with env_errors(facts.recipe):
                    recording = record(env, facts, trace, program)
            except EnvError as error:
                cause = error.__cause__ if isinstance(error.__cause__, Misfit) else error
                raise Unsupported(
                    f"what happened as it was checked: {cause}", _place_of(env, "step")
                ) from error
    return CompiledEnv(replace(facts, step_limit=limit), program, trace.fault_texts, recording)


def _compiled(env: Env, facts: EnvFacts) -> tuple[Trace, Program]:
    try:
        if (size := facts.observations.size) > LARGEST_OBSERVATION:
            raise Unsupported(
                f"an observation of {size:,} numbers: the limit is {LARGEST_OBSERVATION:,}"
            )
        trace = Tracer(env, facts).trace()
        return trace, program_of(trace)
    except Unsupported as refusal:
        refusal.place = refusal.place or _place_of(env, "step")
        raise
    except Exception as bug:  # the env can still train on the host
        problem = f"this env, on which it failed with {bug!r:.100}"
        raise Unsupported(problem, _place_of(env, "step")) from bug
