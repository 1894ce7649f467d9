"""What an open index consists of."""

from functools import cached_property

from .store.database import Store
from .workspace import Workspace
lazy from .cache import Cache


class Parts:
    def __init__(self, store: Store) -> None:
        self.store, self.workspace = store, Workspace(store.path)

    @cached_property
    def cache(self) -> Cache:
        """Made late, since it loads the heavy libraries."""
        return Cache(self.store, self.workspace)
