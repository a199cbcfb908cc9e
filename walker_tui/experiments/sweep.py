"""The search: Optuna proposes, a runner trains, and the best is tried again on fresh seeds."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from statistics import mean
from threading import Lock
from typing import Any, NamedTuple

import numpy as np
import optuna
import yaml
from optuna.trial import FrozenTrial, TrialState

from walker_tui.config.request import Request, nested
from walker_tui.config.yaml_text import Setting
from walker_tui.engine.run.summary import Summary
from walker_tui.errors import ClusterError, Stopped, WalkerError
from walker_tui.experiments.batch import Batch, SeedRuns, seed_name, with_seed
from walker_tui.experiments.comparison import as_text
from walker_tui.experiments.plan import Plan, own_values
from walker_tui.experiments.proposal import next_trial
from walker_tui.experiments.ranking import is_outclassed, ranked, value_of
from walker_tui.runs.files import write_atomically
from walker_tui.runs.snapshot import Snapshot

BEST_FILE = "best.yaml"
RUNGS = (0.3, 0.5, 0.7, 0.9)  # shares of the first seed's budget, at which a trial may be pruned
FRESH_SEEDS_FROM = 1000  # past a trial's last


class Standing(NamedTuple):
    """A trial that has ended."""

    number: int
    state: str
    result: str
    values: dict[str, Any]

    def __str__(self) -> str:
        values = ", ".join(f"{key}={as_text(value)}" for key, value in self.values.items())
        return f"{trial_name(self.number)} {self.state}: {self.result} ({values})"


def trial_name(number: int) -> str:
    return f"trial-{number:03}"


def result_text(summaries: list[Summary], objective: str) -> str:
    score = f"score {mean(each['best_score'] for each in summaries):.1f}"
    met = sum(1 for each in summaries if each["until_met"])
    if objective == "score":
        return score
    if met == len(summaries):
        return f"{value_of(summaries, objective):.2f} s"
    return f"{met} of {len(summaries)} solved, {score}"


def _without_fallback(request: Request) -> Request:
    """A trial that diverges should fail, instead of crawling on in torch."""
    chain = Setting(request.config().compute_chain[:1], "the sweep")
    return Request(request.settings | {"compute_chain": chain})


class PruningWatcher:
    """Watches one run of a trial, and stops it if it is weak."""

    def __init__(self, trial: optuna.Trial, sign: int, rungs: list[tuple[int, float]]) -> None:
        self._trial, self._sign, self._rungs = trial, sign, rungs
        self.pruned_at: float | None = None

    def __call__(self, snapshot: Snapshot) -> bool:
        # From the history, so that the verdict does not depend on when the look came.
        steps = np.array(snapshot.history.get("steps", ()))
        returns = np.array(snapshot.history.get("training_return", ()))
        known = np.isfinite(returns)
        while self._rungs and snapshot.budget_used >= self._rungs[0][1] and not self.pruned_at:
            step, share = self._rungs.pop(0)
            if known.any():
                at = snapshot.steps * share / snapshot.budget_used
                so_far = float(np.interp(at, steps[known], returns[known]))
                self._trial.report(self._sign * so_far, step)
                self.pruned_at = share if self._trial.should_prune() else None
        return self.pruned_at is not None


class Sweep:
    def __init__(self, plan: Plan, study: optuna.Study, batch: Batch) -> None:
        self.plan, self._study, self._batch = plan, study, batch
        self._asking = Lock()
        self.standings = self._standings()  # best first
        self.confirmation: SeedRuns | None = None

    def run(self) -> None:
        study = self._study
        interrupted = study.get_trials(False, (TrialState.RUNNING,))
        new = self.plan.rules.trials - len(self.standings) - len(interrupted)
        with ThreadPoolExecutor(self._batch.runner.slots, "trial") as threads:
            list(threads.map(self._run_trial, [*interrupted, *[None] * new]))
        if not self._batch.stopping.is_set():
            self._confirm()

    def _run_trial(self, interrupted: FrozenTrial | None) -> None:
        if self._batch.stopping.is_set():
            return
        try:
            with self._asking:
                if interrupted:
                    trial = optuna.Trial(self._study, interrupted._trial_id)
                else:
                    trial = next_trial(self._study, self.plan)
                values = self.plan.suggest(trial)
            passed = interrupted.intermediate_values if interrupted else {}
            rungs = [rung for rung in enumerate(RUNGS) if rung[0] not in passed]
            with suppress(Stopped):  # it stays marked as running, for the next start to take up
                self._conclude(trial, *self._judge(trial, values, rungs))
        except BaseException:
            self._batch.stopping.set()
            raise

    def _judge(
        self, trial: optuna.Trial, values: dict[str, Any], rungs: list[tuple[int, float]]
    ) -> tuple[TrialState, float | None, str]:
        rules, summaries = self.plan.rules, []
        first = self.plan.base.config().seed
        request = _without_fallback(self.plan.request(values))
        for seed in range(first, first + rules.seeds):
            pruning_rungs = rungs if rules.prune and seed == first else []
            watcher = PruningWatcher(trial, 1 if rules.objective == "score" else -1, pruning_rungs)
            name = f"{trial_name(trial.number)}/{seed_name(seed)}"
            try:
                summary = self._batch.run(name, with_seed(request, seed), watcher)
            except ClusterError:
                raise
            except WalkerError as error:
                return TrialState.FAIL, None, str(error)
            if watcher.pruned_at:
                return TrialState.PRUNED, None, f"at {watcher.pruned_at:.0%} of its budget"
            if summary["state"] == "stopped":
                return TrialState.FAIL, None, f"{name} was stopped from outside"
            summaries.append(summary)
            value = value_of(summaries, rules.objective)
            result = result_text(summaries, rules.objective)
            if rules.prune and len(summaries) < rules.seeds and is_outclassed(self._study, value):
                trial.report(value, len(RUNGS) + len(summaries))  # which ranks it among the pruned
                return TrialState.PRUNED, None, f"{result}, in {len(summaries)} of its seeds"
        return TrialState.COMPLETE, value, result

    def _conclude(
        self, trial: optuna.Trial, state: TrialState, value: float | None, result: str
    ) -> None:
        with self._asking:
            trial.set_user_attr("result", result)
            ended = self._study.tell(trial, value, state)
            self.standings = self._standings()
        self._batch.news.put(str(self._standing(ended)))

    def _standings(self) -> list[Standing]:
        failed = self._study.get_trials(False, (TrialState.FAIL,))
        return [*map(self._standing, ranked(self._study) + failed)]

    def _standing(self, trial: FrozenTrial) -> Standing:
        state = "failed" if trial.state == TrialState.FAIL else trial.state.name.lower()
        values = self.plan.values_of(trial.params)
        return Standing(trial.number, state, trial.user_attrs["result"], values)

    def _confirm(self) -> None:
        """The best trial was partly lucky, so only other seeds say what its config is worth."""
        best, rules = self.standings[0], self.plan.rules
        if best.state != "complete":
            raise WalkerError(f"no trial completed; {best}")
        request = self.plan.request(best.values)
        first = request.config().seed + rules.seeds - 1 + FRESH_SEEDS_FROM
        seeds = list(range(first, first + rules.confirm_seeds))
        runs = SeedRuns(self._batch, request, seeds, f"confirm-{best.number:03}")
        self.confirmation = runs
        runs.run()
        if runs.failures:
            raise WalkerError(f"{trial_name(best.number)} was best, but failed on fresh seeds")
        if not self._batch.stopping.is_set():
            self._write_best(request, best, runs)

    def _write_best(self, request: Request, best: Standing, runs: SeedRuns) -> None:
        confirmed = result_text([*runs.summaries.values()], self.plan.rules.objective)
        seeds = ", ".join(map(str, runs.seeds))
        heading = (
            f"# {trial_name(best.number)}: {best.result}. On fresh seeds {seeds}: {confirmed}.\n"
        )
        body = yaml.safe_dump(nested(own_values(request)), sort_keys=False, allow_unicode=True)
        write_atomically(self._batch.directory / BEST_FILE, (heading + body).encode())
