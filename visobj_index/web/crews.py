"""Threads that each own an Index, since one belongs to the thread that opened it."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait

from ..index import Index

PARTING_SECONDS = 1  # a thread that is still busy then is not waited for


class Crew:
    def __init__(self, database: str, size: int) -> None:
        self._database, self._threads = database, [ThreadPoolExecutor(1, "visobj-web") for _ in range(size)]
        self._indexes: dict[ThreadPoolExecutor, Index] = {}
        self._free: asyncio.LifoQueue[ThreadPoolExecutor] = asyncio.LifoQueue()  # the last used has the warmest pages
        for thread in self._threads:
            self._free.put_nowait(thread)

    async def run[Result](self, job: Callable[[Index], Result]) -> Result:
        thread = await self._free.get()
        try:
            return await asyncio.wrap_future(thread.submit(lambda: job(self._index_of(thread))))
        finally:
            self._free.put_nowait(thread)

    def close(self) -> None:
        wait([thread.submit(index.close) for thread, index in list(self._indexes.items())], PARTING_SECONDS)
        for thread in self._threads:
            thread.shutdown(wait=False)

    def _index_of(self, thread: ThreadPoolExecutor) -> Index:
        if thread not in self._indexes:
            self._indexes[thread] = Index(self._database)
        return self._indexes[thread]
