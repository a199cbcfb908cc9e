"""A user's env and its device twin: a puck that is steered towards the middle of a disc."""

from pathlib import Path

import gymnasium
import numpy as np

from walker_tui.device_envs import DeviceEnv, Field

STRIDE, RADIUS, STEP_LIMIT = 0.2, 2.0, 20


class Puck(gymnasium.Env):
    observation_space = gymnasium.spaces.Box(-np.inf, np.inf, (5,))
    action_space = gymnasium.spaces.Discrete(3)  # turn right, go straight, turn left

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.place = complex(*self.np_random.uniform(-1, 1, 2))
        self.heading = self.np_random.uniform(-np.pi, np.pi)
        self.grip = 1 + 0.1 * self.np_random.normal()
        self.turns = [0, 0]
        return self._observation(), {}

    def step(self, action):
        self.turns = [self.turns[0] + (action == 0), self.turns[1] + (action == 2)]
        self.heading += np.clip(self.grip, 0.9, 1.1) * (action - 1)
        self.place += STRIDE * np.exp(1j * self.heading)
        reward = 1 - abs(self.place.real) - abs(self.place.imag)
        return self._observation(), reward, abs(self.place) > RADIUS, False, {}

    def _observation(self):
        ahead = self.place * np.exp(-1j * self.heading)
        side = -1 if ahead.imag < 0 else 1
        return np.float32([ahead.real, ahead.imag, side, self.grip, self.turns[1] - self.turns[0]])


gymnasium.register("Puck-v0", Puck, max_episode_steps=STEP_LIMIT)


class DevicePuck(DeviceEnv):
    twin = "Puck-v0"
    kernel_files = (Path(__file__).with_name("puck.cl"),)
    state = (Field("place", (2,)), "heading", "grip", Field("turns", (2,), "i4"))

    def defines(self):
        return {"STRIDE": f"{STRIDE}f", "RADIUS": f"{RADIUS}f"}

    def read_twin(self, env):
        puck = env.unwrapped
        place = [puck.place.real, puck.place.imag]
        return {"place": place, "heading": puck.heading, "grip": puck.grip, "turns": puck.turns}
