"""Reads the opencl-ocl trainer's `best_walker.pt` as a checkpoint of ours at step 0."""

import pickle
import re
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import torch

from walker_tui.arrays import Tensors, grouped
from walker_tui.envs.actions import ActionBounds
from walker_tui.errors import InputError
from walker_tui.networks.optimiser import ModelState
from walker_tui.networks.policy_heads import LOG_STD
from walker_tui.runs.checkpoint import MAX_FILE_BYTES, Checkpoint

LAYERS = {
    "actor": ("policy", ("fc1", "fc2", "fc_mean")),
    "critic": ("value", ("fc1", "fc2", "fc3")),
}
REWARD_SCALE = 0.1  # ours for the walker, where theirs is 1

# What `best_reward` needs, under NumPy 2's name and NumPy 1's.
_make_scalar: Any = np.float64(0).__reduce__()[0]
SCALAR_TYPES: list[Any] = [
    (_make_scalar, "numpy._core.multiarray.scalar"),
    (_make_scalar, "numpy.core.multiarray.scalar"),
    np.dtype,
    np.dtypes.Float64DType,
    np.dtypes.Float32DType,
]


def read_opencl_ocl(path: Path) -> Checkpoint:
    saved = _load(path)
    try:
        weights = {LOG_STD: _array(saved["policy"]["fc_logstd"])} | {
            f"{network}.{depth}.{part}": _array(saved[theirs][f"{layer}.{part}"])
            for network, (theirs, layers) in LAYERS.items()
            for depth, layer in enumerate(layers)
            for part in ("weight", "bias")
        }
        return _as_checkpoint(weights, float(saved["optimizer"]["param_groups"][0]["lr"]))
    except (LookupError, TypeError, ValueError, AttributeError, RuntimeError) as error:
        raise InputError(f"{path}: not a checkpoint of opencl-ocl's ({error!r})") from error


def _load(path: Path) -> Any:
    try:
        with (
            torch.serialization.safe_globals(SCALAR_TYPES),
            warnings.catch_warnings(action="ignore"),
        ):
            return torch.load(path, map_location="cpu", weights_only=True)
    except pickle.UnpicklingError as error:
        # Torch's own message advises loading it unsafely.
        culprit = re.search(r"GLOBAL (\S+)", str(error))
        what = culprit[1] if culprit else "more than tensors and numbers"
        raise InputError(f"{path}: refused, since it holds {what}, which could run code") from error
    except (RuntimeError, EOFError, LookupError, ValueError, TypeError) as error:
        raise InputError(f"{path}: damaged ({str(error).partition(chr(10))[0][:200]})") from error


def _array(tensor: torch.Tensor) -> Any:
    if 4 * tensor.numel() > MAX_FILE_BYTES:  # a view can claim far more than its file holds
        raise ValueError("a tensor is too large")
    return tensor.detach().float().numpy().copy()


def _as_checkpoint(weights: Tensors, lr: float) -> Checkpoint:
    observations, actions = weights["actor.0.weight"].shape[1], len(weights[LOG_STD])
    hidden = (len(weights["actor.0.bias"]), len(weights["actor.1.bias"]))
    for part in ("weight", "bias"):
        weights[f"critic.2.{part}"] *= REWARD_SCALE
    normaliser = {"mean": np.zeros(observations), "variance": np.ones(observations)}
    tensors = (
        grouped("weights", weights)
        | grouped("normaliser", normaliser | {"count": np.array(0.0)})
        | ActionBounds(-np.ones(actions, np.float32), np.ones(actions, np.float32)).tensors()
        | ModelState.fresh(weights).optimiser_tensors()
    )
    config = {
        "hidden": list(hidden),
        "activation": "relu",
        "squash_actions": True,
        "normalise_observations": False,
        "initial_log_std": round(float(weights[LOG_STD].min().clip(-10, 5)), 3),
        "lr": lr,
        "optimiser": "adam",
        "reward": {"scale": REWARD_SCALE},
    }
    return Checkpoint(tensors, config, {"counts": {}, "seconds": {}, "stock_scores": []})
