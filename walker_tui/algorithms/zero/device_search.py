"""The search in one kernel, with the network and the game's own kernel in the loop."""

from pathlib import Path

import numpy as np

from walker_tui.algorithms.zero.networks import LARGEST_OUTPUT, LARGEST_STATE, head_of
from walker_tui.arrays import Array
from walker_tui.cl.envs import ResidentEnvs
from walker_tui.cl.nn.model import DeviceModel
from walker_tui.cl.shape import BATCH, KernelShape
from walker_tui.engine.policy import Policy
from walker_tui.envs.actions import pack_forbidden
from walker_tui.networks.description import Architecture
from walker_tui.search.gumbel import (
    NO_MOVE,
    VISIT_OFFSET,
    Nodes,
    SearchSettings,
    children_for,
    halving_schedule,
)
from walker_tui.search.models import MOST_FORCED_MOVES
from walker_tui.structs import Field, Source, Struct

KERNELS = Path(__file__).with_name("kernels")
SPARE_STATES = 2  # for each tree, to try a move and a reply in

EDGE = Struct.of_scalars(
    "Edge", action="i4", child="i4", visits="i4", is_proven="i4", logit="f4", prior="f4", q="f4"
)
# Where a simulation leaves the tree. `proof` is as in search/models.py.
LEAF = Struct.of_scalars("Leaf", node="i4", place="i4", action="i4", proof="i4")
SEARCH = Struct.of_scalars(
    "Search", trees="i4", simulations="i4", q_scale="f4", least_spread="f4", gamma="f4"
)


def head_defines(architecture: Architecture) -> dict[str, object]:
    """For heads.cl."""
    head = head_of(architecture)
    return {
        "ACTIONS": head.actions,
        "CHILDREN": children_for(head.actions),
        "NO_MOVE": NO_MOVE,
        "IS_GAME": int(head.is_game),
        "LARGEST_STATE": LARGEST_STATE,
        "LARGEST_OUTPUT": LARGEST_OUTPUT,
    }


def node_struct(actions: int) -> Struct:
    members = [
        *(Field(name, dtype="i4") for name in ("children", "parent", "place", "is_solved")),
        *map(Field, ("prediction", "value", "reward", "discount")),
        Field("edges", (children_for(actions), len(EDGE.fields)), element="Edge"),
    ]
    return Struct("Node", members, has_lanes=False)


def group_count(shape: KernelShape, trees: int) -> int:
    return min(shape.groups, -(-trees // BATCH))


class DeviceSearcher:
    def __init__(
        self, model: DeviceModel, trees: int, settings: SearchSettings, game: ResidentEnvs | None
    ) -> None:
        """It plans with the kernel of `game`, from those envs, or else with the learned model."""
        device, layout, head = model.device, model.layout, head_of(model.architecture)
        self._model, self._game = model, game
        node, children = node_struct(head.actions), children_for(head.actions)
        root_members = [
            Field("input", (model.architecture.inputs,)),
            Field("forbidden", (-(-head.actions // 32),), "u4"),
            Field("noise", (children,)),
        ]
        root = Struct("Root", root_members, has_lanes=False)
        sources: list[Source] = [
            *layout.forward_sources(BATCH),
            *(EDGE, LEAF, node, root, SEARCH, KERNELS / "heads.cl", KERNELS / "tree.cl"),
            KERNELS / ("game_model.cl" if game else "learned_model.cl"),
            KERNELS / "search.cl",
        ]
        defines = layout.defines(BATCH) | head_defines(model.architecture)
        defines |= {"VISIT_OFFSET": VISIT_OFFSET, "LOOKS_AHEAD": int(settings.looks_ahead)}
        defines |= {"SPARE_STATES": SPARE_STATES, "MOST_FORCED_MOVES": MOST_FORCED_MOVES}
        defines["DERIVATIVES_AFTER"] = 0  # nothing goes backward here
        kernels = game.build(device, sources, defines) if game else device.build(sources, defines)
        self._kernel = kernels["search"]

        self._groups = groups = group_count(device.shape, trees)
        nodes = settings.simulations + 1
        inputs = model.architecture.inputs
        state_bytes = Struct("State", game.kind.fields).nbytes() if game else 4 * inputs
        self._roots = device.buffer("search", root.dtype(), trees)
        self._results = device.buffer("search", node.dtype(), trees)
        schedule = halving_schedule(settings.simulations, settings.considered_moves, children)
        self._schedule = device.buffer("search", "i4", *schedule.shape)
        self._schedule.write(schedule)
        self._scratch = (
            device.buffer("search", node.dtype(), groups, BATCH, nodes),
            device.buffer("search", "u4", groups, nodes + SPARE_STATES, BATCH, state_bytes // 4),
            device.buffer("scratch", "f4", groups, layout.activations(BATCH).nbytes() // 4),
            device.buffer("scratch", LEAF.dtype(), groups, BATCH),
        )
        self._settings = SEARCH.value(trees=trees, **vars(settings))

    def search(self, policy: Policy, observations: Array, legal: Array, noise: Array) -> Nodes:
        roots = np.empty(len(noise), self._roots.dtype)
        roots["input"], roots["noise"] = policy.inputs(observations), noise
        roots["forbidden"] = pack_forbidden(legal)
        self._roots.write(roots)
        self._kernel(
            self._groups,
            self._model.parameters,
            self._roots,
            self._game.buffer if self._game else None,
            self._schedule,
            self._settings,
            *self._scratch,
            self._results,
        )
        results = self._results.read()
        edges = np.ascontiguousarray(results["edges"]).view(EDGE.dtype())[..., 0]
        arrays = (edges[name] for name in ("action", "logit", "visits", "q"))
        action, logit, visits, q = arrays
        return Nodes(action, logit, visits, q, edges["is_proven"] != 0, results["prediction"])
