"""Reads a planar model's links, motors and pairs of geoms from MuJoCo's compiled `MjModel`."""

from collections.abc import Iterator
from copy import copy
from typing import Any

import mujoco
import numpy as np

from walker_tui.arrays import Array
from walker_tui.tasks.mujoco import support
from walker_tui.tasks.mujoco.support import Unsupported, name_of
from walker_tui.tasks.mujoco.tables import (
    UNLIMITED,
    Capsule,
    FloorPair,
    LimbPair,
    Link,
    Motor,
    Softness,
    values_of,
)

PLANE_AXES = slice(0, 3, 2)  # MuJoCo's x and z
PYRAMID_ROWS = 4


class PlanarModel:
    """Raises `Unsupported` for a model that the kernels would get wrong."""

    def __init__(self, model: Any) -> None:
        self._model, self._rest = model, mujoco.MjData(model)
        mujoco.mj_kinematics(model, self._rest)
        if part := next(support.unsupported_parts(model, self._rest), None):
            raise Unsupported(part)
        self._anchors: Array = self._rest.xanchor[:, PLANE_AXES]
        self._floor_height: float | None = None
        self.floor_pairs: list[FloorPair] = []
        self.limb_pairs: list[LimbPair] = []
        for contact in possible_contacts(model):
            self._add_pair(contact)
        self.links: list[Link] = []
        for joint in range(model.njnt):
            self.links.append(self._link(joint))
        self.motors = [*map(self._motor, range(model.nu))]

    def defines(self) -> dict[str, object]:
        options, blank = self._model.opt, [0]
        return {
            "DOFS": len(self.links),
            "FLOOR_PAIRS": len(self.floor_pairs),
            "LIMB_PAIRS": len(self.limb_pairs),
            "LINK_VALUES": values_of(self.links),
            "MOTOR_VALUES": values_of(self.motors),
            "FLOOR_PAIR_VALUES": [*values_of(self.floor_pairs), blank],
            "LIMB_PAIR_VALUES": [*values_of(self.limb_pairs), blank],
            "FLOOR_HEIGHT": self._floor_height or 0.0,
            "GRAVITY_VALUES": options.gravity[PLANE_AXES].tolist(),
            "TIME_STEP": float(options.timestep),
            "IS_RUNGE_KUTTA": int(options.integrator == support.RUNGE_KUTTA),
        }

    def site(self, number: int) -> tuple[int, float, float]:
        """Its link, and its place on that."""
        link = self._link_of(self._model.site_bodyid[number])
        x, y = self._rest.site_xpos[number, PLANE_AXES] - self._anchors[link]
        return link, float(x), float(y)

    def _link_of(self, body: int) -> int:
        """That of the last joint above it, or -1 if there is none."""
        model, welded = self._model, self._model.body_weldid[body]
        count = model.body_jntnum[welded]
        return int(model.body_jntadr[welded] + count - 1) if count else -1

    def _link(self, joint: int) -> Link:
        model, anchor, axis = self._model, self._anchors[joint], self._rest.xaxis[joint]
        parent, is_hinge = int(model.dof_parentid[joint]), model.jnt_type[joint] == support.HINGE
        origin = self._anchors[parent] if parent >= 0 else (0.0, self._floor_height or 0.0)
        mass, centre, inertia = self._mass_of(joint)
        weight = 1 / model.dof_invweight0[joint]
        limit = model.jnt_solref[joint], model.jnt_solimp[joint], model.jnt_margin[joint]
        return Link(
            parent=parent,
            joints=1 << joint | (self.links[parent].joints if parent >= 0 else 0),
            spin=-np.sign(axis[1]) if is_hinge else 0,  # a turn about y takes z to x
            slide_x=axis[0],
            slide_y=0 if abs(axis[2]) < support.TOLERANCE else axis[2],
            anchor_x=anchor[0] - origin[0],
            anchor_y=anchor[1] - origin[1],
            rest_position=model.qpos0[joint],
            mass=mass,
            centre_x=centre[0],
            centre_y=centre[1],
            inertia=inertia,
            armature=model.dof_armature[joint],
            damping=model.dof_damping[joint],
            stiffness=model.jnt_stiffness[joint],
            spring_position=model.qpos_spring[joint],
            is_limited=model.jnt_limited[joint],
            lower=model.jnt_range[joint, 0],
            upper=model.jnt_range[joint, 1],
            softness=softness(*limit, weight, model.opt.timestep),
        )

    def _mass_of(self, link: int) -> tuple[float, Array, float]:
        """Of all its bodies together: the mass, its centre, and the inertia about that."""
        model, rest = self._model, self._rest
        bodies = [body for body in range(model.nbody) if self._link_of(body) == link]
        masses = model.body_mass[bodies]
        if not masses.any():
            return 0.0, np.zeros(2), 0.0
        places = rest.xipos[bodies][:, PLANE_AXES] - self._anchors[link]
        centre = np.average(places, axis=0, weights=masses)
        about_y = rest.ximat[bodies].reshape(-1, 3, 3)[:, 1] ** 2 * model.body_inertia[bodies]
        return masses.sum(), centre, about_y.sum() + masses @ ((places - centre) ** 2).sum(1)

    def _motor(self, number: int) -> Motor:
        model = self._model
        return Motor(
            model.actuator_trnid[number, 0],
            model.actuator_gainprm[number, 0],
            model.actuator_gear[number, 0],
            *(
                model.actuator_ctrlrange[number]
                if model.actuator_ctrllimited[number]
                else UNLIMITED
            ),
            *(
                model.actuator_forcerange[number]
                if model.actuator_forcelimited[number]
                else UNLIMITED
            ),
        )

    def _add_pair(self, contact: Any) -> None:
        model, rest, (first, second) = self._model, self._rest, contact.geom
        friction, weight = self._friction_and_weight(contact)
        soft = softness(
            contact.solref, contact.solimp, contact.includemargin, weight, model.opt.timestep
        )
        limb = self._capsule(second)
        if model.geom_type[first] == support.PLANE:
            self._take_as_floor(first)
            for along in sorted({-limb.half_length, limb.half_length}):
                x, y = limb.x + along * limb.axis_x, limb.y + along * limb.axis_y
                self.floor_pairs.append(FloorPair(limb.link, x, y, limb.radius, friction, soft))
            return
        other, sideways = self._capsule(first), abs(np.ptp(rest.geom_xpos[[first, second], 1]))
        if sideways < support.TOLERANCE:
            self.limb_pairs.append(LimbPair(other, limb, friction, soft))
        elif sideways < limb.radius + other.radius + soft.margin:
            names = " and ".join(name_of(model.geom(each)) for each in (first, second))
            raise Unsupported(f"geoms that can meet sideways ({names})")

    def _friction_and_weight(self, contact: Any) -> tuple[float, float]:
        """The kernels give every contact a pyramid. One without friction has four equal rows."""
        model, friction = self._model, float(contact.friction[0])
        inverse_mass = model.body_invweight0[model.geom_bodyid[contact.geom], 0].sum()
        if contact.dim == 1:
            return 0.0, 1 / (PYRAMID_ROWS * inverse_mass)
        if contact.dim > 3 or contact.friction[1] != friction:
            raise Unsupported("friction against turning or rolling, or of two strengths")
        regulariser = 2 * friction**2 / model.opt.impratio * (1 + friction**2) * inverse_mass
        return friction, 1 / regulariser

    def _take_as_floor(self, geom: int) -> None:
        height, normal = self._rest.geom_xpos[geom, 2], self._rest.geom_xmat[geom, 2::3]
        if normal[2] < 1 - support.TOLERANCE**2 or self._floor_height not in (None, height):
            raise Unsupported("a floor that is tilted, or more than one")
        self._floor_height = float(height)

    def _capsule(self, geom: int) -> Capsule:
        model, rest, name = self._model, self._rest, name_of(self._model.geom(geom))
        kind, link = model.geom_type[geom], self._link_of(model.geom_bodyid[geom])
        if link < 0:
            raise Unsupported(f"an obstacle other than the floor ({name})")
        if kind not in (support.SPHERE, support.CAPSULE):
            raise Unsupported(f"a geom that collides, and is no capsule or sphere ({name})")
        place, radius = (
            rest.geom_xpos[geom, PLANE_AXES] - self._anchors[link],
            model.geom_size[geom, 0],
        )
        if kind == support.SPHERE:
            return Capsule(link, place[0], place[1], 1, 0, 0, radius)
        if not support.is_in_plane(axis := rest.geom_xmat[geom, 2::3]):
            raise Unsupported(f"a capsule that leaves the plane of x and z ({name})")
        return Capsule(link, place[0], place[1], axis[0], axis[2], model.geom_size[geom, 1], radius)


def possible_contacts(model: Any) -> Iterator[Any]:
    """One for each pair of geoms that may ever touch.

    With all geoms in one place, MuJoCo applies its own filters and mixes their parameters itself.
    """
    model = copy(model)
    model.opt.disableflags |= mujoco.mjtDisableBit.mjDSBL_MIDPHASE.value
    data = mujoco.MjData(model)
    mujoco.mj_kinematics(model, data)
    data.geom_xpos[:] = np.random.default_rng(0).uniform(-1e-4, 1e-4, data.geom_xpos.shape)
    mujoco.mj_collision(model, data)
    yield from {tuple(contact.geom): contact for contact in data.contact}.values()


def softness(solref: Array, solimp: Array, margin: float, weight: float, step: float) -> Softness:
    """By the formulas under "Solver parameters" in MuJoCo's documentation."""
    first, last, midpoint = solimp[[0, 1, 3]].clip(mujoco.mjMINIMP, mujoco.mjMAXIMP)
    if solref[0] > 0:  # a time constant, which must outlast two steps, and a damping ratio
        seconds, ratio = max(solref[0], 2 * step), solref[1]
        stiffness, damping = 1 / (last * seconds * ratio) ** 2, 2 / (last * seconds)
    else:
        stiffness, damping = -solref[0] / last**2, -solref[1] / last
    if solimp[2] <= mujoco.mjMINVAL:
        first = last = (first + last) / 2
    per_width, power = 1 / max(solimp[2], mujoco.mjMINVAL), max(solimp[4], 1)
    return Softness(margin, stiffness, damping, first, last, per_width, midpoint, power, weight)
