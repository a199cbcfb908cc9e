"""How much memory an algorithm with a replay buffer of steps needs."""

from walker_tui.cl.device import Device
from walker_tui.cl.nn.layout import has_kernels
from walker_tui.cl.nn.model import scratch_bytes
from walker_tui.config.schema import Config
from walker_tui.envs.facts import EnvFacts
from walker_tui.networks.description import Architecture
from walker_tui.plugins.algorithm import MemoryNeeds

# Rough counts of the copies that validation, saves and torch hold on the host at once.
BUFFER_COPIES, WEIGHT_COPIES, ACTIVATION_COPIES = 8, 40, 16
FRAME_COPIES = 3  # only a save copies the packed frames
FRAME_COMPRESSION = 4  # a busy game's; the run warns if memory runs low all the same
SAMPLING_BYTES = 50  # for each sample that an update draws
MOST_BYTES_AT_ONCE = 8_000_000  # of samples in one call of a learner: pictures are large


def _minibatch_bytes(architecture: Architecture, config: Config, takes_bytes: bool) -> int:
    observations = 2 * architecture.inputs * (1 if takes_bytes else 4)
    return config.mini_batch_size * (observations + SAMPLING_BYTES)


def minibatches_at_once(architecture: Architecture, config: Config, takes_bytes: bool) -> int:
    return max(1, MOST_BYTES_AT_ONCE // _minibatch_bytes(architecture, config, takes_bytes))


def replay_memory_needs(
    architecture: Architecture,
    facts: EnvFacts,
    config: Config,
    device: Device | None,
    buffer_size: int,
) -> MemoryNeeds:
    takes_bytes = architecture.takes_bytes(facts.observes_bytes)
    observations, packed = 2 * architecture.inputs * (1 if facts.observes_bytes else 4), 0
    if takes_bytes:  # references to all of a sample's frames, and one new frame
        image = architecture.actor.torso.maps[0]
        observations, packed = 24 * image.frames, image.size // image.frames // FRAME_COMPRESSION
    action = 4 * facts.actions.width + sum(facts.actions.choice_counts)
    sample = BUFFER_COPIES * (observations + action + 16) + FRAME_COPIES * packed
    widths = architecture.inputs + sum(config.hidden) + architecture.actor.outputs
    drawn = config.minibatches_per_update * config.mini_batch_size
    on_host = {
        f"{config.algorithm}.buffer_size": buffer_size * sample,
        "hidden": WEIGHT_COPIES * 4 * architecture.parameter_count,
        "mini_batch_size": ACTIVATION_COPIES * 4 * config.mini_batch_size * widths,
        "update_interval": SAMPLING_BYTES * drawn,
    }
    if not (device and has_kernels(architecture)):
        return MemoryNeeds(on_host)
    blocks = device.shape.blocks(config.mini_batch_size)
    on_device = {
        "hidden": scratch_bytes(architecture, device.shape, blocks, takes_bytes),
        "mini_batch_size": _minibatch_bytes(architecture, config, takes_bytes),
    }
    return MemoryNeeds(on_host, on_device)
