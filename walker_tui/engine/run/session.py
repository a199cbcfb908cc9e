"""The run loop: iterate, validate, save and test, until a stop rule is met."""

from functools import reduce

from walker_tui.cl.device import device_errors
from walker_tui.engine.evaluation.evaluator import FIRST_TEST_SEED
from walker_tui.engine.run.memory_watch import MemoryWatch
from walker_tui.engine.run.progress import Progress
from walker_tui.engine.run.recorder import Recorder
from walker_tui.engine.run.rollback import Rollback
from walker_tui.engine.run.saver import Saver
from walker_tui.engine.run.state import RunState
from walker_tui.engine.run.steering import Steering
from walker_tui.engine.run.stock_tests import StockTests
from walker_tui.engine.run.summary import Summary, summarise
from walker_tui.engine.training.backends import BackendChain
from walker_tui.errors import (
    BackendFault,
    ChildError,
    DeviceError,
    Diverged,
    EnvError,
    Stopped,
    WalkerError,
)
from walker_tui.plugins import task_flags
from walker_tui.report import command_text
from walker_tui.runs.directory import BEST, CONFIG, LAST, SUMMARY
from walker_tui.runs.files import to_json
from walker_tui.runs.snapshot import State

VERDICT_POLL_SECONDS = 0.1
MODEST_LR = 1e-3


class Session:
    def __init__(self, run: RunState, recorder: Recorder, chain: BackendChain) -> None:
        self._run, self._channel, self._recorder, self._chain = run, run.channel, recorder, chain
        self._saver = Saver(run, recorder)
        self._rollback = Rollback(run, self._saver, recorder)
        self._steering = Steering(run, recorder, self._saver, self._rollback)
        self._tests = StockTests(run, self._saver, recorder, self._steering)
        self._memory = MemoryWatch()

    def train(self) -> Summary:
        run, channel = self._run, self._channel
        if run.has_work or not run.past.platform:
            run.note_platform()
        self._saver.put_last(self._rollback.trusted)  # first: then it can resume
        self._saver.put_config()
        self._saver.history.keep_if_due()
        channel.publish(
            run_dir=str(run.directory.path),
            run_id=run.past.run_id,
            solved_score=run.evaluator.solved_score,
            until=run.config.until,
            task_flags=task_flags(run.trainer.resources.facts.recipe),
        )
        channel.note(f"Training {run.config.env} with the {run.trainer.resources.platform}")
        self._recorder.flush()
        try:
            with run.clock.during("training"):
                ending = self._train_along_chain()
        except WalkerError as error:
            channel.warn(f"Training failed: {error}")
            self._finish("failed")
            raise WalkerError(f"{error}; {self._advice(error)}") from error
        return self._finish(ending)

    def _advice(self, error: WalkerError) -> str:
        path, config = self._run.directory.path, self._run.config
        if isinstance(error, Diverged):  # even its last validated weights may be huge
            lr = f"lr={min(config.lr / 10, MODEST_LR):g}"
            anew = command_text("train", "--config", path / CONFIG, "--set", lr, env=config.env)
            return f"start again: {anew}"
        again = command_text("train", "--resume", path, env=config.env)
        return f"resume from {path / LAST}: {again}"

    def _train_along_chain(self) -> State:
        while True:
            try:
                with device_errors():
                    return self._train_and_save()
            except (BackendFault, DeviceError) as fault:
                self._rollback.fall_back(self._chain, fault)

    def _train_and_save(self) -> State:
        try:
            self._loop()
        except Stopped:
            self._saver.history.keep()
            self._saver.save()
            return "stopped"
        except (EnvError, ChildError):  # they leave the learner as its last update did
            self._saver.save()
            raise
        self._saver.save()
        return "finished"

    def _loop(self) -> None:
        run = self._run
        self._obey_commands()
        if run.progress.updates:
            self._tests.after_update()
        while run.has_work:
            self._iterate()
            if after_update := self._channel.after_update:
                self._steering.publish()
                after_update()
                self._obey_commands()
            self._tests.after_update()
            self._obey_commands()
        while self._rollback.awaits_verdict:
            self._obey_commands("waiting for torch's verdict")
            self._rollback.take_verdict(VERDICT_POLL_SECONDS)
        self._saver.history.keep()
        self._tests.at_the_end()

    def _iterate(self) -> None:
        run = self._run
        run.candidates.before_update(run.trainer, run.counts)
        before = run.progress
        iterations = run.trainer.iterate_many(before.updates, run.next_schedule_shares())
        run.trainer.resources.end_update()
        run.progress = reduce(Progress.after, iterations, before)
        episodes = [episode for each in iterations for episode in each.episodes]
        run.candidates.after_update(episodes, run.progress.updates)
        self._recorder.add_iterations(before, iterations, run.schedule_share)
        self._rollback.after_update(looks_unstable=any(each.diagnosis for each in iterations))
        self._saver.history.keep_if_due()
        warning = self._memory.is_due and self._memory.new_warning(self._channel.snapshot.history)
        if warning or self._saver.is_due:
            self._saver.save_meanwhile()
        if warning:
            run.trainer.resources.drop_caches()
            self._channel.warn(warning)

    def _obey_commands(self, activity: str = "") -> None:
        while self._steering.poll(activity):
            with self._steering.pause_lifted():
                self._tests.test(None)

    def _finish(self, state: State) -> Summary:
        run = self._run
        self._channel.note(f"Run {state} at step {run.progress.steps:,}")
        self._recorder.take_transcript()
        self._saver.renew_record()
        self._steering.publish(ending=state)
        summary = summarise(self._channel.snapshot, run.record, run.clock, FIRST_TEST_SEED)
        run.directory.put(SUMMARY, f"{to_json(summary, indent=2)}\n".encode())
        self._recorder.write_files()
        if error := self._recorder.write_error:
            summary["warnings"].append(self._rescue(error))
        return summary

    def _rescue(self, error: OSError) -> str:
        """Raises, unless all that is missing from the directory is a side file."""
        directory = self._run.directory
        problem = f"cannot write to {directory.path} ({error.strerror})"
        copy = directory.rescue()
        if copy is None:
            text = f"the end of the run is not saved: {problem}, and no other place has room"
        else:
            text = f"{problem}, so the whole run is saved in {copy}"
        if not directory.unwritten.isdisjoint([BEST, LAST, SUMMARY]):
            raise WalkerError(text) from error
        self._channel.warn(text)
        return text
