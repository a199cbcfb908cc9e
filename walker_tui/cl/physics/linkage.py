"""What the kernels need to know of how a model's bodies hang together."""

from typing import NamedTuple

import numpy as np

from walker_tui.arrays import Array
from walker_tui.cl.physics.model import Model


class Linkage(NamedTuple):
    """A body's centre lies at the common centre of mass, plus its levers times the links' axes."""

    parent_anchors: Array  # [joint, 2], from the parent's centre of mass
    limb_anchors: Array  # [joint, 2]
    axes: Array  # [link, 2], in that body's own frame
    levers: Array  # [body, link]
    coupling: Array  # [link, link]: the spins' mass matrix, less its cosines


def linkage_of(model: Model) -> Linkage:
    joints, masses = model.joints, np.array([part.mass for part in model.parts])
    parent_anchors = np.array([joint.parent_anchor for joint in joints], float)
    limb_anchors = np.array([joint.limb_anchor for joint in joints], float)
    on_hull = np.array([joint.parent == 0 for joint in joints])
    # In single precision, as in Box2D.
    parent_anchors[on_hull] = np.subtract(parent_anchors[on_hull], model.hull.centre, dtype="f4")

    # The hull's axis runs from its centre to its joints, and a limb's is a metre from its joint
    # towards its centre.
    lengths = np.linalg.norm(limb_anchors, axis=1)
    axes = np.vstack([parent_anchors[0], -limb_anchors / lengths[:, None]])
    from_hull = np.zeros((len(masses), len(masses)))
    for number, joint in enumerate(joints):
        limb, parent = number + 1, joint.parent
        from_hull[limb] = from_hull[parent]
        from_hull[limb, parent] += _multiple(parent_anchors[number], axes[parent])
        from_hull[limb, limb] = lengths[number]
    levers = from_hull - masses @ from_hull / masses.sum()
    return Linkage(parent_anchors, limb_anchors, axes, levers, levers.T * masses @ levers)


def _multiple(anchor: Array, axis: Array) -> float:
    factor = float(anchor @ axis / (axis @ axis))
    if not np.allclose(factor * axis, anchor):
        raise ValueError("a body's joints must lie on one line with its centre of mass")
    return factor


def joint_order(model: Model) -> list[int]:
    """Box2D's: it searches depth first from the newest body, and takes the newest joint first."""
    order: list[int] = []
    stack = [len(model.limbs)]
    while stack:
        body = stack.pop()
        for number, joint in reversed(list(enumerate(model.joints))):
            ends = {joint.parent, number + 1}
            if body in ends and number not in order:
                order.append(number)
                stack += ends - {body}
    return order
