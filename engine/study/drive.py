"""The loop that runs every study: ask, commit, execute, tell."""

from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path

from simjury.engine.errors import SimjuryError
from simjury.engine.execute.executor import Executor, Outcome
from simjury.engine.store.lease import wait_until_free
from simjury.engine.store.marker import count_commits, require_store_or_nothing
from simjury.engine.study.protocols import Study, StudySequence
from simjury.engine.study.status import Status, read_status
from simjury.engine.study.store import Commit, StudyStore

Tick = Callable[[], None]  # called every second or two while a study waits
Launch = Callable[[StudySequence, Path, Tick], None]  # has `run_in_store` called, in this process or in another

_LAST_WRITE_PATIENCE = 3.0  # seconds; on a cluster, the store's writer outlives the run by a moment


def drive(study: Study, executor: Executor, commit: Commit | None = None, tick: Tick | None = None) -> None:
    """Run `study` to its end. Its proposals are committed before they are dispatched, and its outcomes on arrival."""
    executor.use(study.problem)
    while True:
        stages = study.ask(executor.workers)
        try:
            if commit:
                commit(executor.remark)
            for stage in stages:
                executor.submit(stage)
            if not executor.busy:
                return
            outcomes = _wait_for_news(executor, tick)
        except BaseException:
            # The study is not in the middle of a decision, so even after Ctrl-C it can keep what has finished.
            for outcome in executor.cancel():
                study.tell(outcome)
            if commit:
                commit("")
            raise
        for outcome in outcomes:
            study.tell(outcome)


def run_in_store(sequence: StudySequence, root: Path, executor: Executor, tick: Tick | None = None) -> None:
    """Run or resume `sequence` in this process, as the writer of the store at `root`. It closes the executor."""
    with closing(executor), StudyStore.writing(root, sequence) as commit:
        sequence.run(lambda study: drive(study, executor, commit, tick))
        commit("")


def run_to_end(
    sequence: StudySequence, root: Path, launch: Launch, progress: Callable[[Status], None] | None = None
) -> Status:
    """Run or resume `sequence`, and return its final status. `progress` is called whenever the status changes.

    A store that holds something else is refused, and one that is finished is left alone, before anything is launched.
    """
    root = root.absolute()
    require_store_or_nothing(root)
    wait_until_free(root)
    if StudyStore(root).has_finished(sequence):
        return read_status(root)
    commits_before = count_commits(root)
    shown = None

    def report() -> None:
        nonlocal shown
        if not progress or count_commits(root) == commits_before:
            return
        status = read_status(root)
        if status != shown and status.budget is not None:
            shown = status
            progress(status)

    try:
        launch(sequence, root, report)
    finally:
        with suppress(SimjuryError):
            wait_until_free(root, _LAST_WRITE_PATIENCE)
    report()
    return read_status(root)


def _wait_for_news(executor: Executor, tick: Tick | None) -> list[Outcome]:
    """The next outcomes, or none if the executor has a new remark first."""
    remark = executor.remark
    while True:
        if tick:
            tick()
        outcomes = executor.collect()
        if outcomes or executor.remark != remark:
            return outcomes
