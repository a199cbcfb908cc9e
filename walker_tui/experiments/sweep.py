"""The search: Optuna proposes, a runner trains, and the best is tried again on fresh seeds."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from statistics import mean
from typing import Any, NamedTuple

import optuna
from optuna.trial import FrozenTrial, TrialState

from walker_tui.config.request import Request, nested
from walker_tui.config.yaml_text import Setting, to_yaml
from walker_tui.engine.run.summary import Summary
from walker_tui.errors import ClusterError, InputError, Stopped, WalkerError
from walker_tui.experiments.batch import Batch, News, SeedRuns
from walker_tui.experiments.comparison import change_text
from walker_tui.experiments.faults import SettingsFault
from walker_tui.experiments.plan import Plan
from walker_tui.experiments.proposal import next_trial
from walker_tui.experiments.pruning import RUNGS, PruningWatcher
from walker_tui.experiments.ranking import is_outclassed, ranked, value_of
from walker_tui.experiments.seed_folder import seed_name, with_seed
from walker_tui.experiments.store import Store, trial_name
from walker_tui.experiments.update_log import RETURN
from walker_tui.report import score_text
from walker_tui.report.formats import setting_text
from walker_tui.runs.files import write_atomically
from walker_tui.runs.snapshot import Change

BEST_FILE = "best.yaml"
FRESH_SEEDS_FROM = 1000  # past a trial's last
SETBACKS_IN_A_ROW = 3  # new trials cut short, after which the machine is taken to be at fault


class Standing(NamedTuple):
    """A trial that has ended."""

    number: int
    state: str
    result: str
    values: dict[str, Any]

    def texts(self, among: list["Standing"]) -> dict[str, str]:
        return {
            key: setting_text(value, (each.values.get(key) for each in among))
            for key, value in self.values.items()
        }

    def line(self, among: list["Standing"]) -> str:
        values = ", ".join(f"{key}={text}" for key, text in self.texts(among).items())
        return f"{trial_name(self.number)} {self.state}: {self.result} ({values})"


def result_text(summaries: list[Summary], objective: str) -> str:
    score = (
        f"score {score_text(mean(each['best_score'] for each in summaries), summaries[0]['env'])}"
    )
    met = sum(1 for each in summaries if each["until_met"])
    if objective == "score":
        return score
    if met == len(summaries):
        return f"{value_of(summaries, objective):.2f} s"
    return f"{met} of {len(summaries)} solved, {score}"


def _changes_text(summaries: list[Summary]) -> str:
    """A person may have changed a trial's run, whose result is then not of its values alone."""
    changes = (Change(**change) for each in summaries for change in each.get("changes", ()))
    return "".join(f", {change_text(change)}" for change in changes if change.key != "device")


def _without_fallback(request: Request) -> Request:
    """A trial that diverges should fail, instead of crawling on in torch."""
    chain = Setting(request.config().compute_chain[:1], "the sweep")
    return Request(request.settings | {"compute_chain": chain}, code=request.code)


class Sweep:
    """Only a trial's own settings can fail it. One that is cut short in any other way stays
    marked as running, for the next start to take up."""

    def __init__(self, plan: Plan, store: Store, batch: Batch) -> None:
        self.plan, self._store, self._batch = plan, store, batch
        with store.study() as study:
            self.standings = self._standings(study)  # best first
        self.unfinished: list[str] = []  # why, for each trial that was cut short
        self._setbacks = 0
        self.confirmation: SeedRuns | None = None

    def run(self) -> None:
        with self._store.study() as study:
            interrupted = study.get_trials(False, (TrialState.RUNNING,))
        new = self.plan.rules.trials - len(self.standings) - len(interrupted)
        with ThreadPoolExecutor(self._batch.runner.slots, "trial") as threads:
            list(threads.map(self._run_trial, [*interrupted, *[None] * new]))
        if not self._batch.stopping.is_set():
            self._confirm()

    def _run_trial(self, interrupted: FrozenTrial | None) -> None:
        if self._batch.stopping.is_set():
            return None
        try:
            with self._store.study() as study:
                if interrupted:
                    trial = optuna.Trial(study, interrupted._trial_id)
                else:
                    trial = next_trial(study, self.plan)
                values, name = self.plan.suggest(trial), trial_name(trial.number)
            passed = interrupted.intermediate_values if interrupted else {}
            rungs = [rung for rung in enumerate(RUNGS) if rung[0] not in passed]
            try:
                verdict = self._judge(trial, name, values, rungs)
            except SettingsFault as fault:
                verdict = TrialState.FAIL, None, str(fault)
            except ClusterError:
                raise
            except (WalkerError, Stopped) as cause:
                return self._put_off(name, cause, is_new=not interrupted)
            self._conclude(trial, *verdict)
        except BaseException:
            self._batch.stopping.set()
            raise

    def _put_off(self, name: str, cause: Exception, is_new: bool) -> None:
        if isinstance(cause, Stopped) and self._batch.stopping.is_set():
            return
        self.unfinished.append(f"{name} is unfinished: {str(cause) or 'it was stopped'}")
        self._batch.news.put(News(self.unfinished[-1], True))
        self._setbacks += is_new and not isinstance(cause, Stopped)
        if self._setbacks >= SETBACKS_IN_A_ROW:
            self._batch.stopping.set()

    def _judge(
        self, trial: optuna.Trial, name: str, values: dict[str, Any], rungs: list[tuple[int, float]]
    ) -> tuple[TrialState, float | None, str]:
        rules, summaries = self.plan.rules, []
        first, measure = self.plan.base.config().seed, self.plan.measure
        # The study minimises a time and an exact score, so only a return may need turning round.
        sign = 1 if rules.objective == "score" or measure else -1
        try:
            request = _without_fallback(self.plan.request(values))
        except InputError as error:  # values that are good alone may not go together
            raise SettingsFault(str(error)) from error
        for seed in range(first, first + rules.seeds):
            pruning_rungs = rungs if rules.prune and seed == first else []
            watcher = PruningWatcher(self._store, trial, sign, pruning_rungs, measure or RETURN)
            run, summary = f"{name}/{seed_name(seed)}", None
            with suppress(Stopped):
                summary = self._batch.run(run, with_seed(request, seed), watcher)
            if watcher.pruned_at:
                return TrialState.PRUNED, None, f"at {watcher.pruned_at:.0%} of its budget"
            if not summary or summary["state"] == "stopped":
                raise Stopped
            summaries.append(summary)
            value = value_of(summaries, rules.objective)
            result = result_text(summaries, rules.objective) + _changes_text(summaries)
            with self._store.study(saves=False) as study:
                if rules.prune and len(summaries) < rules.seeds and is_outclassed(study, value):
                    trial.report(value, len(RUNGS) + len(summaries))  # its rank among the pruned
                    return TrialState.PRUNED, None, f"{result}, in {len(summaries)} of its seeds"
        return TrialState.COMPLETE, value, result

    def _conclude(
        self, trial: optuna.Trial, state: TrialState, value: float | None, result: str
    ) -> None:
        with self._store.study() as study:
            trial.set_user_attr("result", result)
            ended = study.tell(trial, value, state)
            self.standings, self._setbacks = self._standings(study), 0
        self._batch.news.put(
            News(self._standing(ended).line(self.standings), state == TrialState.FAIL)
        )

    def _standings(self, study: optuna.Study) -> list[Standing]:
        failed = study.get_trials(False, (TrialState.FAIL,))
        return [*map(self._standing, ranked(study) + failed)]

    def _standing(self, trial: FrozenTrial) -> Standing:
        state = "failed" if trial.state == TrialState.FAIL else trial.state.name.lower()
        values = self.plan.values_of(trial.params)
        return Standing(trial.number, state, trial.user_attrs.get("result", ""), values)

    def _confirm(self) -> None:
        """The best trial was partly lucky, so only other seeds say what its config is worth."""
        if not (self.standings and self.standings[0].state == "complete"):
            if self.unfinished:
                return
            raise WalkerError(f"no trial completed; {self.standings[0].line(self.standings)}")
        best, rules = self.standings[0], self.plan.rules
        request = self.plan.request(best.values)
        first = request.config().seed + rules.seeds - 1 + FRESH_SEEDS_FROM
        seeds = list(range(first, first + rules.confirm_seeds))
        runs = SeedRuns(
            self._batch, partial(with_seed, request), seeds, f"confirm-{best.number:03}"
        )
        runs.run()
        if any(isinstance(failure, SettingsFault) for failure in runs.failures.values()):
            raise WalkerError(f"{trial_name(best.number)} was best, but failed on fresh seeds")
        ended = [each for each in runs.summaries.values() if each["state"] == "finished"]
        if len(ended) == len(seeds):
            self.confirmation = runs
            self._write_best(request, best, runs)

    def _write_best(self, request: Request, best: Standing, runs: SeedRuns) -> None:
        confirmed = result_text([*runs.summaries.values()], self.plan.rules.objective)
        seeds = ", ".join(map(str, runs.seeds))
        heading = (
            f"# {trial_name(best.number)}: {best.result}. On fresh seeds {seeds}: {confirmed}.\n"
        )
        values = request.own_values()
        if "env" in request.settings:  # as it was named, since a name may stand for a preset
            values["env"] = request.settings["env"].value
        body = to_yaml(nested(values))
        write_atomically(self._batch.directory / BEST_FILE, (heading + body).encode())
