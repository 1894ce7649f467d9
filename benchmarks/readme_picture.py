"""Draw the README's picture from the demo.

python benchmarks/readme_picture.py
"""

import tempfile
from pathlib import Path

from visobj_index import Index
from visobj_index.scenes import write_scenes

with tempfile.TemporaryDirectory() as scratch, Index(Path(scratch, "demo.db"), create=True) as index:
    index.add(list(write_scenes(Path(scratch))))
    index.draw_sheet(Path(__file__).parents[1] / "docs" / "demo.jpg", *(one.object_id for one in index.objects()[-2:]))
