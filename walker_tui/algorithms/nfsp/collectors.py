"""Self-play by the mixture of the average policy and the best response."""

from pathlib import Path

import numpy as np

from walker_tui.algorithms.nfsp.data import NO_MOVE, Mixture, Moves, Packing
from walker_tui.arrays import Array
from walker_tui.cl.envs import ResidentEnvs
from walker_tui.cl.lanes import from_lanes, to_lanes
from walker_tui.cl.nn.model import DeviceModel
from walker_tui.cl.rollout import DeviceActor
from walker_tui.envs.rules import MOVES_AGAIN
from walker_tui.envs.transition import Envs, finite
from walker_tui.networks.distributions import Categorical
from walker_tui.networks.in_numpy import forward
from walker_tui.networks.normaliser import Normaliser
from walker_tui.networks.optimiser import Model
from walker_tui.structs import Field, Struct, Text

KERNELS = Path(__file__).with_name("kernels")
MIXTURE = Struct.of_scalars("Mixture", anticipation="f4", epsilon="f4")
ACTION_STREAM = 100


class HostCollector:
    """It acts with NumPy copies of the networks. kernels/collect.cl is its twin."""

    def __init__(self, model: Model, envs: Envs, packing: Packing, steps: int, seed: int) -> None:
        self._model, self._envs, self._packing = model, envs, packing
        self._steps, self._seed = steps, seed

    def collect(self, responding: Array, mixture: Mixture, number: int) -> Moves:
        random = np.random.default_rng([self._seed, ACTION_STREAM, number])
        envs, weights, steps = self._envs, self._model.weights(), []
        seen = envs.observe()
        for _ in range(self._steps):
            legal, inputs = envs.legal(), finite(seen, "an observation")
            assert legal is not None
            (logits,), (values,) = (
                forward(network, weights, inputs) for network in self._model.architecture.networks
            )
            best, responds = (
                np.where(legal, values, -np.inf).argmax(axis=1),
                responding[:, 0].copy(),
            )
            sampled = Categorical(np.where(responds[:, None], 0, logits), legal).sample(random)[
                :, 0
            ]
            is_greedy = responds & (random.random(len(best)) >= mixture.epsilon)
            action = np.where(is_greedy, best, sampled).astype(np.int32)
            after = envs.step(action)
            sign = np.where(after.ended, 0, np.where(after.info[MOVES_AGAIN], 1, -1))
            responding[sign < 0] = responding[sign < 0, ::-1]
            responding[sign == 0] = random.random((np.sum(sign == 0), 2)) < mixture.anticipation
            label = np.where(responds, best, NO_MOVE).astype(np.int32)
            steps.append((self._packing.pack(inputs, legal), action, label, after.reward, sign))
            seen = after.observation
        return Moves(*map(np.array, zip(*steps, strict=True)))


class DeviceCollector:
    def __init__(
        self, model: DeviceModel, envs: ResidentEnvs, packing: Packing, steps: int
    ) -> None:
        self._model, self._envs, self._steps = model, envs, steps
        numbers = (Field(name, dtype="i4") for name in ("action", "best_action", "sign"))
        move = Struct(
            "Move", [Field("position", (packing.words,), "u4"), *numbers, Field("reward")]
        )
        defines = packing.defines() | {"NO_MOVE": NO_MOVE}
        constants = Text("packing", "".join(f"#define {k} {v}\n" for k, v in defines.items()))
        self._actor = DeviceActor(model, envs, [constants, move, MIXTURE, KERNELS / "collect.cl"])
        self._actor.set_normaliser(Normaliser.identity(packing.inputs, is_on=False))
        self._moves = model.device.buffer("rollout", move.dtype(envs.lanes), steps, envs.blocks)
        self._responding = model.device.buffer("envs", "f4", envs.blocks, 2, envs.lanes)

    def collect(self, responding: Array, mixture: Mixture, number: int) -> Moves:
        envs, actor = self._envs, self._actor
        self._responding.write(to_lanes(responding.astype(np.float32), envs.lanes))
        arguments = (self._moves, self._responding, MIXTURE.value(**mixture._asdict()), number)
        actor.run(actor.kernels["collect"], self._model.parameters, envs, self._steps, arguments)
        responding[:] = from_lanes(self._responding.read(), envs.count)
        moves = self._moves.read()
        return Moves(*(from_lanes(moves[name], envs.count, axis=1) for name in Moves._fields))
