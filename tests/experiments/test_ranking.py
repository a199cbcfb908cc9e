import optuna
import pytest

from walker_tui.experiments.ranking import is_outclassed, value_of


@pytest.mark.parametrize(("direction", "good", "weak"), [("minimize", 2, 3), ("maximize", 4, 3)])
def test_only_the_best_quarter_get_another_seed(direction, good, weak):
    study = optuna.create_study(direction=direction)
    for value in range(1, 6):
        assert value > 4 or not is_outclassed(study, weak)
        study.add_trial(optuna.create_trial(value=value))
    assert is_outclassed(study, weak) and not is_outclassed(study, good)


def test_any_solve_beats_a_miss_and_a_near_miss_beats_a_far_one():
    def value(seconds, score):
        summary = {"train_seconds": seconds, "best_score": score, "until": 300}
        return value_of([summary | {"until_met": score >= 300}], "time")

    assert value(3, 310) == 3 < value(3000, 300) < value(2, 299) < value(1, -100)
