import json
from types import SimpleNamespace

import numpy as np
import pytest
from helpers import last, on_device, press, read_rows, run_cli, same_tensors, screen_text, shown
from perfect_play import chances_of_losing
from test_screens import watching

import walker_tui
from walker_tui.app import Shell
from walker_tui.cl import device as device_module
from walker_tui.cli import main
from walker_tui.engine.self_play import OneSeat, play_matches
from walker_tui.envs.gymnasium_envs import GymnasiumEnvs
from walker_tui.envs.making import make_env
from walker_tui.model.games import CONNECT_FOUR, GAMES, TICTACTOE
from walker_tui.model.recipe import EnvRecipe
from walker_tui.runs.live import read_snapshot
from walker_tui.screens.game import GameScreen
from walker_tui.study import twin_check
from walker_tui.study.game_check import check_game

RANDOM, RECORDS = np.random.default_rng(0), {}
BRIEF = {"env": CONNECT_FOUR, "num_envs": 16, "update_interval": 256, "steps": 1024, "hidden": 16}
BRIEF |= {"mini_batch_size": 128, "self_play.pool_interval": 256, "self_play.pool_size": 3}


def searching(game, plies):
    def act(seen, _legal=None):
        moves = game.best_moves(*game.boards(seen), plies, RANDOM)
        return moves if seen.ndim == 2 else moves[0]

    return act


@pytest.mark.parametrize("name", GAMES)
def test_our_rules_are_pettingzoos(name):
    game = GAMES[name]
    with make_env(EnvRecipe(name, opponents=())) as env:
        for _ in range(100):
            (seen, info), ended = env.reset(), False
            while not ended:
                assert game.legal(seen)[0].tolist() == info["action_mask"].astype(bool).tolist()
                seen, reward, ended, _, info = env.step(searching(game, 0)(seen))
                own, other = game.boards(seen)
                assert np.array_equal(game.observations(own, other)[0], seen.ravel())
                assert game.has_line(other) == reward and ended == (
                    reward or game.is_full(own | other)
                )


def test_the_search_knows_known_positions():
    game, empty = GAMES[TICTACTOE], np.zeros(1, np.int64)
    assert game.merits(empty, empty, 9).tolist() == [[0] * 9]
    # Only the centre answers a corner.
    assert np.flatnonzero(game.merits(empty, empty + 1, 8)[0] == 0).tolist() == [4]
    # Two in the bottom row become an open three, which takes three plies to see.
    game, own, other = GAMES[CONNECT_FOUR], np.array([0b11 << 37]), np.array([0b11 << 30])
    assert [np.flatnonzero(game.merits(own, other, n)[0] > 0).tolist() for n in (2, 3)] == [
        [],
        [1, 4],
    ]
    assert np.flatnonzero(game.merits(other, own, 4)[0] == 0).tolist() == [1, 4]


def test_line_counts_of_a_known_position():
    """The mover has the bottom row's first three cells, and the other the two above its start."""
    game = GAMES[CONNECT_FOUR]
    (board,) = game.observations(np.array([0b111 << 35]), np.array([0b11 << 28]))
    seen, counts = np.split(game.inputs(board), [len(board)])
    own, other = counts.reshape(2, 3, 2, 7)  # by pieces, place and column
    assert np.array_equal(seen, board)
    assert own[2].tolist() == [[0, 0, 0, 1, 0, 0, 0], [0] * 7]
    assert own[1].tolist() == [[0, 0, 0, 1, 1, 0, 0], [0] * 7]
    assert other[1].tolist() == [[0, 0, 1, 0, 0, 0, 0], [0, 0, 0, 1, 0, 0, 0]]
    assert not other[2].any()


@pytest.mark.parametrize("name", GAMES)
def test_the_kernel_plays_as_pettingzoo_does(name, any_device, monkeypatch):
    monkeypatch.setattr("walker_tui.study.game_check.record_twin", recorded_once)
    findings = list(check_game(any_device, on_device(name)))
    assert all(finding.passed for finding in findings) and " 0 " not in findings[-1].name


def test_a_kernel_that_misses_a_diagonal_is_caught(device, monkeypatch):
    monkeypatch.setattr("walker_tui.study.game_check.record_twin", recorded_once)
    source = device_module.kernel_source
    monkeypatch.setattr(
        device_module, "kernel_source", lambda f: source(f).replace(" | rising;", ";")
    )
    assert not all(finding.passed for finding in check_game(device, on_device(CONNECT_FOUR)))


def recorded_once(kind, *arguments):
    if kind.twin not in RECORDS:
        RECORDS[kind.twin] = twin_check.record_twin(kind, *arguments)
    return RECORDS[kind.twin]


def test_a_trainer_gets_both_seats_and_its_own_results():
    game = GAMES[TICTACTOE]
    seat = OneSeat(GymnasiumEnvs(EnvRecipe(TICTACTOE, opponents=()), range(8), 1, None), game)
    for plies, results in {(0, 2): {-1, 0}, (2, 0): {0, 1}}.items():
        rewards, pieces = [], set()
        player, seat.opponent = (searching(game, each) for each in plies)
        for _ in range(40):
            after = seat.step(player(seat.observe()))
            rewards += after.reward[after.terminated].tolist()
            pieces |= set(after.observation[after.terminated].sum(axis=1).tolist())
            assert not after.reward[~after.terminated].any()
        assert pieces == {0, 1} and np.isin(rewards, [*results]).mean() > 0.9


def test_matches_have_their_known_results():
    game = GAMES[TICTACTOE]
    careless = SimpleNamespace(act=searching(game, 0))
    scores = np.array([each.score for each in play_matches(game, careless, 0, 4000, RANDOM)])
    # Between random players, the first wins 58.5% of the games and the second 28.8%.
    assert (scores.reshape(-1, 2) == 1).mean(axis=0) == pytest.approx([0.585, 0.288], abs=0.03)
    perfect = SimpleNamespace(act=searching(game, 9))
    assert {each.score for each in play_matches(game, perfect, 9, 2, RANDOM)} == {0}


@pytest.fixture(scope="module")
def learned(tmp_path_factory):
    directory = tmp_path_factory.mktemp("tictactoe")
    walker_tui.train(env=TICTACTOE, steps="500k", run_dir=directory)
    return directory


def test_self_play_learns_and_reports_fixed_opponents(learned):
    first, *_, final = read_rows(learned / "progress.csv")
    assert float(final["losses_search"]) < 0.2 < 0.4 < float(first["losses_search"])
    assert sum(float(final[f"{r}_random"]) for r in ("wins", "draws", "losses")) == pytest.approx(1)
    assert max(chances_of_losing(walker_tui.load_policy(learned))["random"]) < 0.1
    report = json.loads(run_cli("eval", learned, "--json", "--opponent=0").stdout)
    assert report["endings"]["won against random"] > 75 and report["mean"] > 0.7
    assert main(["eval", str(learned), "--opponent=10"]) == 2


@pytest.mark.usefixtures("short_stock_tests")
@pytest.mark.parametrize("algorithm", ["ppo", "rainbow"])
def test_either_algorithm_resumes_with_its_pool_and_exports(algorithm):
    settings = BRIEF | {"algorithm": algorithm, "env_backend": "opencl", "anneal_lr": False}
    settings |= {"rainbow": {"learning_starts": 256, "first_correction": 1, "epsilon_share": 1e-6}}
    assert walker_tui.train(settings, run_dir="whole")["validation"] == "passed"
    walker_tui.train(settings, steps=512, run_dir="part")
    walker_tui.train(resume="part", steps=1024)
    tensors = last("part").tensors
    assert same_tensors(last("whole").tensors, tensors)
    assert "pool.2.action_choices" in tensors and "pool.3.action_choices" not in tensors
    assert main(["export", "part", "--masked", "-o", "part.onnx"]) == 0  # it tests the graph


async def test_the_training_screen_shows_the_board_and_the_record(learned):
    app = watching(read_snapshot(learned), walker_tui.load_policy(learned))
    async with app.run_test() as pilot:
        for text in ("X against random", "vs search", "Record"):
            await shown(pilot, text)
        await pilot.press("right")
        await shown(pilot, "% losses")
        assert "Explore" not in screen_text(app)


async def test_the_user_plays_with_the_keyboard():
    leftmost = SimpleNamespace(recipe=EnvRecipe(TICTACTOE), act=lambda _, legal: legal.argmax())
    async with Shell(GameScreen(leftmost, "[b]run")).run_test() as pilot:
        await press(pilot, "enter")
        await shown(pilot, "It played 1. Your move, as X")
        await press(pilot, "1")
        await shown(pilot, "no room at 1")
        await press(pilot, "down", "enter", "6")
        await shown(pilot, "You won")
        await press(pilot, "n", "9", "8")
        await shown(pilot, "It played 3. You lost")
        assert "you won 1, drew 0, lost 1  [b]run" in screen_text(pilot.app)
