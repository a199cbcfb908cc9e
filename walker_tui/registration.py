"""Our Gymnasium ids."""

from typing import Any

from walker_tui.model.recipe import HARDCORE, LASER_WALKER, WALKER

DEVICE_IDS = {
    "walker_tui/DeviceWalker-v0": WALKER,
    "walker_tui/DeviceWalkerHardcore-v0": HARDCORE,
    "walker_tui/DeviceCartPole-v0": "CartPole-v1",
}


def register(gymnasium: Any) -> None:
    walker = gymnasium.spec(WALKER)
    gymnasium.register(
        LASER_WALKER,
        "walker_tui.envs.laser_walker:laser_walker",
        reward_threshold=walker.reward_threshold,
        max_episode_steps=walker.max_episode_steps,
    )
    for name, twin in DEVICE_IDS.items():
        spec = gymnasium.spec(twin)
        gymnasium.register(
            name,
            vector_entry_point="walker_tui.vector:DeviceVectorEnv",
            reward_threshold=spec.reward_threshold,
            max_episode_steps=spec.max_episode_steps,
            kwargs={"env": twin},
        )
