"""Gymnasium's planar MuJoCo envs on the device. The kernels are in kernels/."""

import hashlib
import inspect
import math
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from walker_tui.envs.device_env import DeviceEnv
from walker_tui.envs.facts import EnvFacts
from walker_tui.structs import Field, Struct
from walker_tui.tasks.mujoco.tables import STRUCTS, UNLIMITED, finite

if TYPE_CHECKING:
    from walker_tui.tasks.mujoco.model import PlanarModel

KERNELS = Path(__file__).with_name("kernels")
PHYSICS = ("dynamics", "constraints", "solver", "step")
# These reach the kernel through the model or the env's facts, or do not change the env.
OTHER_ARGUMENTS = (
    *("xml_file", "max_episode_steps", "disable_env_checker", "width", "height", "camera_id"),
    *("camera_name", "default_camera_config", "max_geom", "visual_options"),
)


class PlanarEnv(DeviceEnv, is_base=True):
    """Each name in `constants`, in capitals, is a define. The env's own arguments replace them."""

    follows_kwargs = True
    rules: ClassVar[str]  # the name of its kernel
    constants: ClassVar[dict[str, Any]] = {"frame_skip": 0, "reset_noise_scale": 0.0}
    least_joints: ClassVar[int] = 2
    other_state: ClassVar[tuple[Field, ...]] = ()

    def __init__(self, facts: EnvFacts) -> None:
        from walker_tui.host.making import make_env
        from walker_tui.tasks.mujoco.model import PlanarModel
        from walker_tui.tasks.mujoco.support import Unsupported

        super().__init__(facts)
        with make_env(facts.recipe) as env:
            stock: Any = env.unwrapped
        parameters = inspect.signature(type(stock)).parameters.values()
        arguments = {each.name: each.default for each in parameters} | facts.recipe.kwargs
        self.refuse_other_arguments({*self.constants, *OTHER_ARGUMENTS})
        if self.refusal:
            return
        try:
            self.model = PlanarModel(stock.model)
            self._defines = self.model.defines() | self._own_defines(self.model)
        except Unsupported as part:
            self.refusal = f"its model uses {part}"
            return
        for name, usual in self.constants.items():
            self._defines[name.upper()] = _like(usual, arguments.get(name, usual))
        self.version = hashlib.sha256(repr(self.model.links).encode()).hexdigest()
        joints = (len(self.model.links),)
        self.state = [Field("position", joints), Field("velocity", joints), *self.other_state]
        files = [KERNELS / f"{name}.cl" for name in (*PHYSICS, self.rules)]
        self.kernel_files = [*STRUCTS, Struct("State", self.fields), *files]

    def _own_defines(self, model: "PlanarModel") -> dict[str, object]:
        from walker_tui.tasks.mujoco.support import Unsupported

        if len(model.links) < self.least_joints:
            raise Unsupported(f"fewer joints than the {self.least_joints} that {self.twin} reads")
        return {}

    def defines(self) -> dict[str, object]:
        return self._defines

    def read_twin(self, env: Any) -> dict[str, Any]:
        data = env.unwrapped.data
        return {"position": data.qpos, "velocity": data.qvel}


def _like(usual: Any, given: Any) -> object:
    if isinstance(usual, tuple):
        return [*map(finite, given)]
    return finite(given) if isinstance(usual, float) else int(given)


class Hopper(PlanarEnv):
    twin = "Hopper-v5"
    twin_source = "gymnasium.envs.mujoco.hopper_v5:HopperEnv()"
    rules, least_joints = "locomotion", 3
    constants = PlanarEnv.constants | {
        "forward_reward_weight": 1.0,
        "ctrl_cost_weight": 0.0,
        "healthy_reward": 0.0,
        "terminate_when_unhealthy": False,
        "healthy_state_range": UNLIMITED,
        "healthy_z_range": UNLIMITED,
        "healthy_angle_range": UNLIMITED,
        "exclude_current_positions_from_observation": True,
        "speed_clip": 10.0,
        "starts_with_normal_speeds": False,
    }


class Walker2d(Hopper):
    twin = "Walker2d-v5"
    twin_source = "gymnasium.envs.mujoco.walker2d_v5:Walker2dEnv()"


class HalfCheetah(Hopper):
    twin = "HalfCheetah-v5"
    twin_source = "gymnasium.envs.mujoco.half_cheetah_v5:HalfCheetahEnv()"
    constants = Hopper.constants | {"speed_clip": math.inf, "starts_with_normal_speeds": True}


class InvertedPendulum(PlanarEnv):
    twin = "InvertedPendulum-v5"
    twin_source = "gymnasium.envs.mujoco.inverted_pendulum_v5:InvertedPendulumEnv()"
    rules = "pendulum"


class InvertedDoublePendulum(PlanarEnv):
    twin = "InvertedDoublePendulum-v5"
    twin_source = "gymnasium.envs.mujoco.inverted_double_pendulum_v5:InvertedDoublePendulumEnv()"
    rules, least_joints = "double_pendulum", 3
    constants = PlanarEnv.constants | {"healthy_reward": 0.0}
    other_state = (Field("limit_force"),)

    def _own_defines(self, model: "PlanarModel") -> dict[str, object]:
        from walker_tui.tasks.mujoco.support import Unsupported

        if model.floor_pairs or model.limb_pairs:
            raise Unsupported(f"contacts, whose force {self.twin} would observe")
        tip = dict(zip(("TIP_LINK", "TIP_X", "TIP_Y"), model.site(0), strict=True))
        return super()._own_defines(model) | tip

    def read_twin(self, env: Any) -> dict[str, Any]:
        return super().read_twin(env) | {"limit_force": env.unwrapped.data.qfrc_constraint[0]}
