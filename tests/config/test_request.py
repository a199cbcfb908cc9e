from pathlib import Path

import pytest
from helpers import ROOT

from walker_tui.algorithms.ppo.config import PPOConfig
from walker_tui.config.keys import all_keys, full_config_class
from walker_tui.config.request import Request, checked, from_assignments, make_request
from walker_tui.config.yaml_text import parse_settings
from walker_tui.errors import InputError

DEFAULTS = full_config_class()()


def from_file(content, *assignments):
    Path("my.yaml").write_bytes(content if isinstance(content, bytes) else content.encode())
    return make_request("my.yaml", from_assignments(assignments)).config()


def test_the_example_file_gives_every_key_its_default():
    settings = parse_settings((ROOT / "config.yaml").read_bytes(), "config.yaml")
    assert sorted([*settings, "env_kwargs"]) == sorted(all_keys())
    assert checked(settings) == DEFAULTS


@pytest.mark.parametrize(
    ("line", "key", "value"),
    [
        ("lr: 3e-4", "lr", 3e-4),
        ('lr: "0.001"', "lr", 1e-3),
        ("steps: 1e6", "steps", 10**6),
        ("steps: 1.0e6", "steps", 10**6),
        ("steps: 2.5M", "steps", 2_500_000),
        ("steps: 1_000_000", "steps", 10**6),
        ("seed: 010", "seed", 10),
        ("anneal_lr: no", "anneal_lr", False),
        ("hidden: 32", "hidden", (32, 32)),
        ("hidden: [8, 16, 8]", "hidden", (8, 16, 8)),
        ("compute_chain: opencl, aten,cpu", "compute_chain", ("opencl", "torch")),
        ("device: 1", "device", "1"),
    ],
)
def test_values_mean_what_people_mean(line, key, value):
    assert getattr(from_file(line), key) == value


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("num_envs: 1.5", ["line 1", "num_envs", "1.5", "integer"]),
        ("seed: 1\ngamma: 9.9", ["line 2", "gamma", "9.9", "less than or equal to 1"]),
        ("lr: .nan", ["lr", ".nan", "number"]),
        ("lr: inf", ["lr", "finite"]),
        ("lr: 0,0003", ["lr", "0,0003", "number"]),
        ("hidden: [8, 0]", ["hidden", "greater than or equal to 1"]),
        ("learning_rat: 1", ["learning_rat", "nearest is learning_rate"]),
        ("gama: 0.9", ["gama", "nearest is gamma"]),
        ("reward: 3", ["section", "reward.scale"]),
        ("lr: 1\nseed: 2\nlr: 2", ["lr", "lines 1 and 3"]),
        ("lr: [1", ["not valid YAML"]),
        ("- lr", ["key: value"]),
        ("env: os:system", ["import code", "--env os:system"]),
        ("env_kwargs: 3", ["section"]),
        ("env_kwargs: {render_mode: human}", ["render_mode", "--render"]),
        ("env: CartPole-v1\nlaser_activate_after: 5", ["line 2", "only walkers"]),
        ("dashboard: {stats_path: notes.txt}", ["stats_path", "json"]),
        ("a: &a [*a]", ["at most"]),
        ("a: " + "[" * 50 + "]" * 50, ["levels deep"]),
        ("seed: 1\nenv:\u00a0CartPole-v1\nlr: 1", ["line 2", "no-break space"]),
        ("reward:\n\u00a0\u00a0scale: 1", ["line 2", "no-break space"]),
        ("seed: 1\n\u200blr: 1", ["line 2", "zero width space"]),
        ("seed: 1\nlr:0.1\ngamma: 0.9", ["line 2", "colon and then a space"]),
        ("lr = 0.1\n\ngamma: 0.9", ["line 1", "colon and then a space"]),
        ("env: 'CartPole-v1\nlr: 1\n", ["from line 1"]),
        ("seed: 1\nlr: \x07", ["line 2", "U+0007"]),
        ("<<: 3", ["line 1", "takes a mapping"]),
        ("unused: &a {lr: 1}", ["unknown key 'unused.lr'"]),
        ("lr: 1e38", ["lr", "equal to 1e+30"]),
        ("vf_coef: 1e300", ["vf_coef", "float32"]),
        ("max_grad_norm: 1e-300", ["max_grad_norm", "float32"]),
        ("reward: {last_fall: -1e39}", ["reward.last_fall", "float32"]),
        ("env_kwargs: {f: !!python/name:os.getcwd ''}", ["line 1", "cannot hold"]),
        ("env_kwargs: {a: {numpy/array: [O, [1], AAAAAAAAAAA=]}}", ["no numpy/array"]),
        ("env_kwargs: {a: 1}\nenv_kwargs.a.b: 2", ["line 2", "int, not a dict"]),
        (b"# caf\xe9\nlr: 1", ["UTF-8"]),
    ],
)
def test_a_bad_file_gets_one_line_with_its_cause(text, words):
    with pytest.raises(InputError) as refusal:
        from_file(text)
    message = str(refusal.value)
    assert message.startswith("my.yaml") and "\n" not in message
    assert [word for word in words if word not in message] == []


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_as_an_editor_saves_it(encoding):
    text = "# café\r\nlr: 0.01  # high\r\n\r\nreward:\r\n  scale: 2\r\n"
    config = from_file(text.encode(encoding))
    assert (config.lr, config.reward.scale) == (0.01, 2)
    assert config.reward.last_fall == DEFAULTS.reward.last_fall


@pytest.mark.parametrize("text", ["", "# nothing\n", "reward:\n"])
def test_an_empty_file_or_section_changes_nothing(text):
    assert from_file(text) == Request({}).config()


def test_merged_keys_give_way_to_a_mappings_own():
    config = from_file(
        """
        usual: &usual {gamma: 0.9, lr: !!float 4e-4, seed: 7}
        <<: [{gamma: 0.8}, *usual]
        seed: 3
        reward: {<<: &shaping {scale: 2}, step_coef: 1}
        env_kwargs: {<<: *shaping, inner: {<<: *shaping, size: 1}}
        """
    )
    assert (config.gamma, config.lr, config.seed, config.reward.scale) == (0.8, 4e-4, 3, 2)
    assert config.env_kwargs == {"scale": 2, "inner": {"scale": 2, "size": 1}}


def test_a_no_break_space_may_stand_in_a_comment_or_in_text():
    config = from_file("env_kwargs: {a: b\u00a0c, d: '\u00a0'}  #\u00a0why\u00a0?")
    assert config.env_kwargs == {"a": "b\u00a0c", "d": "\u00a0"}


def test_a_missing_file_is_refused():
    with pytest.raises(InputError, match=r"gone\.yaml: no such file or preset"):
        make_request("gone.yaml", {})


def test_the_local_file_is_read_but_not_for_another_env():
    Path("config.yaml").write_text("gamma: 0.5")
    request = make_request(None, {})
    assert (request.source, request.config().gamma) == ("./config.yaml", 0.5)
    other = make_request(None, from_assignments(["env=CliffWalking-v1"]))
    assert (other.source, other.config().gamma) == (None, DEFAULTS.gamma)


def test_env_kwargs_are_what_they_look_like_unless_quoted():
    text = "env_kwargs: {a: true, b: -3, c: 3e-4, d: 8x8, e: '7', f: [1, ~], g: {h.i: no}}"
    expected = {"a": True, "b": -3, "c": 3e-4, "d": "8x8", "e": "7", "f": [1, None]}
    kwargs = from_file(text, "env_kwargs.j=0.5").env_kwargs
    assert repr(kwargs) == repr(expected | {"g": {"h.i": False}, "j": 0.5})


def test_muon_is_taken_by_itself_only_where_it_is_cheap():
    assert PPOConfig().uses_muon and PPOConfig(hidden=512, optimiser="muon").uses_muon
    assert not PPOConfig(hidden=512).uses_muon and not PPOConfig(optimiser="adam").uses_muon


def test_minutes_alone_replace_the_step_budget():
    assert from_file("", "minutes=2").steps is None
    assert from_file("", "minutes=2", "steps=5").steps == 5
