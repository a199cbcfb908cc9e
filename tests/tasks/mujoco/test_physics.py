"""The planar kernels against MuJoCo itself, and the models that they must refuse."""

from pathlib import Path

import pytest
from helpers import ROOT, failures, opened

from walker_tui.engine.validation.twin import check_resets
from walker_tui.envs.device_env import written_for
from walker_tui.envs.recipe import EnvRecipe
from walker_tui.host.making import describe
from walker_tui.tasks.mujoco.checks import check_steps, record_states

CREATURE = ROOT / "examples/creature.xml"
TUMBLING = {"terminate_when_unhealthy": False}
# It has all that the stock models lack: limbs that often meet, with and without friction, a slide
# inside the body, a welded part, a raised floor, and other shapes of softness.
ODDITY = """
<mujoco>
  <option timestep="0.005" integrator="implicitfast" impratio="2" gravity="0.5 0 -7"/>
  <default><joint axis="0 -1 0" armature="0.05" damping="0.5"/><geom size="0.05"/></default>
  <worldbody>
    <geom type="plane" size="9 9 1" pos="0 0 -0.2" solimp="0.5 0.9 0.02 0.3 3"/>
    <body pos="0 0 0.5" euler="0 20 0">
      <joint type="slide" axis="1 0 0"/><joint type="slide" axis="0 0 1"/><joint/>
      <geom type="capsule" fromto="-0.15 0 0 0.15 0 0"/>
      <body pos="0 0 0.2"><geom type="box" size="0.05 0.1 0.02" contype="0" conaffinity="0"/></body>
      <body pos="0.15 0 0">
        <joint name="a" ref="10" springref="30" stiffness="2"/>
        <geom type="capsule" fromto="0 0 -0.1 0 0 -0.4" condim="1" margin="0.01"/>
      </body>
      <body pos="-0.15 0 0">
        <joint name="b" range="-60 60" margin="0.05" solreflimit="-3000 -80"/>
        <geom type="capsule" fromto="0 0 -0.1 0 0 -0.3" condim="1"/>
        <body pos="0 0 -0.4">
          <joint name="c" type="slide" axis="0 0 1" range="-0.1 0.05"/>
          <geom friction="0.6" priority="1"/>
        </body>
      </body>
    </body>
  </worldbody>
  <actuator>
    <motor joint="a" gear="8" ctrlrange="-1 2" forcerange="-1 1"/>
    <motor joint="b" gear="8" ctrlrange="-1 1"/>
    <general joint="c" gainprm="20" ctrlrange="-1 1"/>
  </actuator>
</mujoco>
"""


def kind_of(env, xml=None, **kwargs):
    if xml:
        Path("body.xml").write_text(xml)
        kwargs["xml_file"] = "body.xml"
    return written_for(describe(EnvRecipe(f"{env}-v5", kwargs)))


def wrong_steps(device, kind, states=1500):
    return failures(check_steps(device, kind, record_states(kind, states)))


@pytest.mark.first_runtime_in_ci
def test_hopper_matches(any_device):
    hopper = kind_of("Hopper")
    assert wrong_steps(any_device, hopper) + failures(check_resets(any_device, hopper)) == []


@pytest.mark.slow
@pytest.mark.parametrize(
    ("env", "kwargs"),
    [
        ("Walker2d", {"healthy_z_range": [0.3, 2], "healthy_reward": 3, "ctrl_cost_weight": 0.5}),
        ("HalfCheetah", {"exclude_current_positions_from_observation": False, "frame_skip": 3}),
        pytest.param("InvertedPendulum", {}, marks=pytest.mark.exhaustive),
        ("InvertedDoublePendulum", {"healthy_reward": 2, "reset_noise_scale": 0.5}),
    ],
)
def test_the_others_match_with_their_arguments(env, kwargs):
    assert wrong_steps(opened(), kind_of(env, **kwargs)) == []


@pytest.mark.slow
def test_an_odd_body_matches():
    oddity = kind_of("Walker2d", ODDITY, **TUMBLING)
    assert {pair.friction for pair in oddity.model.limb_pairs} >= {0, 0.6}
    assert wrong_steps(opened(), oddity) == []


@pytest.mark.parametrize(
    "fault",
    [
        pytest.param(
            ("matrix[i][j] += vec_dot(jacobian[j], response)", ""), marks=pytest.mark.slow
        ),
        pytest.param(("2.0f * weight", "weight"), marks=pytest.mark.exhaustive),
        pytest.param(("ITERATIONS 12", "ITERATIONS 1"), marks=pytest.mark.exhaustive),
        pytest.param(
            ("acceleration[i] - loss[i]", "acceleration[i]"), marks=pytest.mark.exhaustive
        ),
    ],
    ids=["limbs", "pyramid", "solver", "damping"],
)
def test_a_fault_is_caught(plant_fault, fault):
    plant_fault(*fault)
    assert wrong_steps(opened(), kind_of("Walker2d", ODDITY, **TUMBLING))


@pytest.mark.parametrize(
    ("old", "new", "named"),
    [
        (
            'name="tail" range',
            'name="tail" axis="1 0 0" range',
            "leaves the plane of x and z ('tail')",
        ),
        ('name="tail" range="-40 60"', 'name="tail" type="ball"', "a ball joint ('tail')"),
        ('type="sphere" pos="0.52 0 0.14" size="0.1"', 'type="box" size=".1 .1 .1"', "'head'"),
        (
            "<worldbody>",
            '<worldbody><geom name="log" pos="3 0 0" size=".1 .1" conaffinity="1"/>',
            "'log'",
        ),
        ('friction="0.9"', 'condim="4"', "friction against turning"),
        ('timestep="0.01"', 'viscosity="1"', "a fluid"),
        ('damping="2"', 'frictionloss="1"', "frictionloss"),
        ('<motor joint="back" gear="70"/>', '<position joint="back"/>', "a plain motor"),
        ('<joint name="tilt" class="root"/>', "<joint/>" * 4, "16 joints"),
    ],
)
def test_a_refusal_names_what_the_model_uses(old, new, named):
    assert old in (xml := CREATURE.read_text())
    assert named in kind_of("Walker2d", xml.replace(old, new)).refusal


@pytest.mark.slow
def test_the_example_matches():
    assert wrong_steps(opened(), kind_of("Walker2d", CREATURE.read_text())) == []


def test_an_older_mujoco_is_named(monkeypatch):
    monkeypatch.setattr("mujoco.mj_version", lambda: 330)
    assert "needs 4.2 or later" in kind_of("Hopper").refusal


def test_a_motor_without_a_range_gets_a_note():
    xml = CREATURE.read_text().replace('gear="70"', 'ctrlrange="0 0"')
    assert "The actions [0] cannot vary" in kind_of("Walker2d", xml).facts.notes[0]
