"""Asks Optuna for a sweep's next trial."""

import optuna
from optuna.trial import FrozenTrial, TrialState

from walker_tui.experiments.plan import Plan

TRIALS_AT_RANDOM = 8


def next_trial(study: optuna.Study, plan: Plan) -> optuna.Trial:
    """TPE ignores failed trials, and would keep proposing what diverges. So it is asked through
    a copy of the study, in which they were pruned at once."""
    earlier = study.get_trials(deepcopy=False)
    if not any(trial.state == TrialState.WAITING for trial in earlier):
        seed = (plan.base.config().seed + len(earlier)) % 2**32
        sampler = optuna.samplers.TPESampler(n_startup_trials=TRIALS_AT_RANDOM, seed=seed)
        copy = optuna.create_study(sampler=sampler, direction=study.direction)
        copy.add_trials(map(_as_tpe_should_see_it, earlier))
        if not earlier:
            copy.enqueue_trial(plan.starting_parameters())
        proposal = copy.ask()
        plan.suggest(proposal)
        study.enqueue_trial(proposal.params)
    return study.ask()


def _as_tpe_should_see_it(trial: FrozenTrial) -> FrozenTrial:
    if trial.state != TrialState.FAIL:
        return trial
    return optuna.create_trial(
        state=TrialState.PRUNED, params=trial.params, distributions=trial.distributions
    )
