"""Threads for the compiled kernels, which run without the GIL."""

import ctypes
import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import cache, partial
from typing import Any

import cv2
import numpy as np
from threadpoolctl import ThreadpoolController

lazy from .compiled import Array

TURN = 0.001  # seconds
Task = tuple[Callable[[], Any], Future[Any]]


def cores() -> int:
    return os.process_cpu_count() or 1


@contextmanager
def pool(workers: int, for_long_work: bool = False) -> Iterator[ThreadPoolExecutor]:
    """On the way out it waits for nothing, so that Ctrl-C stops at once."""
    executor = ThreadPoolExecutor(workers, "visobj", _wake_gently if for_long_work else None)
    try:
        yield executor
    finally:
        executor.shutdown(wait=False, cancel_futures=True)


def in_shares(function: Callable[[Array], Array], rows: Array, threads: int, axis: int = 0) -> Array:
    """What a function gives for some rows, each of which it treats by itself. This thread takes the first share."""
    if threads == 1:
        return function(rows)
    own, *others = np.array_split(rows, threads)
    with pool(len(others)) as helpers:
        results = helpers.map(function, others)
        return np.concatenate([function(own), *results], axis)


def _wake_gently() -> None:
    """A thread that wakes for the GIL would otherwise push the one that holds it off its core. Only Linux has this."""
    if sys.platform == "linux":
        with suppress(OSError):
            if os.sched_getscheduler(0) == os.SCHED_OTHER:
                os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))


class Lanes:
    """A pool in which some tasks wait until there are no others. They then fill every gap, and hold up nothing."""

    def __init__(self, executor: ThreadPoolExecutor) -> None:
        self._executor, self._lock = executor, threading.Lock()
        self._urgent: deque[Task] = deque()
        self._patient: deque[Task] = deque()

    def soon[Item](self, function: Callable[..., Item], *arguments: Any) -> Future[Item]:
        return self._queue(self._urgent, partial(function, *arguments))

    def when_idle[Item](self, function: Callable[..., Item], *arguments: Any) -> Future[Item]:
        return self._queue(self._patient, partial(function, *arguments))

    @contextmanager
    def one_short(self) -> Iterator[None]:
        """Leave a core to the caller. All the threads would slow it, and use up the tasks that could run beside it."""
        self.soon((over := threading.Event()).wait)
        try:
            yield
        finally:
            over.set()

    def _queue[Item](self, lane: deque[Task], call: Callable[[], Item]) -> Future[Item]:
        lane.append((call, future := Future[Item]()))
        self._executor.submit(self._run_next)
        return future

    def _run_next(self) -> None:
        with self._lock:
            call, future = (self._urgent or self._patient).popleft()
        try:
            future.set_result(call())
        except BaseException as error:
            future.set_exception(error)


@cache
def _libraries() -> ThreadpoolController:
    return ThreadpoolController()  # finding them takes longer than a query


@contextmanager
def libraries_on_one_thread() -> Iterator[None]:
    """BLAS and OpenCV would each start a thread a core under every worker of ours."""
    before = cv2.getNumThreads()
    cv2.setNumThreads(1)
    try:
        with _libraries().limit(limits=1, user_api="blas"):
            yield
    finally:
        cv2.setNumThreads(before)


@contextmanager
def short_turns() -> Iterator[None]:
    """A thread that wants the GIL only to start its next kernel should not wait out another's usual 5 ms."""
    before = sys.getswitchinterval()
    sys.setswitchinterval(min(before, TURN))
    try:
        yield
    finally:
        sys.setswitchinterval(before)


def return_freed_memory() -> None:
    """glibc keeps for each thread the most that it ever needed, so a long ingest would grow with every rare peak."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(ctypes.c_size_t(0))


def ahead[Item](items: Iterable[Item], count: int) -> Iterator[Item]:
    """The same items, each drawn `count` places before it is yielded. Drawing one starts its work."""
    window: deque[Item] = deque()
    for item in items:
        window.append(item)
        if len(window) > count:
            yield window.popleft()
    yield from window
