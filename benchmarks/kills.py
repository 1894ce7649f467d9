"""Kill `visobj add` at random moments while its folder changes, and check the index after each.

    python benchmarks/kills.py [KILLS]

Whenever a run gets to its end, the index must equal the folder, and a new one is started. The tail is made short, so
that kills also land in the writing and merging of segments.
"""

import random
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from common import photos_of, report

from visobj_index import Index, VisobjError

COMMAND = "from visobj_index import cache, cli; cache.TAIL = 16; print(flush=True); cli.visobj()"
PHOTOS = 140


def shuffle_folder(folder, bin_folder, rng):
    """Delete a file, and put an earlier one back under another name."""
    for path in list(bin_folder.iterdir())[: rng.randrange(2)]:
        path.rename(folder / f"{rng.getrandbits(32):08x}.jpg")
    victim = rng.choice(sorted(folder.iterdir()))
    victim.rename(bin_folder / victim.name)


def main(kills):
    rng, counts = random.Random(0), Counter()
    while counts["kills"] < kills:
        with tempfile.TemporaryDirectory() as scratch:
            db, folder, bin_folder = (Path(scratch, name) for name in ("photos.db", "photos", "bin"))
            folder.mkdir()
            bin_folder.mkdir()
            for path in rng.sample(photos_of("ukbench", "clutter"), PHOTOS):
                shutil.copy(path, folder)
            while True:
                command = [sys.executable, "-c", COMMAND, "add", db, folder]
                with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
                    process.stdout.readline()  # the imports are done
                    # Most die young. Some live on, since a run after a kill first tries the files that were in flight.
                    deadline = time.monotonic() + rng.uniform(0, rng.choice([1.5, 3.5]))
                    while time.monotonic() < deadline and process.poll() is None:
                        time.sleep(0.005)
                    process.kill()
                try:
                    with Index(db) as index:
                        faults, status = index.check(), index.status()
                except VisobjError as error:  # killed before its first commit
                    assert "holds no index" in str(error) or "does not exist" in str(error), error
                    counts["kills"] += 1
                    continue
                counts.update(failed_checks=bool(faults), blamed=len(status.failed))
                if process.returncode >= 0:
                    counts.update(
                        finished=1, wrong_at_end=process.returncode or status.files != len(list(folder.iterdir()))
                    )
                    break
                counts["kills"] += 1
                shuffle_folder(folder, bin_folder, rng)
    report(**counts)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 200)
