"""A user's torch module, as the first stage of a torso."""

import copy
import math
from collections.abc import Callable

import numpy as np
import torch
from gymnasium import spaces
from torch import Tensor, nn
from torch.func import functional_call

from walker_tui.arrays import Array, Tensors
from walker_tui.errors import InputError


class OwnModule:
    """It runs in `eval` mode, so that acting and learning see the same function."""

    def __init__(
        self, prefix: str, source: Callable[..., nn.Module], shape: tuple[int, ...], seed: int
    ) -> None:
        """`source` is a module, or makes one from the observation space. `shape` is an input's."""
        self._prefix, self._shape = prefix, shape
        try:
            with torch.random.fork_rng(devices=[]):
                torch.manual_seed(seed)
                space = spaces.Box(-np.inf, np.inf, shape)
                module = copy.deepcopy(source) if isinstance(source, nn.Module) else source(space)
                self._module = module.to("cpu", torch.float32).eval()
                self.outputs = math.prod(module(torch.zeros(2, *shape)).shape[1:])
        except Exception as error:  # the user's code may raise anything
            raise InputError(f"torso fails on observations of shape {shape}: {error!r}") from error
        # Frozen tensors and buffers are saved too, since another process might draw others.
        state = module.state_dict(keep_vars=True)
        distinct = {id(each): name for name, each in state.items() if each.is_floating_point()}
        self._is_learned = {name: state[name].requires_grad for name in distinct.values()}

    @property
    def frozen(self) -> list[str]:
        return [f"{self._prefix}.{name}" for name, learns in self._is_learned.items() if not learns]

    def weights(self) -> Tensors:
        state = self._module.state_dict()
        return {f"{self._prefix}.{name}": state[name].numpy().copy() for name in self._is_learned}

    def forward(self, weights: dict[str, Tensor], inputs: Tensor) -> Tensor:
        own = {name: weights[f"{self._prefix}.{name}"] for name in self._is_learned}
        own |= {name: each.detach() for name, each in own.items() if not self._is_learned[name]}
        batch = inputs.reshape(-1, *self._shape).clone()  # a module may work in place
        outputs: Tensor = functional_call(self._module, own, batch)
        return outputs.reshape(*inputs.shape[:-1], self.outputs)

    def forward_in_numpy(self, weights: Tensors, inputs: Array) -> Array:
        if not inputs.size:  # many modules cannot reshape an empty batch
            return np.zeros((*inputs.shape[:-1], self.outputs), np.float32)
        own = {k: torch.tensor(each) for k, each in weights.items() if k.startswith(self._prefix)}
        return self.forward(own, torch.tensor(inputs)).detach().numpy()
