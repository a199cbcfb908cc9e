"""A policy's model card, in the layout of the Hugging Face Hub."""

import re
from collections.abc import Collection
from dataclasses import dataclass

import yaml

from walker_tui.config.schema import Config
from walker_tui.engine.policy import Policy
from walker_tui.envs.recipe import registered_name
from walker_tui.errors import UNIMPORTABLE
from walker_tui.plugins import env_title, task_for
from walker_tui.report.formats import readable
from walker_tui.runs.directory import CONFIG

CARD, CHECKPOINT, ONNX, RESULTS = "README.md", "policy.safetensors", "policy.onnx", "results.json"
VIDEO = "replay.mp4"  # the Hub shows a file of this name beside the card
FILES = {
    CHECKPOINT: "The checkpoint. Opening it runs no code.",
    ONNX: "The policy as ONNX, from the input `obs` to the env's action",
    CONFIG: "Every setting of the run",
    RESULTS: "Each episode's score",
    VIDEO: "The first of those episodes",
}
TASK = "reinforcement-learning"


@dataclass(frozen=True)
class Results:
    mean_reward: float
    std_reward: float
    n_eval_episodes: int
    first_seed: int
    training_steps: int
    scores: list[float]
    is_deterministic: bool = True

    def text(self, separator: str) -> str:
        return f"{self.mean_reward:.2f} {separator} {self.std_reward:.2f}"


def model_name(config: Config) -> str:
    """It suits a repository."""
    return re.sub(r"[^A-Za-z0-9]+", "-", f"{config.algorithm}-{registered_name(config.env)}").strip(
        "-"
    )


def _as_text(words: str) -> str:
    return re.sub(r"([\\`*_{}\[\]<>&|#~$])", r"\\\1", readable(words))


def _metadata(policy: Policy, config: Config, results: Results) -> dict[str, object]:
    env = readable(policy.recipe.name)
    result = {
        "task": {"type": TASK, "name": TASK},
        "dataset": {
            "type": env,
            "name": readable(env_title(policy.recipe).replace(policy.env, env)),
        },
        "metrics": [
            {
                "type": "mean_reward",
                "name": "mean_reward",
                "value": results.text("+/-"),
                "verified": False,
            }
        ],
    }
    return {
        "library_name": "walker-tui",
        "pipeline_tag": TASK,
        "tags": [env, config.algorithm, "deep-reinforcement-learning", TASK],
        "model-index": [{"name": model_name(config), "results": [result]}],
    }


def _loading_arguments(policy: Policy, config: Config) -> str:
    """What a reader has to name, because it is someone's code."""
    names = [call.name for call in policy.recipe.wrappers if not call.gymnasium_name]
    names += [config.torso] if config.has_own_torso else []
    arguments = f", env={policy.env!r}" if ":" in policy.env else ""
    arguments += f", trust={names!r}" if names else ""
    return arguments.replace(f"{UNIMPORTABLE}:", "FILE.py:")


def _score_remark(policy: Policy) -> str:
    if exact := task_for(policy.env).exact_score(policy.recipe):
        return (
            f" Drawn by their probabilities, they have an {exact.name} of {exact.of(policy):.3g}."
        )
    if policy.lineup and policy.lineup.roster.are_rivals:
        return " A score is how much more one policy's agents earn than the env's script for them."
    return ""


def _acting_line(policy: Policy) -> str:
    if policy.architecture.memory_width:
        advice = "pass `state` back in at each later step, also to the ONNX file"
        return f"action, state = policy.predict(observation, state=None)  # {advice}"
    given = "game=env" if task_for(policy.env).has_opponent else "observation"
    return f"action, _ = policy.predict({given})"


def card_text(policy: Policy, config: Config, results: Results, files: Collection[str]) -> str:
    metadata = yaml.safe_dump(
        _metadata(policy, config, results), sort_keys=False, allow_unicode=True
    )
    env = _as_text(env_title(policy.recipe))
    changed = (
        f" Its arguments are {_as_text(repr(policy.recipe.kwargs))}."
        if policy.recipe.kwargs
        else ""
    )
    of_each = {f"policy.{name}.onnx": FILES[ONNX] for name in policy.policy_names}
    known = (FILES | of_each).items()
    rows = "\n".join(f"| `{name}` | {text} |" for name, text in known if name in files)
    return f"""\
---
{metadata}---

# {config.algorithm.upper()} on {env}

This policy scores **{results.text("±")}**. That is the mean and the standard deviation of
{results.n_eval_episodes} episodes of {env}, from seed {results.first_seed}.{changed}
Its actions are deterministic.{_score_remark(policy)}
It was trained with walker-tui for {results.training_steps:,} steps, from seed {config.seed}.

```python
import walker_tui

policy = walker_tui.load_policy("{CHECKPOINT}"{_loading_arguments(policy, config)})
env = policy.make_env()
observation, info = env.reset(seed={results.first_seed})
{_acting_line(policy)}
```

| File | Holds |
|---|---|
{rows}
"""
