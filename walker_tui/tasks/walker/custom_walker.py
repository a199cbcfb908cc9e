"""The entry point of `walker_tui/CustomWalker-v0`.

Gymnasium's own code still builds, steps and scores the walker. A design changes only what that
code asks of Box2D and of its random generator.
"""

from typing import Any

import numpy as np
from Box2D import b2FixtureDef, b2PolygonShape, b2World
from gymnasium.envs.box2d import bipedal_walker as stock
from gymnasium.utils import EzPickle

from walker_tui.errors import InputError
from walker_tui.tasks.walker.design import HULL_DENSITY, RANGES, Design

GRASS, STUMP, STAIRS, PIT = range(4)  # as Gymnasium numbers the kinds of ground
FIXTURE_PROPERTIES = ("shape", "density", "friction", "restitution", "filter")


def _changed(fixture: Any, **changes: Any) -> Any:
    return b2FixtureDef(**{name: getattr(fixture, name) for name in FIXTURE_PROPERTIES} | changes)


class DesignedWorld(b2World):  # type: ignore[misc]
    def __init__(self, design: Design) -> None:
        super().__init__(gravity=(0, design.gravity))
        self._design = design
        self.start_level = stock.TERRAIN_HEIGHT
        self._hull: Any = None
        self._motors: list[Any] = []

    def CreateDynamicBody(self, position: tuple[float, float], fixtures: Any, **rest: Any) -> Any:
        design, x = self._design, position[0]
        hull_y, thigh_y, shin_y = (self.start_level + each for each in design.start_heights)
        if fixtures is stock.HULL_FD:
            hull = _changed(fixtures, density=HULL_DENSITY * design.hull_density)
            self._hull = super().CreateDynamicBody(position=(x, hull_y), fixtures=hull)
            self._motors = []
            return self._hull
        is_thigh = fixtures is stock.LEG_FD
        part, y = (design.thigh, thigh_y) if is_thigh else (design.shin, shin_y)
        box = b2PolygonShape(box=(part.half_width, part.half_length))
        limb = _changed(fixtures, shape=box)
        return super().CreateDynamicBody(position=(x, y), fixtures=limb, **rest)

    def CreateJoint(self, joint: Any) -> Any:
        thigh, shin = self._design.thigh.half_length, self._design.shin.half_length
        if joint.bodyA == self._hull:
            joint.localAnchorB = (0, thigh)
        else:
            joint.localAnchorA, joint.localAnchorB = (0, -thigh), (0, shin)
        self._motors.append(made := super().CreateJoint(joint))
        return made

    def Step(self, seconds: float, velocity_iterations: int, position_iterations: int) -> None:
        for motor in self._motors:  # Gymnasium has just set them from the action
            motor.maxMotorTorque = motor.GetMaxMotorTorque() * self._design.torque
        if self._design.wind:
            self._hull.ApplyForceToCenter((self._design.wind, 0), True)
        # Light limbs under a heavy hull take Box2D longer to solve. With too few, joints go soft.
        iterations = round(velocity_iterations * max(1.0, self._design.mass_ratio))
        super().Step(seconds, iterations, position_iterations)


class DesignedDraws:
    """Stands in for the random generator while Gymnasium lays out the ground."""

    def __init__(self, random: np.random.Generator, design: Design) -> None:
        self._random, self._roughness, self.random = random, design.roughness, random.random
        self._chances = {STUMP: design.stumps, STAIRS: design.stairs, PIT: design.pits}

    def uniform(self, low: float, high: float) -> float:
        return self._roughness * self._random.uniform(low, high)

    def integers(self, low: int, high: int) -> int:
        drawn = int(self._random.integers(low, high))
        if (low, high) != (STUMP, PIT + 1):  # a size, and not a kind of obstacle
            return drawn
        chance = self._chances[drawn]
        return drawn if chance == 1 or self._random.random() < chance else GRASS


class CustomWalker(stock.BipedalWalker):
    """With no arguments it is BipedalWalker-v3, step for step. design.py lists them."""

    def __init__(self, render_mode: str | None = None, **settings: float) -> None:
        if unknown := [name for name in settings if name not in RANGES]:
            raise InputError(f"the walker has no setting {unknown[0]}: try {', '.join(RANGES)}")
        self.design = design = Design(**settings)
        super().__init__(render_mode, design.has_obstacles)
        EzPickle.__init__(self, render_mode, **settings)
        self.world = DesignedWorld(design)
        self.fd_edge.friction = self.fd_polygon.friction = stock.FRICTION * design.friction

    def _generate_terrain(self, hardcore: bool) -> None:
        random = self.np_random
        self._np_random = DesignedDraws(random, self.design)  # type: ignore[assignment]
        try:
            super()._generate_terrain(hardcore)  # type: ignore[no-untyped-call]
        finally:
            self._np_random = random
        if spread := self.design.start_spread:  # a reset makes the bodies next
            self.world.start_level = stock.TERRAIN_HEIGHT + random.uniform(0, spread)
