"""How a module declares what it answers, and on which threads."""

from collections.abc import Callable
from typing import Literal, NamedTuple

from starlette.responses import Response

from ..index import Index
from .asking import Asked

MAX_UPLOAD = 64 * 2**20  # bytes
MAX_JSON = 2**20

Handler = Callable[[Index, Asked], Response]
# Each kind of work has threads of its own, so that a slow search or an edit that waits its turn holds up no page.
Work = Literal["reading", "pulse", "pictures", "searching", "writing"]


class Endpoint(NamedTuple):
    method: str
    path: str
    work: Work
    most_bytes: int
    handler: Handler


class Endpoints(list[Endpoint]):
    def get(self, path: str, work: Work = "reading") -> Callable[[Handler], Handler]:
        return self._adding("GET", path, work, 0)

    def post(self, path: str, work: Work, most_bytes: int = MAX_JSON) -> Callable[[Handler], Handler]:
        return self._adding("POST", path, work, most_bytes)

    def _adding(self, method: str, path: str, work: Work, most_bytes: int) -> Callable[[Handler], Handler]:
        def add(handler: Handler) -> Handler:
            self.append(Endpoint(method, path, work, most_bytes, handler))
            return handler

        return add
