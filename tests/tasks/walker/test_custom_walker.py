import pickle

import gymnasium
import numpy as np
import pytest
from helpers import failures, opened

import walker_tui
from walker_tui.cl.envs import SteppedEnvs
from walker_tui.envs.device_env import device_env_for
from walker_tui.envs.recipe import EnvRecipe
from walker_tui.errors import InputError
from walker_tui.host.making import describe, make_env
from walker_tui.tasks.walker.checks import check_resets, check_steps, noisy_walk, record_walks
from walker_tui.tasks.walker.design import RANGES, Design
from walker_tui.tasks.walker.ids import CUSTOM_WALKER, HARDCORE, WALKER
from walker_tui.tasks.walker.obstacles import obstacles_in, read_boxes

# Strong enough to stay up, since a walker that lies still differs: see docs/physics.md.
ODD = {"gravity": -6, "wind": -4, "friction": 0.3, "torque": 1.3, "roughness": 2}
ODD |= {"thigh_length": 0.7, "shin_length": 1.4, "hull_density": 2}


def kernel_for(settings):
    return device_env_for(describe(EnvRecipe(CUSTOM_WALKER, settings)))


def trace(env, seed):
    controller = noisy_walk(env, np.random.default_rng(seed))
    seen, rows, ended = env.reset(seed=seed)[0], [], False
    while not ended and len(rows) < 300:
        seen, reward, ended, *_ = env.step(controller(seen))
        rows.append([*seen, reward])
    return rows


@pytest.mark.parametrize(
    ("stock", "settings"), [(WALKER, {}), (HARDCORE, {"stumps": 1, "stairs": 1, "pits": 1})]
)
def test_it_can_be_either_stock_env_step_for_step(stock, settings):
    ours, theirs = make_env(EnvRecipe(CUSTOM_WALKER, settings)), make_env(EnvRecipe(stock))
    for seed in range(4):
        assert trace(ours, seed) == trace(theirs, seed)


@pytest.mark.parametrize("name", RANGES)
def test_each_setting_changes_what_happens(name):
    changed = make_env(EnvRecipe(CUSTOM_WALKER, {name: RANGES[name].high}))
    stock = make_env(EnvRecipe(WALKER))
    assert any(trace(changed, seed) != trace(stock, seed) for seed in range(3))


def test_box2d_gets_the_masses_that_the_kernels_get():
    env, design = make_env(EnvRecipe(CUSTOM_WALKER, ODD)).unwrapped, Design(**ODD)
    env.reset(seed=0)
    parts = (design.hull, design.thigh, design.shin)
    for body, part in zip((env.hull, *env.legs[:2]), parts, strict=True):
        inertia = body.inertia - body.mass * body.localCenter.lengthSquared
        assert (body.mass, inertia) == pytest.approx(part[:2], rel=1e-5)


@pytest.mark.first_runtime_in_ci
def test_a_changed_walker_agrees_with_box2d(device):
    kind = kernel_for(ODD)
    assert failures(check_resets(device, kind)) == []
    assert failures(check_steps(device, kind, record_walks(kind, 3000))) == []


def test_a_changed_walker_needs_no_new_program():
    SteppedEnvs(opened(), kernel_for({}), 1, 0)
    programs = opened().usage().programs
    SteppedEnvs(opened(), kernel_for(ODD), 1, 0)
    assert opened().usage().programs == programs


@pytest.mark.slow
def test_both_sides_lay_out_the_same_mix_of_obstacles():
    settings, courses = {"stumps": 1, "pits": 0.25}, 300

    def counts(all_boxes):
        kinds = [each.kind for boxes in all_boxes for each in obstacles_in(boxes)]
        return [sum(name in kind for kind in kinds) for name in ("stump", "pit", "stairs")]

    def box2d_course(seed):
        env.reset(seed=seed)
        return read_boxes(env.unwrapped)

    env = make_env(EnvRecipe(CUSTOM_WALKER, settings))
    envs = SteppedEnvs(opened(), kernel_for(settings), courses, 1)
    envs.observe()
    ours = counts(boxes[boxes[:, 0] < 500] for boxes in envs.state()["boxes"])
    stumps, pits, stairs = theirs = counts(map(box2d_course, range(courses)))
    assert ours == pytest.approx(theirs, rel=0.15)
    assert (stumps / pits, stairs) == (pytest.approx(4, rel=0.2), 0)


@pytest.mark.parametrize("value", [-30, 0, float("nan"), "low", True, None])
def test_a_value_outside_its_range_is_refused_with_the_range(value):
    with pytest.raises(InputError, match=r"gravity is .*from -20 to -2"):
        walker_tui.train(env=CUSTOM_WALKER, env_kwargs={"gravity": value})
    with pytest.raises(InputError, match="from -20 to -2"):
        gymnasium.make(CUSTOM_WALKER, gravity=value)


def test_an_unknown_setting_is_refused_with_the_known_ones():
    with pytest.raises(InputError, match=r"no setting legs.*shin_length"):
        walker_tui.train(env=CUSTOM_WALKER, env_kwargs={"legs": 3})


def test_it_survives_pickling():
    env = make_env(EnvRecipe(CUSTOM_WALKER, ODD)).unwrapped
    assert pickle.loads(pickle.dumps(env)).design == Design(**ODD)
