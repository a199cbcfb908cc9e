"""A Connect Four policy's mistakes in Pascal Pons' test positions.

    python scripts/judge_connect_four.py CHECKPOINT FOLDER [SIMULATIONS]

FOLDER holds his six sets, Test_L1_R1 and so on. AlphaZero.jl's repository has them, under
games/connect-four/benchmark. A mistake turns a win into a draw or a loss, or a draw into a loss.
The judge is the solver `bitbully`, which you must install yourself: it is under the AGPL.
"""

import sys
from pathlib import Path

import numpy as np
from bitbully import BitBully, Board

import walker_tui

STAGES = {"L1": "beginning", "L2": "middle", "L3": "end"}
DIFFICULTIES = {"R1": "easy", "R2": "medium", "R3": "hard"}


def observation_after(columns: list[int]) -> np.ndarray:
    """As PettingZoo shows it to the player who is to move."""
    board = np.zeros((6, 7, 2), np.int8)
    for ply, column in enumerate(columns):
        board[5 - board[:, column].sum(), column, (len(columns) - ply) % 2] = 1
    return board


def mistakes(policy, file: Path, simulations: int, solver: BitBully) -> float:
    lines = [line.split() for line in file.read_text().splitlines()]
    games = [[int(digit) - 1 for digit in moves] for moves, _ in lines]
    chosen, _ = policy.predict(np.array([*map(observation_after, games)]), simulations=simulations)
    return np.mean(
        [
            int(best) >= 0 and np.sign(solver.score_move(Board(game), move)) < np.sign(int(best))
            for game, (_, best), move in zip(games, lines, chosen.tolist(), strict=True)
        ]
    )


def main(checkpoint: str, folder: str, simulations: str = "600") -> None:
    policy, solver = walker_tui.load_policy(checkpoint), BitBully()
    for file in sorted(Path(folder).glob("Test_L?_R?"), key=lambda file: file.name[::-1]):
        _, stage, difficulty = file.name.split("_")
        share = mistakes(policy, file, int(simulations), solver)
        print(f"{DIFFICULTIES[difficulty]}, {STAGES[stage]}: {share:.1%}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
