"""What a sweep's trials come to: their values, their order, and which keys mattered."""

from statistics import mean

import numpy as np
import optuna
from optuna.trial import FrozenTrial, TrialState

from walker_tui.engine.run.summary import Summary

# What a seed that never reaches the goal counts as. Its shortfall is added, to guide the search.
UNSOLVED_SECONDS = 1e6
GOOD_SHARE = 0.5  # a quarter of a small sweep is too few trials, and can name the wrong key
KEPT_PERCENT, TRIALS_BEFORE_PRUNING = 25, 4
LEAST_TRIALS_FOR_IMPORTANCE = 4


def value_of(summaries: list[Summary], objective: str) -> float:
    if objective == "score":
        return float(mean(each["best_score"] for each in summaries))
    return float(mean(map(_seconds_to_goal, summaries)))


def _seconds_to_goal(summary: Summary) -> float:
    if summary["until_met"]:
        return float(summary["train_seconds"])
    return UNSOLVED_SECONDS + abs(float(summary["until"] - summary["best_score"]))


def _sign(study: optuna.Study) -> int:
    return -1 if study.direction == optuna.study.StudyDirection.MAXIMIZE else 1


def is_outclassed(study: optuna.Study, value: float) -> bool:
    """Not worth another seed, whose stock test alone may cost more than its training."""
    complete, sign = study.get_trials(False, (TrialState.COMPLETE,)), _sign(study)
    values = [sign * (trial.value or 0) for trial in complete]
    has_enough = len(values) >= TRIALS_BEFORE_PRUNING
    return has_enough and sign * value > float(np.percentile(values, KEPT_PERCENT, method="lower"))


def ranked(study: optuna.Study) -> list[FrozenTrial]:
    """Best first: the complete trials, and then the pruned ones by how far they came."""
    sign = _sign(study)

    def place(trial: FrozenTrial) -> tuple[float, ...]:
        is_pruned = trial.state == TrialState.PRUNED
        rungs_passed = (trial.last_step or 0) if is_pruned else 0
        return is_pruned, -rungs_passed, sign * (trial.value or 0)

    return sorted(study.get_trials(False, (TrialState.COMPLETE, TrialState.PRUNED)), key=place)


def importances(study: optuna.Study) -> dict[str, float]:
    """PED-ANOVA on ranks. Pruned and failed trials count, or the keys that ruin a run would not."""
    trials = ranked(study) + study.get_trials(False, (TrialState.FAIL,))
    if len(trials) < LEAST_TRIALS_FOR_IMPORTANCE:
        return {}
    ranks = optuna.create_study()
    ranks.add_trials(
        optuna.create_trial(params=trial.params, distributions=trial.distributions, value=rank)
        for rank, trial in enumerate(trials)
    )
    evaluator = optuna.importance.PedAnovaImportanceEvaluator(target_quantile=GOOD_SHARE)
    shares = optuna.importance.get_param_importances(ranks, evaluator=evaluator)
    return {key: float(share) for key, share in shares.items()}
