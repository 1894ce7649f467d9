"""Users' text, made safe for a terminal, a page, a spreadsheet or a file's name."""

import csv
import json
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from typing import IO, Any

# Control characters, those that reorder text, the stand-ins for bytes that are not UTF-8, and two that XML forbids.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
SLUG_BYTES = 80


def printable(value: object) -> str:
    """A file's name must not be able to move the cursor or recolour the terminal."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1].replace("\\udc", "\\x"), str(value))


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def folded(text: str) -> str:
    """Without case and accents, for searching."""
    return "".join(one for one in unicodedata.normalize("NFKD", text.casefold()) if not unicodedata.combining(one))


def file_name(number: int, text: str | None) -> str:
    """The number keeps names apart, and away from those that a system reserves."""
    words = "".join(one if unicodedata.category(one)[0] in "LMN" else " " for one in text or "").split()
    return "-".join([str(number), *words]).encode()[:SLUG_BYTES].decode(errors="ignore").rstrip("-")


def write_csv(file: IO[str], columns: Sequence[str], rows: Iterable[Mapping[str, Any]]) -> None:
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(columns)
    writer.writerows([_csv_cell(row[column]) for column in columns] for row in rows)


def _csv_cell(value: Any) -> Any:
    if isinstance(value, list):
        return json.dumps(value)
    if isinstance(value, str):  # a spreadsheet would run a leading = + - or @ as a formula
        return "'" * value.lstrip().startswith(("=", "+", "-", "@")) + printable(value)
    return value
