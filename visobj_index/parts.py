"""What an open index consists of."""

from functools import cached_property
from typing import TYPE_CHECKING

from .store.database import Store
from .workspace import Workspace

if TYPE_CHECKING:
    from .cache import Cache


class Parts:
    def __init__(self, store: Store) -> None:
        self.store, self.workspace = store, Workspace(store.path)

    @cached_property
    def cache(self) -> "Cache":
        """Loaded late, with the heavy libraries."""
        from .cache import Cache

        return Cache(self.store, self.workspace)
