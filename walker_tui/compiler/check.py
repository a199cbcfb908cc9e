"""A compiled kernel against the Python env: from the same states, with the same random numbers."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from walker_tui.arrays import Array, Tensors
from walker_tui.cl.device import Device
from walker_tui.cl.envs import NO_STEP_LIMIT, SteppedEnvs
from walker_tui.compiler.device_env import CompiledEnv
from walker_tui.compiler.graph.nodes import LARGEST_INT
from walker_tui.compiler.graph.opencl import float_pieces
from walker_tui.compiler.recording import SOME_SEED, Moment
from walker_tui.compiler.symbolic.layout_parts import InSet

# Of a number's usual size. NumPy and OpenCL round a float32's sine or a sum differently.
TOLERANCE = 1e-3


class Comparison(NamedTuple):
    section: str
    name: str
    differing: int
    example: str  # the first that differs


def compare_with_python(
    device: Device, kind: CompiledEnv, tolerance: float = TOLERANCE
) -> Iterator[Comparison]:
    recording = kind.recording
    for moments, is_step in ((recording.resets, False), (recording.steps, True)):
        section = f"{len(moments):,} {'steps' if is_step else 'resets'}"
        ours, theirs = _on_device(device, kind, moments, is_step), _in_python(kind, moments)
        codes = ours.pop("fault").astype(int)
        text = f"it {kind.fault_text(codes.max())}, where Python does not" if codes.any() else ""
        yield Comparison(section, "errors", int((codes > 0).sum()), text)
        for what, own in ours.items():
            if own.size:
                yield Comparison(section, what, *_differences(own, theirs[what], tolerance))


def first_difference(device: Device, kind: CompiledEnv) -> str | None:
    for each in compare_with_python(device, kind):
        if each.differing:
            return f"in {each.differing:,} of {each.section} ({each.name}: {each.example})"
    return None


def _differences(ours: Array, theirs: Array, tolerance: float) -> tuple[int, str]:
    """`theirs` may be a masked array, and then its masked numbers do not matter."""
    matters = ~np.ma.getmaskarray(theirs).reshape(len(ours), -1)
    ours, theirs = ours.reshape(len(ours), -1), np.ma.getdata(theirs).reshape(len(ours), -1)
    agrees = ours == theirs
    if ours.dtype.kind == "f":
        sizes = np.where(np.isfinite(theirs), np.abs(theirs), 0)
        allowed = tolerance * (
            sizes + np.minimum(sizes.mean(0), np.quantile(sizes, 0.95, 0) + 1e-2) + 1e-4
        )
        with np.errstate(invalid="ignore"):
            agrees |= (np.abs(ours - theirs) <= allowed) | (np.isnan(ours) & np.isnan(theirs))
    if not len(wrong := np.argwhere(matters & ~agrees)):
        return 0, ""
    first = tuple(wrong[0])
    return len(
        {*wrong[:, 0]}
    ), f"the kernel has {ours[first]:.6g} where Python has {theirs[first]:.6g}"


def _slots(states: list[Any], numbers: list[int], dtype: Any, with_sets: bool = True) -> Array:
    """[moment, slot], masked where a slot does not matter."""
    rows = np.full((len(states), len(numbers)), None)
    for row, state in zip(rows, states, strict=True):
        if state:
            slots = map(state.__getitem__, numbers)
            row[:] = [(x.value if with_sets else None) if type(x) is InSet else x for x in slots]
    is_absent = np.equal(rows, np.array(None))
    rows[is_absent] = 0
    if dtype is np.int64:  # one that does not fit then differs from the kernel's, which wraps
        rows = rows.clip(-LARGEST_INT - 1, LARGEST_INT)
    return np.ma.array(rows.astype(dtype), mask=is_absent)


def _on_device(device: Device, kind: CompiledEnv, moments: list[Moment], is_step: bool) -> Tensors:
    envs, program = SteppedEnvs(device, kind, len(moments), SOME_SEED, NO_STEP_LIMIT), kind.program
    before = [each.before for each in moments]
    integers = np.ma.getdata(_slots(before, program.integers, np.int64))
    envs.load(
        envs.state()
        | {
            "floats": float_pieces(np.ma.getdata(_slots(before, program.floats, float))),
            "integers": np.stack([integers, integers >> 32], axis=-1).astype(np.uint32),
            "key": np.array([each.key for each in moments], np.uint32),
            "started": np.array([each is not None for each in before], np.int32),
            "episodes": np.full(len(moments), is_step, np.int32),  # with none, it begins one
        }
    )
    results = {}
    if is_step:
        after = envs.step(
            np.array([each.action for each in moments]), resets_next_step=True, reads_infos=False
        )
        results = {
            "reward": after.reward,
            "terminated": after.terminated,
            "truncated": after.truncated,
        }
    observation, legal = after.observation if is_step else envs.observe(), envs.legal()
    state = envs.state()
    words = state["integers"].astype(np.int64)
    return results | {
        "fault": state["info"][:, -1],
        "observation": observation,
        "mask": np.zeros(0) if legal is None else legal,
        "info": state["info"][:, : len(program.info_names) * is_step],
        "state, its floats": state["floats"].astype(float).sum(-1),
        "state, its whole numbers": words[..., 0] | words[..., 1] << 32,
    }


def _in_python(kind: CompiledEnv, moments: list[Moment]) -> Tensors:
    program, after = kind.program, [each.after for each in moments]
    every_action = np.ones(sum(kind.facts.actions.choice_counts), bool)
    return {
        "reward": np.array([each.reward for each in moments]),
        "terminated": np.array([each.terminated for each in moments]),
        "truncated": np.array([each.truncated and not each.terminated for each in moments]),
        "observation": np.array([each.observation for each in moments]),
        "mask": np.array([every_action if x.legal is None else x.legal for x in moments]),
        "info": np.array([each.info for each in moments]),
        "state, its floats": _slots(after, program.floats, float, with_sets=False),
        "state, its whole numbers": _slots(after, program.integers, np.int64, with_sets=False),
    }
