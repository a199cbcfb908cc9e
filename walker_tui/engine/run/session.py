"""The run loop: iterate, validate, save and test, until a stop rule is met."""

from contextlib import suppress

from walker_tui.cl.device import device_errors
from walker_tui.engine.evaluation.device_scores import TEST_EPISODES, FinalCandidates
from walker_tui.engine.evaluation.evaluator import FIRST_TEST_SEED
from walker_tui.engine.policy import Policy
from walker_tui.engine.run.channel import Channel
from walker_tui.engine.run.memory_watch import MemoryWatch
from walker_tui.engine.run.progress import Progress
from walker_tui.engine.run.recorder import Recorder
from walker_tui.engine.run.resume import SHAPES_THE_ENVS, Resumption
from walker_tui.engine.run.rollback import Rollback
from walker_tui.engine.run.saver import Saver, steps_of
from walker_tui.engine.run.state import RunState
from walker_tui.engine.run.steering import Steering
from walker_tui.engine.run.summary import Summary, summarise
from walker_tui.engine.training.backends import BackendChain
from walker_tui.engine.validation.validator import LiveValidator
from walker_tui.errors import BackendFault, DeviceError, Stopped, WalkerError
from walker_tui.plugins import task_flags
from walker_tui.report import score_text
from walker_tui.runs.checkpoint import Checkpoint
from walker_tui.runs.commands import take_commands
from walker_tui.runs.directory import LAST, SUMMARY
from walker_tui.runs.files import to_json
from walker_tui.runs.snapshot import State

VERDICT_POLL_SECONDS = 0.1


class Session:
    def __init__(
        self,
        run: RunState,
        channel: Channel,
        chain: BackendChain,
        validator: LiveValidator | None,
        resumption: Resumption | None,
    ) -> None:
        self._run, self._channel, self._chain = run, channel, chain
        self._recorder = recorder = Recorder(channel, run.clock, run.directory, run.config)
        if resumption:
            self._resume(resumption)
        self._saver = Saver(run, recorder)
        self._rollback = Rollback(run, self._saver, recorder, validator)
        self._steering = Steering(run, channel, recorder, self._saver, self._rollback)
        self._candidates = FinalCandidates(run.clock)
        self._memory = MemoryWatch()

    def _resume(self, resumption: Resumption) -> None:
        run, channel = self._run, self._channel
        checkpoint, changes = resumption.checkpoint, resumption.changes(run.config)
        run.trainer.load(checkpoint.tensors, with_envs=changes.keys().isdisjoint(SHAPES_THE_ENVS))
        run.progress = Progress(**checkpoint.progress["counts"])
        run.evaluator.scores = resumption.stock_scores(run.directory.path, channel.warn)
        if resumption.trouble:
            channel.warn(f"{resumption.trouble}; the checkpoint before it is used")
        self._recorder.resume(run.progress.steps)
        take_commands(run.directory.path)  # they were meant for the last trainer
        channel.note(f"Resuming {resumption.path} at step {run.progress.steps:,}")
        for key, (before, now) in changes.items():
            channel.note(f"{key} changed from {before} to {now}")
        if not run.has_work:
            channel.note("A stop rule is already met. To train further, raise it, as with --steps")

    def train(self) -> Summary:
        run, channel = self._run, self._channel
        run.directory.put(LAST, self._rollback.trusted.to_bytes())  # first: then it can resume
        self._saver.put_config()
        channel.publish(
            run_dir=str(run.directory.path),
            solved_score=run.evaluator.solved_score,
            task_flags=task_flags(run.trainer.resources.facts.recipe),
        )
        channel.note(f"Training {run.config.env} with the {run.trainer.resources.platform}")
        self._recorder.flush()
        try:
            with run.clock.during("training"):
                ending = self._train_along_chain()
        except WalkerError as error:
            channel.warn(f"Training failed: {error}")
            self._rollback.roll_back()
            self._finish("failed")
            raise WalkerError(f"{error}; resume from {run.directory.path / LAST}") from error
        return self._finish(ending)

    def _train_along_chain(self) -> State:
        while True:
            try:
                with device_errors():
                    ending: State = "stopped"
                    with suppress(Stopped):
                        self._loop()
                        ending = "finished"
                    self._saver.save()
                return ending
            except (BackendFault, DeviceError) as fault:
                self._channel.warn(self._rollback.fall_back(self._chain, fault))

    def _loop(self) -> None:
        run, evaluator, candidate = self._run, self._run.evaluator, None
        self._obey_commands()
        while run.has_work:
            self._iterate()
            steps = run.progress.steps
            if evaluator.may_meet_goal(run.trainer, steps, self._recorder.latest_return):
                self._test(evaluator.goal)
            elif evaluator.routine_is_due:
                self._test(evaluator.best.mean if evaluator.best else None)
            if self._candidates.is_best_so_far(run.trainer, steps, run.schedule_share):
                candidate = self._saver.checkpoint()
            self._obey_commands()

        while self._rollback.awaits_verdict:
            self._obey_commands("waiting for torch's verdict")
            self._rollback.take_verdict(VERDICT_POLL_SECONDS)
        final = candidate or self._saver.checkpoint()
        is_tested = any(score.steps == steps_of(final) for score in evaluator.scores)
        if not (run.has_met_until or is_tested):
            self._test(None, final)

    def _iterate(self) -> None:
        run = self._run
        iteration = run.trainer.iterate(run.progress.updates, run.schedule_share)
        run.trainer.resources.end_update()
        run.progress = run.progress.after(iteration)
        self._recorder.add_iteration(run.progress, iteration, run.schedule_share)
        self._rollback.after_update()
        if self._saver.is_due:
            self._saver.save()
            if warning := self._memory.new_warning(self._channel.snapshot.history):
                run.trainer.resources.drop_caches()
                self._channel.warn(warning)

    def _obey_commands(self, activity: str = "") -> None:
        while self._steering.poll(activity):
            with self._steering.pause_lifted():
                self._test(None)

    def _test(self, threshold: float | None, earlier: Checkpoint | None = None) -> None:
        """Plays the stock episodes with the present policy, or with an `earlier` one."""
        run, note = self._run, self._channel.note
        present = self._saver.checkpoint()
        self._saver.save(present)
        tested = earlier or present
        steps = steps_of(tested)
        policy = Policy.from_tensors(tested.tensors, run.config, run.trainer.resources.facts.recipe)

        def while_waiting(played: int) -> None:
            self._steering.poll(f"stock episode {played + 1} of {TEST_EPISODES}")

        score = run.evaluator.test(run.trainer, policy, steps, threshold, while_waiting)
        if score is None:
            note(f"Stock test at step {steps:,} abandoned: {threshold:.5g} is out of reach")
            return
        self._recorder.add_score(score)
        verdict = ", solved" if score is run.evaluator.solved else ""
        note(f"Stock score {score_text(score.mean, run.config.env)} at step {steps:,}{verdict}")
        if score is run.evaluator.best:
            self._saver.put_best(tested)
        self._saver.save()

    def _finish(self, state: State) -> Summary:
        run = self._run
        self._channel.note(f"Run {state} at step {run.progress.steps:,}")
        self._steering.publish(ending=state)
        self._recorder.write_files()
        summary = summarise(self._channel.snapshot, run.clock, run.config.until, FIRST_TEST_SEED)
        run.directory.put(SUMMARY, f"{to_json(summary, indent=2)}\n".encode())
        self._recorder.flush()
        if error := self._recorder.write_error:
            path = run.directory.path
            raise WalkerError(f"the end of the run is not saved: {path}: {error.strerror}")
        return summary
