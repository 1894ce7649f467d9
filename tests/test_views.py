"""The views and the manual's queries, in tools that know nothing of visobj."""

import asyncio
import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from datasette.app import Datasette

MANUAL = (Path(__file__).parents[1] / "docs" / "sql.md").read_text()
QUERIES = re.findall(r"```sql\n(.*?)```", MANUAL.partition("## Five queries")[2].partition("\n## ")[0], re.DOTALL)
VIEWS = {"visobj_photos": 18, "visobj_objects": 6, "visobj_sightings": 36}


def test_datasette_shows_the_views_and_runs_the_queries(indexed):
    async def rows(path, **parameters):
        response = await Datasette([str(indexed)]).client.get(
            f"/scenes{path}.json", params=parameters, follow_redirects=True
        )
        return response.raise_for_status().json()["rows"]

    assert {view: len(asyncio.run(rows(f"/{view}"))) for view in VIEWS} == VIEWS
    assert asyncio.run(rows("/visobj_changes"))
    assert len(QUERIES) == 5 and all(asyncio.run(rows("", sql=sql)) for sql in QUERIES)


@pytest.mark.skipif(not shutil.which("sqlite3"), reason="the sqlite3 shell is not installed")
def test_the_sqlite3_shell_does_too(indexed):
    def rows(sql):
        return json.loads(subprocess.check_output(["sqlite3", "-readonly", "-json", indexed, sql]))

    assert {view: len(rows(f"select * from {view}")) for view in VIEWS} == VIEWS
    assert all(map(rows, QUERIES))
