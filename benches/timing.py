"""Times a whole process, and measures its peak memory and disk use."""

import contextlib
import os
import statistics
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Measured:
    seconds: float
    megabytes: float
    scratch_megabytes: float
    messages: str


def bytes_in(files: Iterable[Path]) -> int:
    total = 0
    for file in files:
        with contextlib.suppress(OSError):
            total += file.stat().st_size
    return total


def disk_use(folder: Path | None, pid: int) -> int:
    """The size of the files under `folder`, and of deleted files that the process still holds open."""
    deleted = []
    with contextlib.suppress(OSError):
        deleted = [file for file in Path(f"/proc/{pid}/fd").iterdir() if os.readlink(file).endswith("(deleted)")]
    walk = os.walk(folder) if folder else []
    return bytes_in(deleted) + bytes_in(Path(parent, name) for parent, _, names in walk for name in names)


def measure(command: list[str], server_folder: Path | None = None) -> Measured:
    with tempfile.TemporaryDirectory() as temporary, tempfile.TemporaryFile("w+") as messages:
        folder = server_folder or Path(temporary)
        sizes = [disk_use(folder, 0)]
        # A child inherits its parent's peak memory, so the command is started by a small intermediate process.
        report = Path(temporary, "peak")
        start = time.perf_counter()
        process = subprocess.Popen(
            ["/usr/bin/time", "-f", "%M", "-o", str(report), *command],
            stdout=subprocess.DEVNULL,
            stderr=messages,
            env=os.environ | {"TMPDIR": temporary},
        )
        ended = threading.Event()

        def watch() -> None:
            while not ended.wait(0.5):
                with contextlib.suppress(OSError, ValueError):
                    child = int(Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text())
                    sizes.append(disk_use(folder, child))

        threading.Thread(target=watch).start()
        status = process.wait()
        seconds = time.perf_counter() - start
        ended.set()
        messages.seek(0)
        if status != 0:
            raise SystemExit(f"{command} failed:\n{messages.read()}")
        return Measured(seconds, int(report.read_text()) / 1e3, (max(sizes) - sizes[0]) / 1e6, messages.read())


def median(runs: list[Measured]) -> Measured:
    """The median time, with the largest memory and disk."""
    return Measured(
        statistics.median(run.seconds for run in runs),
        max(run.megabytes for run in runs),
        max(run.scratch_megabytes for run in runs),
        runs[-1].messages,
    )
