"""A compiled env as a device env."""

import hashlib
from pathlib import Path

from walker_tui.arrays import Array
from walker_tui.compiler.program import Program
from walker_tui.compiler.recording import Recording
from walker_tui.compiler.symbolic.loops import MOST_PASSES
from walker_tui.envs.device_env import DeviceEnv
from walker_tui.envs.facts import EnvFacts
from walker_tui.errors import KernelFault
from walker_tui.host.episode_info import LARGEST
from walker_tui.structs import Field, Struct, Text

KERNELS = Path(__file__).with_name("kernels")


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
        self.version = hashlib.sha256(program.text.encode() + program.tables.tobytes()).hexdigest()[
            :16
        ]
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
