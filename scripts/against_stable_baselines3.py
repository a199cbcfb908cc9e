"""Trains SAC on Ant-v5 with the defaults of Stable-Baselines3, in that library or in this one.

    python scripts/against_stable_baselines3.py theirs 1 2 3
    python scripts/against_stable_baselines3.py ours 1 2 3

docs/stable-baselines3.md lists how ours still differs.

Each seed's last policy plays the same stock episodes, without exploring. Ours also compares the
speeds: it pauses regularly for a short turn of theirs, so that a busy spell slows both. Our
stock tests are not timed, since theirs plays none, but our start, checks and saves are.
"""

import argparse
import statistics
import tempfile
import time
from pathlib import Path

import gymnasium as gym
from stable_baselines3 import SAC

import walker_tui
from walker_tui.bench.figures import SETTLING_SECONDS

ENV, STEPS, EPISODES, FIRST_EPISODE_SEED = "Ant-v5", 100_000, 50, 10_000
STEPS_BETWEEN_TURNS, TURN_STEPS = 2000, 50


def theirs(seed: int, steps: int):
    return SAC("MlpPolicy", gym.make(ENV), seed=seed, device="cpu").learn(steps)


def ours(seed: int, steps: int):
    rival, turns = theirs(seed, 3 * TURN_STEPS), []  # past its `learning_starts`

    def take_turn(snapshot) -> None:
        if snapshot.steps > (len(turns) + 0.5) * STEPS_BETWEEN_TURNS:
            time.sleep(SETTLING_SECONDS)
            started = time.perf_counter()
            rival.learn(TURN_STEPS, reset_num_timesteps=False)
            turns.append(time.perf_counter() - started)

    with tempfile.TemporaryDirectory() as folder:
        run, started = Path(folder) / "run", time.perf_counter()
        summary = walker_tui.train(
            "sb3-sac", env=ENV, seed=seed, steps=steps, run_dir=run, callback=take_turn
        )
        untimed = sum(turns) + len(turns) * SETTLING_SECONDS + summary["test_seconds"]
        rate = steps / (time.perf_counter() - started - untimed)
        their_rate = TURN_STEPS / statistics.mean(turns)
        print(f"{rate:.0f} steps/s against {their_rate:.1f}: {rate / their_rate:.2f} times")
        return walker_tui.load_policy(run / "last.safetensors")


def episode_return(policy, env: gym.Env, seed: int) -> float:
    observation, _ = env.reset(seed=seed)
    total, is_over = 0.0, False
    while not is_over:
        action, _ = policy.predict(observation, deterministic=True)
        observation, reward, terminated, truncated, _ = env.step(action)
        total, is_over = total + float(reward), terminated or truncated
    return total


def main() -> None:
    trainers = {"ours": ours, "theirs": theirs}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("library", choices=trainers)
    parser.add_argument("seeds", type=int, nargs="+")
    parser.add_argument("--steps", type=int, default=STEPS)
    arguments = parser.parse_args()
    if arguments.steps < STEPS_BETWEEN_TURNS:
        parser.error(f"--steps should be at least {STEPS_BETWEEN_TURNS}")
    env = gym.make(ENV)
    for seed in arguments.seeds:
        policy = trainers[arguments.library](seed, arguments.steps)
        returns = [episode_return(policy, env, FIRST_EPISODE_SEED + i) for i in range(EPISODES)]
        error = statistics.stdev(returns) / EPISODES**0.5
        print(
            f"seed {seed}: {statistics.mean(returns):.0f} with a standard error of {error:.0f}",
            flush=True,
        )


if __name__ == "__main__":
    main()
