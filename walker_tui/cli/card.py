"""`export --card`."""

import logging
import shutil
import tempfile
from collections.abc import Callable
from contextlib import closing
from dataclasses import asdict
from pathlib import Path

import numpy as np

from walker_tui.cli.replay import record
from walker_tui.config.yaml_text import to_yaml
from walker_tui.engine.evaluation.device_scores import TEST_EPISODES
from walker_tui.engine.evaluation.episodes import cut_remark
from walker_tui.engine.evaluation.player import Player
from walker_tui.engine.evaluation.stock_players import StockPlayers
from walker_tui.engine.policy import Policy
from walker_tui.engine.saved_policy import saved_config
from walker_tui.envs.facts import EnvFacts
from walker_tui.errors import InputError, as_typed
from walker_tui.host.output import Stderr
from walker_tui.plugins import task_for
from walker_tui.runs.directory import CONFIG
from walker_tui.runs.files import to_json
from walker_tui.runs.opening import open_checkpoint
from walker_tui.viewers import model_card as card

log = logging.getLogger(__name__)

FIRST_SEED = 0  # of the episodes that `eval` plays, which are not those that chose the checkpoint


def check_folder(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} exists already: the card needs a new or empty folder")


def write_card(
    path: Path, policy: Policy, facts: EnvFacts, folder: Path, write_onnx: Callable[[Path], object]
) -> None:
    checkpoint = open_checkpoint(path)
    config = saved_config(checkpoint, path)
    with tempfile.TemporaryDirectory() as scratch:  # so that a failure leaves nothing behind
        draft = Path(scratch)
        if config.has_own_torso:
            log.warning("The card has no ONNX file, since the torso is your own")
        else:
            write_onnx(draft / card.ONNX)
        results = _results(policy, facts, checkpoint.progress["counts"].get("steps", 0))
        with closing(Player(policy.recipe, FIRST_SEED, drawn=True)) as player:
            can_draw = player.env.render_mode == "rgb_array"
        if can_draw:
            record(policy, facts, draft / card.VIDEO, range(FIRST_SEED, FIRST_SEED + 1))
        else:
            log.warning("The card has no video, since the env has no rgb_array render mode")
        (draft / card.CHECKPOINT).write_bytes(checkpoint.to_bytes())
        (draft / CONFIG).write_text(to_yaml(config.model_dump(mode="json")), "utf-8")
        (draft / card.RESULTS).write_text(to_json(asdict(results), indent=2), "utf-8")
        files = [file.name for file in draft.iterdir()]
        (draft / card.CARD).write_text(card.card_text(policy, config, results, files), "utf-8")
        folder.mkdir(parents=True, exist_ok=True)
        for file in draft.iterdir():
            shutil.copyfile(file, folder / file.name)
    upload = as_typed("hf", "upload", card.model_name(config), str(folder.absolute()), ".")
    score, episodes = results.text("±"), results.n_eval_episodes
    print(f"Wrote {folder}, with a score of {score} over {episodes} episodes.")
    print(
        "Nothing was uploaded. To do that, install huggingface_hub, run `hf auth login`, and then:"
    )
    print(upload)


def _results(policy: Policy, facts: EnvFacts, steps: int) -> card.Results:
    episodes = task_for(policy.env).test_episodes or TEST_EPISODES
    with closing(StockPlayers(Stderr())) as players:
        played = list(players.play(policy, facts, range(FIRST_SEED, FIRST_SEED + episodes)))
    if remark := cut_remark(played):
        log.warning("%s", remark)
    scores = [episode.score for episode in played]
    return card.Results(
        float(np.mean(scores)), float(np.std(scores)), len(scores), FIRST_SEED, steps, scores
    )
