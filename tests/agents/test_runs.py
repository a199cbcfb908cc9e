import json
from pathlib import Path

import numpy as np
import onnxruntime
import pettingzoo
import pytest
from helpers import BRIEF, last, read_rows, same_tensors, screen_text, shown
from parallel_envs import ERRANDS, EXAMPLE, GRID, errands_class

import walker_tui
from walker_tui.app import Shell
from walker_tui.arrays import group
from walker_tui.cli import main
from walker_tui.errors import InputError
from walker_tui.report import charts
from walker_tui.runs.live import read_snapshot
from walker_tui.screens.replay import ReplayScreen

pytestmark = pytest.mark.slow

SMALL_TAG = {"env": GRID, "env_kwargs": {"side": 8, "max_cycles": 12}, "hidden": [32, 32]}


@pytest.fixture(scope="session")
def tag_run(shared_run):
    return shared_run(
        "tag", SMALL_TAG | {"steps": 2_000_000, "num_envs": 256, "update_interval": 4096}
    )


@pytest.mark.parametrize("physics", ["gymnasium", "opencl"])
def test_both_kinds_of_agent_learn(physics):
    settings = {"steps": 60_000, "num_envs": 16, "update_interval": 512, "mini_batch_size": 128}
    summary = walker_tui.train(settings, env=ERRANDS, env_backend=physics, lr=2e-3, run_dir="run")
    assert (summary["env_backend"], summary["validation"]) == (physics, "passed")
    assert summary["best_score"] > 5.5  # of 6, where random play has about 0
    rows = read_rows("run/progress.csv")
    for name in ("picker", "aimer"):
        assert (
            float(rows[0][f"policy/{name}/return"]) < 3 < float(rows[-1][f"policy/{name}/return"])
        )

    policy = walker_tui.load_policy("run", env=ERRANDS)
    assert [policy.predict(number, agent="picker_1")[0] for number in range(3)] == [0, 1, 2]
    env = policy.make_env()
    actions, _ = policy.predict(env.reset(seed=3)[0])
    assert isinstance(env, pettingzoo.ParallelEnv) and min(env.step(actions)[1].values()) > 0.5
    with pytest.raises(InputError, match="picker, aimer: name one as `agent`"):
        policy.predict(0)


@pytest.mark.usefixtures("short_stock_tests")
def test_a_policy_is_loaded_and_frozen_while_the_other_learns(tag_run):
    def weights(checkpoint, name):
        return group(f"policies.{name}.weights", checkpoint.tensors)

    source = Path("source.safetensors")
    source.write_bytes((tag_run / "last.safetensors").read_bytes())
    agents = {"start_from": {"runner": source, "chief": source}, "frozen": ["runner"]}
    agents["policies"] = {"tagger_0": "chief"}
    walker_tui.train(**SMALL_TAG | BRIEF, agents=agents, lr=1e-4, run_dir="run")
    source.unlink()  # a resumed run does not look for it
    walker_tui.train(resume="run", steps=2000)
    with pytest.raises(InputError, match=r"agents\.start_from cannot change"):
        walker_tui.train(resume="run", agents={"start_from": {"runner": tag_run}})
    ours, theirs = last("run"), last(tag_run)
    assert same_tensors(weights(ours, "runner"), weights(theirs, "runner"))
    moved = {
        name: np.abs(
            weights(ours, name)["actor.0.weight"] - weights(theirs, "tagger")["actor.0.weight"]
        ).max()
        for name in ("chief", "tagger")
    }
    assert 0 < moved["chief"] < 0.02 < moved["tagger"]


@pytest.mark.usefixtures("short_stock_tests")
def test_after_a_fault_in_the_kernels_the_policies_go_on_in_torch(plant_fault):
    plant_fault("samples->log_prob = sample_action", "samples->log_prob = 0.5f + sample_action")
    summary = walker_tui.train(SMALL_TAG, num_envs=8, update_interval=64, steps=1000, device="0")
    assert (summary["state"], summary["backend"]) == ("finished", "torch")
    assert "log-probability" in summary["warnings"][0]


def test_a_start_whose_spaces_differ_is_refused(tag_run):
    settings = SMALL_TAG | BRIEF | {"env_kwargs": {"taggers": 2}}
    with pytest.raises(InputError, match=r"cannot start from .* 10 observations .* has 6"):
        walker_tui.train(**settings, start_from=tag_run)


@pytest.mark.usefixtures("short_stock_tests")
def test_a_file_and_an_instance_train_in_workers():
    settings = BRIEF | {"vector": "async", "env_backend": "gymnasium"}
    for name, env in {"file": EXAMPLE, "instance": errands_class()()}.items():
        assert walker_tui.train(**settings, env=env, run_dir=name)["steps"] >= BRIEF["steps"]


def test_rivals_are_scored_against_scripts(tag_run, capsys):
    def evaluated(*flags):
        assert main(["eval", str(tag_run), "--episodes=20", "--json", *flags]) == 0
        return json.loads(capsys.readouterr().out)

    both, alone = evaluated(), evaluated("--policy=tagger_2")
    assert (both["policies"].keys(), alone["policies"].keys()) == ({"tagger", "runner"}, {"tagger"})
    own = alone["policies"]["tagger"]
    assert alone["mean"] == pytest.approx(4 * (own["return"] - own["script_return"]))
    rows, snapshot = read_rows(tag_run / "progress.csv"), read_snapshot(tag_run)
    assert float(rows[0]["policy/tagger/lead"]) < -15 and own["lead"] > -15
    tabs = [spec.tab for spec in charts.policy_charts(snapshot.metrics)]
    assert tabs == ["Policy tagger"] * 2 + ["Policy runner"] * 2


def test_each_policy_is_exported_and_filmed(tag_run):
    assert main(["export", str(tag_run), "-o", "tag.onnx"]) == 0
    policy = walker_tui.load_policy(tag_run)
    seen = np.random.default_rng(0).uniform(-1, 1, (50, 10)).astype(np.float32)
    for name in ("tagger", "runner"):
        (actions,) = onnxruntime.InferenceSession(f"tag.{name}.onnx").run(None, {"obs": seen})
        assert np.array_equal(actions, policy.predict(seen, agent=name)[0])
    assert main(["replay", str(tag_run), "--policy=runner", "--video=runner.mp4"]) == 0
    assert Path("runner.mp4").stat().st_size > 1000


async def test_the_replay_draws_the_agents_and_says_who_follows_a_script(tag_run):
    policy = walker_tui.load_policy(tag_run).scoring("runner")
    async with Shell(ReplayScreen(policy, "run", 0, None)).run_test() as pilot:
        await shown(pilot, "tagger (script)")
        await shown(pilot, "of 1 tagged")
        assert any("⠁" <= letter <= "⣿" for letter in screen_text(pilot.app))
