"""Gymnasium's lander and its moon, as the solver reads them."""

from walker_tui.cl.physics.model import Ground, Hull, Joint, Limb, Model, Part, mixed_friction

PIXEL = 1 / 30  # metres
HULL_PIXELS = ((-17, -10), (-17, 0), (-14, 17), (14, 17), (17, 0), (17, -10))
HULL = Hull(
    Part(mass=4.8166666, inertia=0.7838806),
    outline=tuple((x * PIXEL, y * PIXEL) for x, y in HULL_PIXELS),
    centre=(0.0, 0.1013072),
)
LEG = Part.box(4 * PIXEL, 16 * PIXEL, density=1.0)
MOON = Ground(spacing=2.0, points=11, patch_points=3)


def _leg(side: int) -> Limb:
    """It swings about the hull's origin, and its motor holds it in against the nearer limit."""
    joint = Joint(
        parent=0,
        parent_anchor=(0, 0),
        limb_anchor=(side * 20 * PIXEL, 18 * PIXEL),
        limits=(0.4, 0.9) if side < 0 else (-0.9, -0.4),
        top_speed=0.3,
        torque=40.0,
        reference_angle=side * 0.05,
    )
    return Limb(LEG, joint, is_foot=True)


def lander_model(gravity: float) -> Model:
    return Model(
        HULL,
        (_leg(-1), _leg(1)),
        gravity=gravity,
        friction=mixed_friction(0.1, 0.2),
        most_contacts=4,
        velocity_sweeps=60,  # with 40, a lander at rest often jitters too much to sleep
        has_soft_motors=True,
    )
