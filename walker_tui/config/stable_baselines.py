"""Settings of Stable-Baselines3 and its Zoo that need more than other_names.py's renaming."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any, get_args

import numpy as np

from walker_tui.config.other_names import OtherName
from walker_tui.config.preset_files import preset
from walker_tui.config.python_text import read_python
from walker_tui.config.wrappers import as_entries
from walker_tui.config.yaml_text import TRUTHS, WRAPPER_KEYS, Setting, Settings
from walker_tui.networks.description import Activation
from walker_tui.plugins import DEFAULT_ALGORITHM, all_algorithms

SCHEDULES = {
    "learning_rate": "lr_schedule",
    "clip_range": "clip_schedule",
    "clip_range_vf": "value_clip_schedule",
}
SCHEDULE_POINTS = 101
NORMALISED_REWARD_CLIP = 10  # VecNormalize's
NORMALISERS = {
    "normalize.norm_obs": "normalise_observations",
    "normalize.norm_reward": "reward.normalise",
}
ADAMW_DECAY = 0.01  # torch's default
STACK = "FrameStackObservation"
POLICIES: dict[str, dict[str, Any]] = {
    "MlpPolicy": {"torso": "dense"},
    "MultiInputPolicy": {"torso": "dense"},
    # Its pictures are divided by 255, where ours are normalised.
    "CnnPolicy": {
        "torso": "conv",
        "hidden": [512],
        "activation": "relu",
        "normalise_observations": True,
    },
}
ACTIVATIONS = {name.replace("_", ""): name for name in get_args(Activation)}
OPTIMISERS = {name: name for name in ("adam", "adamw", "sgd", "muon")}
NESTED = ("policy_kwargs", "normalize")  # as a mapping, or as the text of one

EVALUATION = (
    *("eval_episodes", "n_eval_episodes", "num_eval_episodes", "eval_freq", "eval_frequency"),
    *("eval_interval", "eval_env", "n_eval_envs", "eval_env_kwargs"),
)
# CleanRL's are among them. Each has what takes its place, if anything does.
NO_COUNTERPART = {
    **dict.fromkeys(
        EVALUATION, "a run schedules its own tests, and `walker-tui eval --episodes N` plays more"
    ),
    **dict.fromkeys(["use_sde", "sde_sample_freq"], "the noise is drawn anew at every step"),
    **dict.fromkeys(["use_rms_prop", "rms_prop_eps"], "see optimiser"),
    "normalize_kwargs": "see normalize",
    "clip_vloss": "see value_clip",
    "vec_env_wrapper": "see wrappers",
    "callback": "walker_tui.train takes a function of its own",
    "monitor_kwargs": "all numbers in an episode's last info are logged",
    "cuda": "see device",
    "capture_video": "`walker-tui replay --video FILE` records one",
    "tensorboard_log": "every run directory has TensorBoard's logs",
    "exp_name": "--run-dir names a run",
    "upload_model": "see `walker-tui export --card`",
    **dict.fromkeys(
        [
            *("exploration_initial_eps", "start_e", "prioritized_replay_eps", "num_iterations"),
            *("rollout_buffer_class", "rollout_buffer_kwargs", "optimize_memory_usage"),
            *("replay_buffer_class", "replay_buffer_kwargs", "stats_window_size", "verbose"),
            *("log_interval", "torch_deterministic", "track", "wandb_project_name", "tb_log_name"),
            *("wandb_entity", "save_model", "hf_entity", "reset_num_timesteps", *NESTED),
        ],
        "",
    ),
}


class Unpacked:
    """The same settings, each under a key of ours or another name for one."""

    def __init__(self, given: Settings, other_names: Mapping[str, OtherName]) -> None:
        self.remarks: list[tuple[str, bool]] = []  # each with whether it is a warning
        self.settings: Settings = {}
        self._implied: Settings = {}
        self._defaults: Settings = {}
        self._given = {k: v for key, each in given.items() for k, v in _opened(key, each)}
        self._given = _normalize_defaults(self._given) | self._given
        for key, setting in self._given.items():
            if not self._read(key, setting):
                if key.partition(".")[0] in NO_COUNTERPART and key not in other_names:
                    self._leave_out(key, setting, NO_COUNTERPART[key.partition(".")[0]])
                else:
                    self.settings[key] = setting
        self._stack_frames()
        for key, setting in self._implied.items():
            rivals = [
                name
                for name in self.settings
                if key in (name, name in other_names and other_names[name].key)
            ]
            if all(self.settings[name].precedence < setting.precedence for name in rivals):
                self.settings[key] = setting
        self.settings = self._defaults | self.settings

    def _read(self, key: str, setting: Setting) -> bool:
        """False if there is nothing special about it."""
        value, name = setting.value, key.removeprefix("policy_kwargs.")
        if key in SCHEDULES and (callable(value) or str(value).startswith("lin_")):
            self._read_schedule(key, setting)
        elif key == "policy":
            self._read_policy(setting)
        elif key == "device" and "policy" in self._given and value in ("auto", "cpu", "cuda"):
            self._leave_out(f"device {value}", setting, "the fastest OpenCL device is used")
        elif name == "activation_fn":
            self._read_class(key, setting, "activation", ACTIVATIONS)
        elif name == "optimizer_class":
            self._read_class(key, setting, "optimiser", OPTIMISERS)
            if _class_name(value) == "AdamW":
                self._implied["weight_decay"] = replace(setting, value=ADAMW_DECAY)
        elif key == "train_freq" and isinstance(value, list | tuple) and [*value[1:]] == ["step"]:
            self.settings[key] = replace(setting, value=value[0])
        elif name == "net_arch.pi":
            self._imply(key, setting, {"hidden": value})
        elif name in ("net_arch.vf", "net_arch.qf"):
            actor = self._given.get(key.rpartition(".")[0] + ".pi")
            if actor is None or actor.value != value:
                self._leave_out(key, setting, "the critic has the actor's shape")
        elif key in NORMALISERS:
            self._imply(key, setting, {NORMALISERS[key]: value})
        elif key == "normalize.clip_reward":
            self._imply(key, setting, {"reward.clip": value})
        elif value is None and (name == "net_arch" or (key == "seed" and "policy" in self._given)):
            pass  # which asks for the default
        elif key != "frame_stack":
            return False
        return True

    def _imply(self, key: str, setting: Setting, values: dict[str, Any]) -> None:
        self._implied |= {ours: replace(setting, value=value) for ours, value in values.items()}
        self.remarks.append((f"{setting.origin}: {key} is read as {' and '.join(values)}", False))

    def _leave_out(self, key: str, setting: Setting, instead: str) -> None:
        if setting.value is not None:
            text = f"{setting.origin}: {key} has no counterpart here, and is left out"
            self.remarks.append((f"{text}: {instead}" if instead else text, True))

    def _read_schedule(self, key: str, setting: Setting) -> None:
        """A function takes the share of the budget that remains."""
        if callable(setting.value):
            shares = np.linspace(1, 0, SCHEDULE_POINTS).tolist()
            try:
                values = np.array([float(setting.value(left)) for left in shares])
            except (TypeError, ValueError, ArithmeticError) as error:
                raise setting.refusal(key, f"should turn a share into a number: {error}") from error
            peak = float(values.max())
            factors = (values / (peak or 1)).round(9).tolist()
            self.settings[key] = replace(setting, value=peak)
        else:
            self.settings[key] = replace(setting, value=setting.value.removeprefix("lin_"))
            factors = [1, 0]
        self._imply(f"the schedule of {key}", setting, {SCHEDULES[key]: factors})

    def _read_policy(self, setting: Setting) -> None:
        named = self._given.get("algorithm")
        algorithm = all_algorithms().get(str(named.value) if named else DEFAULT_ALGORITHM)
        if name := algorithm and algorithm.stable_baselines_preset:
            self._defaults = preset(name)
            note = f"policy is set, so other keys have Stable-Baselines3's defaults (preset {name})"
            self.remarks.append((f"{setting.origin}: {note}", False))
        if own := POLICIES.get(policy := _class_name(setting.value)):
            defaults = {key: replace(setting, value=v, is_inherited=True) for key, v in own.items()}
            self._defaults = self._defaults | defaults
        else:
            self._leave_out(f"policy {policy}", setting, "see hidden and torso")

    def _read_class(self, key: str, setting: Setting, ours: str, known: Mapping[str, str]) -> None:
        if (name := _class_name(setting.value)).lower() in known:
            self._imply(key, setting, {ours: known[name.lower()]})
        else:
            self._leave_out(f"{key} {name}", setting, f"{ours} may be {', '.join(known.values())}")

    def _stack_frames(self) -> None:
        """Outside the other wrappers, as the Zoo does."""
        frames = self._given.get("frame_stack")
        if frames is None or frames.value is None:
            return
        if not str(frames.value).isdecimal():
            raise frames.refusal("frame_stack", "should be a whole number")
        keys = [key for key in WRAPPER_KEYS if key in self.settings]
        key = max(keys, key=lambda key: self.settings[key].precedence, default="wrappers")
        others = self.settings[key] if keys else replace(frames, value=None)
        entries = as_entries(others.value)
        if entries and isinstance(entries[-1], Mapping) and STACK in entries[-1]:
            entries.pop()  # as when a run is resumed with the file that began it
        stack = {STACK: {"stack_size": int(frames.value)}}
        self.settings[key] = replace(others, value=[*entries, stack], is_inherited=False)
        self.remarks.append((f"{frames.origin}: frame_stack is read as one of the wrappers", False))


def _normalize_defaults(given: Settings) -> Settings:
    """VecNormalize does whatever it is not told to leave."""
    own = {key: setting for key, setting in given.items() if key.startswith("normalize.")}
    if not own:
        return {}
    setting, values = next(iter(own.values())), {"norm_obs": True, "norm_reward": True}
    rewards = (
        given[key]
        for key in ("normalize.norm_reward", "norm_reward", "reward.normalise")
        if key in given
    )
    decisive = max(rewards, key=lambda each: each.precedence, default=None)
    clip = {"clip_reward": NORMALISED_REWARD_CLIP}
    has_clip = decisive is None or decisive.is_inherited or TRUTHS.get(str(decisive.value).lower())
    return {
        f"normalize.{k}": replace(setting, value=v)
        for k, v in (values | clip if has_clip else values).items()
    }


def _class_name(value: Any) -> str:
    return str(getattr(value, "__name__", value)).rpartition(".")[2]


def _opened(key: str, setting: Setting) -> Iterator[tuple[str, Setting]]:
    """With a dotted key for each entry of a mapping."""
    value = setting.value
    if key == "normalize" and str(value).lower() in TRUTHS:
        is_on = TRUTHS[str(value).lower()]
        value = {"norm_obs": is_on, "norm_reward": is_on}
    elif key in NESTED and isinstance(value, str):
        try:
            value = read_python(value)
        except ValueError as error:
            raise setting.refusal(key, str(error)) from error
    elif key.endswith("net_arch") and isinstance(value, list) and dict in map(type, value):
        if len(value) > 1:
            raise setting.refusal(key, "the actor and the critic can share no layers here")
        (value,) = value  # as versions before 1.8 wrote it
    is_theirs = key.partition(".")[0] in (*NESTED, "net_arch")
    if not (is_theirs and isinstance(value, Mapping)):
        yield key, setting
        return
    for name, inner in value.items():
        yield from _opened(f"{key}.{name}", replace(setting, value=inner))
