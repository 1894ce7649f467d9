"""Telling the user how a long job is going, and what it did."""

import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from datetime import timedelta
from typing import Any

lazy from rich import console, progress

from ..index import Index
from ..results import Progress, Report
from .output import counted, say

LOG_SECONDS = 10  # between lines, where stderr is no terminal
FAILURES_SHOWN = 10


class _Meter:
    def __init__(self, stack: ExitStack) -> None:
        self._stack = stack
        self._bar: Any = None
        self._first: tuple[float, int] | None = None
        self._logged = time.monotonic()

    def __call__(self, progress: Progress) -> None:
        if not progress.done:
            self._logged = time.monotonic()
        if progress.notice:
            say(progress.notice)
        elif progress.done >= progress.total:
            self._stack.close()
            self._bar = self._first = None
        elif sys.stderr.isatty():
            self._bar = self._bar or self._start_bar()
            self._bar.update(
                self._bar.task_ids[0], completed=progress.done, total=progress.total, description=self._text(progress)
            )
        elif (text := self._text(progress)) and time.monotonic() - self._logged > LOG_SECONDS:
            self._logged = time.monotonic()
            say(text)

    def _text(self, progress: Progress) -> str:
        text = f"{progress.done:,} of {counted(progress.total, 'file')}"
        if self._first and progress.done > self._first[1]:
            rate = (progress.done - self._first[1]) / (time.monotonic() - self._first[0])
            return (
                f"{text}, {rate:.1f} a second, {timedelta(seconds=round((progress.total - progress.done) / rate))} left"
            )
        if progress.done:  # the rate counts from the first batch, which may have waited for the compiler
            self._first = time.monotonic(), progress.done
        return text

    def _start_bar(self) -> Any:
        columns = progress.BarColumn(), progress.TextColumn("{task.description}")
        bar = progress.Progress(*columns, console=console.Console(stderr=True), transient=True, redirect_stdout=False)
        self._stack.enter_context(bar).add_task("")
        return bar


@contextmanager
def showing_progress() -> Iterator[Callable[[Progress], None]]:
    with ExitStack() as stack:
        yield _Meter(stack)


def summary(index: Index) -> str:
    status = index.status()
    return f"The index has {counted(status.objects, 'object')} in {counted(status.photos, 'photo')}."


def tell_report(report: Report) -> None:
    for problem in report.offline:
        say(f"Offline, so left as it was: {problem.path}: {problem.error}")
    reasons = Counter(problem.error for problem in report.failed)
    few = [problem for problem in report.failed if reasons[problem.error] <= FAILURES_SHOWN]
    for problem in few[:FAILURES_SHOWN]:
        say(f"Cannot read {problem.path}: {problem.error}")
    for reason, count in reasons.items():
        if count > FAILURES_SHOWN:
            say(f"Cannot read {counted(count, 'file')}: {reason}")
    others = {
        "moved, copied or put back": report.recognised,
        "unchanged": report.unchanged,
        "missing or excluded": report.missing,
        "unreadable (`visobj status` lists them)": len(report.failed) + report.still_failed,
    }
    parts = [
        f"Indexed {counted(report.added, 'photo')}",
        *(f"{count:,} {what}" for what, count in others.items() if count),
    ]
    say("; ".join(parts) + ".")
