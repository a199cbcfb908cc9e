"""How much memory AlphaZero and MuZero need."""

from walker_tui.algorithms.zero.config import ZeroConfig
from walker_tui.algorithms.zero.device_learner import passes_for, sample_struct
from walker_tui.algorithms.zero.device_search import group_count, node_struct
from walker_tui.algorithms.zero.networks import head_of, unroll_steps
from walker_tui.cl.device import Device
from walker_tui.cl.nn.layout import Layout
from walker_tui.cl.nn.model import scratch_bytes
from walker_tui.cl.shape import BATCH
from walker_tui.envs.facts import EnvFacts
from walker_tui.networks.description import Architecture
from walker_tui.plugins.algorithm import MemoryNeeds
from walker_tui.search.gumbel import children_for

# Rough counts of the copies that validation, saves and torch hold on the host at once.
BUFFER_COPIES, ROLLOUT_COPIES, WEIGHT_COPIES, ACTIVATION_COPIES = 6, 3, 40, 4


def memory_needs(
    facts: EnvFacts, config: ZeroConfig, architecture: Architecture, device: Device | None
) -> MemoryNeeds:
    head, steps = head_of(architecture), unroll_steps(architecture, config) + 1
    observation = architecture.inputs * (1 if facts.observes_bytes else 4)
    position = observation + 4 * children_for(head.actions) + 29
    state = 4 * architecture.inputs if head.learns_model else 0
    tree = (config.zero.simulations + 1) * (node_struct(head.actions).nbytes() + state)
    sample = sample_struct(architecture, steps).nbytes()
    widths = steps * (4 * (sum(config.hidden) + head.actions) + state)
    rollout = config.rollout_steps * config.num_envs * (position + 8 * architecture.inputs)
    on_host = {
        "zero.buffer_size": BUFFER_COPIES * config.zero.buffer_size * position,
        "zero.simulations": config.num_envs * tree,
        "hidden": WEIGHT_COPIES * 4 * architecture.parameter_count,
        "mini_batch_size": ACTIVATION_COPIES * config.mini_batch_size * (sample + widths),
        "update_interval": ROLLOUT_COPIES * rollout,
    }
    if not device:
        return MemoryNeeds(on_host)
    blocks = device.shape.blocks(config.mini_batch_size)
    activations = Layout(architecture, device.shape).activations(BATCH).nbytes()
    passes = group_count(device.shape, config.mini_batch_size) * passes_for(steps)
    on_device = {
        "hidden": scratch_bytes(architecture, device.shape, blocks) + passes * activations,
        "mini_batch_size": config.mini_batch_size * sample,
        "zero.simulations": group_count(device.shape, config.num_envs) * BATCH * tree,
    }
    return MemoryNeeds(on_host, on_device)
