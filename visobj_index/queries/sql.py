"""The SQL functions visobj_contains and visobj_find."""

import json
import os
import sqlite3
import sys
from functools import cached_property

from ..errors import UnreadableImage, VisobjError
from ..index import Index


class Functions:
    """They open the index on a connection of their own: the caller's is in the middle of a statement."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def answer(self, question: str, image: object, limit: object = 20) -> str | None:
        if image is None:
            return None
        try:
            if not isinstance(image, str | bytes):
                raise VisobjError("the image must be a path or a blob")
            if not isinstance(limit, int):
                raise VisobjError("the limit must be a whole number; 0 is all")
            rows = (
                self._index.contains(image) if question == "contains" else self._index.find(image, limit=limit or None)
            )
        except VisobjError as error:
            # SQLite reports only that the function raised an exception.
            print(f"visobj_{question}: {ascii(str(error))[1:-1]}", file=sys.stderr)
            if isinstance(error, UnreadableImage):  # one bad row must not end a long query
                return None
            raise
        return json.dumps([vars(row) for row in rows])

    @cached_property
    def _index(self) -> Index:
        ((file,),) = self._connection.execute("select cast(file as blob) from pragma_database_list where name = 'main'")
        if not file:
            raise VisobjError("the database must be a file")
        return Index(os.fsdecode(file))
