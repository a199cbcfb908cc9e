"""Which policies get a stock test, and what is kept of it. docs/runs.md has the rules."""

import math
from statistics import fmean

from walker_tui.engine.evaluation.candidates import Candidate
from walker_tui.engine.policy import Policy
from walker_tui.engine.run.recorder import Recorder
from walker_tui.engine.run.saver import Saver
from walker_tui.engine.run.state import RunState
from walker_tui.engine.run.steering import Steering
from walker_tui.report import score_text
from walker_tui.report.facts import score_title


class StockTests:
    """A stop may cut any of these short. Called again after resuming, each does what is left."""

    def __init__(self, run: RunState, saver: Saver, recorder: Recorder, steering: Steering) -> None:
        self._run, self._saver, self._recorder, self._steering = run, saver, recorder, steering

    def after_update(self) -> None:
        run, evaluator = self._run, self._run.evaluator
        if evaluator.may_meet_goal(run.trainer, run.progress.steps, self._recorder.latest_return):
            self.test(evaluator.goal)
        elif evaluator.routine_is_due and not run.trainer.outgrows_tests:
            self.test(evaluator.best.mean if evaluator.best else None)
            self._test_peak()
        if not (run.trainer.outgrows_tests or evaluator.is_exact):
            run.candidates.consider_final(run.trainer, run.counts, run.schedule_share)

    def at_the_end(self) -> None:
        run, final = self._run, self._run.candidates.final
        steps = final.counts["steps"] if final else run.progress.steps
        if not (run.has_met_until or self._is_tested(steps)):
            self.test(None, final)
        if not (run.has_met_until or run.trainer.outgrows_tests):
            self._test_peak()
        run.candidates.clear()

    def _is_tested(self, steps: int) -> bool:
        return any(score.steps == steps for score in self._run.evaluator.scores)

    def _test_peak(self) -> None:
        run, best = self._run, self._run.evaluator.best
        peak = run.candidates.promising_peak(best.mean if best else -math.inf)
        if peak is None:
            return
        steps = peak.counts["steps"]
        if not self._is_tested(steps) and run.evaluator.may_beat_best(
            run.trainer, self._policy(peak), steps
        ):
            self.test(None, peak)  # to the end: it gets no second test
        run.candidates.forget_peak_policy()

    def _policy(self, candidate: Candidate) -> Policy:
        recipe = self._run.trainer.resources.facts.recipe
        return Policy.from_tensors(candidate.tensors, self._run.config, recipe)

    def test(self, threshold: float | None, earlier: Candidate | None = None) -> None:
        """Plays the stock episodes with the present policy, or with an `earlier` one."""
        run, evaluator, note = self._run, self._run.evaluator, self._run.channel.note
        if run.validator:
            run.validator.hurry()
        self._saver.save_meanwhile()
        tested = earlier or Candidate(run.trainer.light_state(), run.counts)
        steps, env = tested.counts["steps"], run.config.env

        so_far = ""

        def while_waiting(scores: list[float]) -> None:
            nonlocal so_far
            so_far = f", mean {score_text(fmean(scores), env)}" if scores else ""
            self._steering.poll(f"stock episode {len(scores) + 1} of {evaluator.episodes}{so_far}")

        score = evaluator.test(run.trainer, self._policy(tested), steps, threshold, while_waiting)
        if score is None:
            wanted = score_text(threshold, env)
            note(f"Stock test at step {steps:,} abandoned{so_far}: {wanted} is out of reach")
            return
        self._recorder.add_score(score)
        mean = score_text(score.mean, env, evaluator.solved_score, run.config.until)
        solved = ", solved" if score is evaluator.solved else ""
        note(f"{score_title(score)} {mean} at step {steps:,}{solved}")
        self._saver.save_meanwhile(best=tested if score is evaluator.best else None)
