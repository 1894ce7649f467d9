"""Threads for the compiled kernels, which run without the GIL."""

import os
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import TypeVar

import cv2
from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def pool(workers: int) -> Iterator[ThreadPoolExecutor]:
    """On the way out it waits for nothing, so that Ctrl-C stops at once."""
    executor = ThreadPoolExecutor(workers, "visobj")
    try:
        yield executor
    finally:
        executor.shutdown(wait=False, cancel_futures=True)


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


def ahead(items: Iterable[Item], count: int) -> Iterator[Item]:
    """The same items, each drawn `count` places before it is yielded. Drawing one starts its work."""
    window: deque[Item] = deque()
    for item in items:
        window.append(item)
        if len(window) > count:
            yield window.popleft()
    yield from window
