"""How much memory NFSP needs."""

from walker_tui.algorithms.nfsp.config import NFSPConfig
from walker_tui.algorithms.nfsp.data import Packing
from walker_tui.cl.device import Device
from walker_tui.cl.nn.model import scratch_bytes
from walker_tui.envs.facts import EnvFacts
from walker_tui.networks.description import Architecture
from walker_tui.plugins.algorithm import MemoryNeeds

# Rough counts of the copies that validation, saves and torch hold on the host at once.
MEMORY_COPIES, SAMPLE_COPIES, WEIGHT_COPIES = 6, 2, 40


def memory_needs(
    facts: EnvFacts, config: NFSPConfig, architecture: Architecture, device: Device | None
) -> MemoryNeeds:
    row = 4 * (Packing.of(facts).words + 3)
    samples = 3 * row * config.minibatches_per_update * config.mini_batch_size
    on_host = {
        "nfsp.buffer_size": MEMORY_COPIES * row * config.nfsp.buffer_size,
        "nfsp.reservoir_size": MEMORY_COPIES * row * config.nfsp.reservoir_size,
        "update_interval": SAMPLE_COPIES * samples,
        "hidden": WEIGHT_COPIES * 4 * architecture.parameter_count,
    }
    if not device:
        return MemoryNeeds(on_host)
    scratch = scratch_bytes(architecture, device.shape, device.shape.blocks(config.mini_batch_size))
    return MemoryNeeds(on_host, {"update_interval": samples, "hidden": scratch})
