"""How much memory PPO needs."""

from collections import Counter

from walker_tui.algorithms.ppo.config import PPOConfig
from walker_tui.algorithms.ppo.device_rollout import samples_struct
from walker_tui.algorithms.ppo.networks import actor_and_critic
from walker_tui.cl.device import Device
from walker_tui.cl.nn.model import scratch_bytes
from walker_tui.envs.facts import EnvFacts
from walker_tui.plugins.algorithm import MemoryNeeds

# Rough counts of the copies that validation, saves and torch hold on the host at once.
ROLLOUT_COPIES, WEIGHT_COPIES, ACTIVATION_COPIES = 6, 40, 4
SHUFFLING_BYTES = 20  # for each block of samples in each epoch


def memory_needs(facts: EnvFacts, config: PPOConfig, device: Device | None) -> MemoryNeeds:
    if not facts.agents:
        return _of_one_policy(facts, config, device, 1)
    on_host, on_device = Counter[str](), Counter[str]()
    for members in config.agents.roster(facts.agents).members.values():
        needs = _of_one_policy(facts.of_agent(members[0]), config, device, len(members))
        on_host.update(needs.host)
        on_device.update(needs.device)
    return MemoryNeeds(on_host, on_device)


def _of_one_policy(
    facts: EnvFacts, config: PPOConfig, device: Device | None, agents: int
) -> MemoryNeeds:
    architecture = actor_and_critic(facts, config)
    lanes = device.shape.lanes if device else 1
    blocks = agents * config.rollout_steps * -(-config.num_envs // lanes)
    takes_bytes = architecture.takes_bytes(facts.observes_bytes)
    rollout = blocks * samples_struct(architecture, takes_bytes).nbytes(lanes)
    minibatch = min(config.mini_batch_size, blocks * lanes) * 4 * sum(config.hidden)
    on_host = {
        "update_interval" if config.rollout_steps > 1 else "num_envs": ROLLOUT_COPIES * rollout,
        "hidden": WEIGHT_COPIES * 4 * architecture.parameter_count,
        "mini_batch_size": ACTIVATION_COPIES * minibatch,
        "epochs_per_update": SHUFFLING_BYTES * blocks * config.epochs_per_update,
    }
    if not device:
        return MemoryNeeds(on_host)
    scratch = scratch_bytes(architecture, device.shape, blocks, takes_bytes)
    return MemoryNeeds(on_host, {"update_interval": rollout, "hidden": scratch})
