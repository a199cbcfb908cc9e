"""Times OpenSpiel's own NFSP, with the settings of its example, for docs/performance.md.

pip install absl-py dm-tree
python scripts/against_open_spiel.py leduc_poker 300
"""

import sys
import time

import numpy as np
import torch
from open_spiel.python import rl_environment
from open_spiel.python.algorithms.exploitability import exploitability
from open_spiel.python.policy import TabularPolicy
from open_spiel.python.pytorch import nfsp

HIDDEN, RESERVOIR, ANTICIPATION = [128], 2_000_000, 0.1
EXAMPLE = {"replay_buffer_capacity": 200_000, "epsilon_start": 0.06, "epsilon_end": 0.001}


def average_policy(game, agents) -> TabularPolicy:
    table = TabularPolicy(game)
    for row, state in enumerate(table.states):
        player = state.current_player()
        seen = {
            "current_player": player,
            "info_state": {player: state.information_state_tensor()},
            "legal_actions": {player: state.legal_actions()},
        }
        with agents[player].temp_mode_as(nfsp.MODE.AVERAGE_POLICY):
            step = rl_environment.TimeStep(seen, None, None, None)
            output = agents[player].step(step, is_evaluation=True)
        table.action_probability_array[row] = np.asarray(output.probs)
    return table


def main(name: str, seconds: float) -> None:
    torch.set_num_threads(1)  # its batches are too small for more to help
    env = rl_environment.Environment(name)
    sizes = env.observation_spec()["info_state"][0], env.action_spec()["num_actions"]
    agents = [
        nfsp.NFSP(seat, *sizes, HIDDEN, RESERVOIR, ANTICIPATION, **EXAMPLE) for seat in (0, 1)
    ]
    started, moves = time.perf_counter(), 0
    while time.perf_counter() - started < seconds:
        step = env.reset()
        while not step.last():
            step = env.step([agents[step.observations["current_player"]].step(step).action])
            moves += 1
        for agent in agents:
            agent.step(step)
    score = exploitability(env.game, average_policy(env.game, agents))
    print(f"{name}: {moves / seconds:,.0f} moves a second, exploitability {score:.3f}")


if __name__ == "__main__":
    main(sys.argv[1], float(sys.argv[2]))
