"""Which of MuJoCo's models the planar kernels can simulate. docs/mujoco.md lists the same."""

from collections.abc import Iterator
from typing import Any

import mujoco
import numpy as np

from walker_tui.arrays import Array

MOST_JOINTS = 15  # twelve, and the three by which a body moves freely in the plane
LEAST_VERSION = 4_002_000  # as `mj_version` writes it
TOLERANCE = 1e-6
HINGE, SLIDE = mujoco.mjtJoint.mjJNT_HINGE.value, mujoco.mjtJoint.mjJNT_SLIDE.value
PLANE, SPHERE = mujoco.mjtGeom.mjGEOM_PLANE.value, mujoco.mjtGeom.mjGEOM_SPHERE.value
CAPSULE = mujoco.mjtGeom.mjGEOM_CAPSULE.value
RUNGE_KUTTA = mujoco.mjtIntegrator.mjINT_RK4.value
# Without forces that depend on speed, other than damping, the last is the same as Euler's.
INTEGRATORS = (
    RUNGE_KUTTA,
    mujoco.mjtIntegrator.mjINT_EULER.value,
    mujoco.mjtIntegrator.mjINT_IMPLICITFAST.value,
)

# Members of the model that must be all zeros, and what it uses if they are not.
UNUSED = {
    "ntendon": "tendons",
    "neq": "equality constraints",
    "nflex": "flexes",
    "nplugin": "plugins",
    "nplastic": "springs that yield",
    "dof_frictionloss": "frictionloss",
    "dof_dampingpoly": "damping that is not linear",
    "jnt_stiffnesspoly": "springs that are not linear",
    "jnt_actfrclimited": "actuatorfrcrange",
    "body_gravcomp": "gravcomp",
    "geom_gap": "a geom's gap",
    "geom_adhesion": "adhesion",
    "geom_surfacevel": "a moving surface",
    "actuator_trntype": "an actuator that is not on a joint",
    **dict.fromkeys(
        (f"actuator_{part}" for part in ("dyntype", "gaintype", "biastype", "damping", "armature")),
        "an actuator other than a plain motor",
    ),
    "actuator_delay": "an actuator with a delay",
}
UNUSED_OPTIONS = {
    "density": "a fluid",
    "viscosity": "a fluid",
    "cone": "elliptic friction cones",
    "noslip_iterations": "noslip_iterations",
    **dict.fromkeys(("disableflags", "enableflags"), "an option's flag"),
    "disableactuator": "actuatorgroupdisable",
}


class Unsupported(Exception):
    """Its text follows "the model uses"."""


def name_of(part: Any) -> str:
    return repr(part.name) if part.name else f"number {part.id}"


def is_in_plane(direction: Array) -> bool:
    return bool(abs(direction[1]) < TOLERANCE)


def is_across_plane(direction: Array) -> bool:
    return bool(np.abs(direction[::2]).max() < TOLERANCE)


def unsupported_parts(model: Any, rest: Any) -> Iterator[str]:
    """All but those of contacts. `rest` is its `MjData` in the rest pose."""
    if mujoco.mj_version() < LEAST_VERSION:
        yield f"MuJoCo {mujoco.mj_versionString()}, and the kernel needs 4.2 or later"
        return
    for number, (kind, axis) in enumerate(zip(model.jnt_type, rest.xaxis, strict=True)):
        name = name_of(model.joint(number))
        if kind not in (HINGE, SLIDE):
            yield f"a free or a ball joint ({name})"
        elif not (is_across_plane if kind == HINGE else is_in_plane)(axis):
            yield f"a joint that leaves the plane of x and z ({name})"
    if model.njnt > MOST_JOINTS:
        yield f"{model.njnt} joints, and the most is {MOST_JOINTS}"
    if model.ntree != 1:
        yield f"{model.ntree} separate bodies"
    yield from (what for member, what in UNUSED.items() if np.any(getattr(model, member)))
    yield from (what for option, what in UNUSED_OPTIONS.items() if getattr(model.opt, option))
    if model.opt.integrator not in INTEGRATORS:
        yield "an integrator other than Euler, implicitfast or RK4"
    if not model.nu:
        yield "no motor"
