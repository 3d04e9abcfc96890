"""Kill a run at random moments, and fill its disk. It must end as an undisturbed one does.

    python benchmarks/faults.py [--small-disk FOLDER]

FOLDER lies on a file system of about 50 MB, such as a tmpfs, which this fills for a moment.
"""

import argparse
import contextlib
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from glyphforge.model.storage import load_metadata, load_tensors

KILLS = 20
MOST_BALLAST = 2**28
FILES = ("model.safetensors", "checkpoint.safetensors", "metrics.jsonl")
# It saves after every step, so that many kills land in a save.
SETTINGS = ("training.checkpoint_seconds=0", "training.batch_size=1", "metrics={}", "data.size=32")


def start(out: Path) -> "subprocess.Popen[str]":
    command = [sys.executable, "-m", "glyphforge", "run", "strokegan", "--steps=200"]
    command += [f"--out={out}", *(f"--set={setting}" for setting in SETTINGS)]
    environment = os.environ | {"OMP_NUM_THREADS": "1"}
    return subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True)


def start_training(out: Path) -> "subprocess.Popen[str]":
    """Returns when the data is loaded and the run is about to write."""
    process = start(out)
    assert process.stderr
    if not any(line.startswith("Device") for line in process.stderr):
        sys.exit("The run did not start.")
    return process


def saved_step(out: Path) -> int:
    for name in FILES[:2]:
        if (out / name).exists():
            load_tensors(out / name)
    return int(load_metadata(out / FILES[1])["step"]) if (out / FILES[1]).exists() else 0


def finish(out: Path) -> list[bytes]:
    process = start(out)
    errors = process.communicate()[1]
    if process.returncode:
        sys.exit(errors)
    return [(out / name).read_bytes() for name in FILES]


def kill_repeatedly(out: Path) -> None:
    moments, steps = random.Random(0), [0]
    for _ in range(KILLS):
        process = start_training(out)
        time.sleep(moments.uniform(0, 0.4))
        process.kill()
        process.communicate()
        steps.append(saved_step(out))
    print("Saved steps after each kill:", steps[1:])
    if steps != sorted(steps):
        sys.exit("A saved step was lost.")


def fill_the_disk(out: Path) -> None:
    process, ballast = start_training(out), out.with_name("ballast")
    while saved_step(out) < 20:
        time.sleep(0.05)
    with ballast.open("wb", buffering=0) as file:
        while process.poll() is None:  # each save frees the space of the one before
            with contextlib.suppress(OSError):
                file.write(bytes(2**20))
    print(process.communicate()[1].strip(), f"(step {saved_step(out)})")
    ballast.unlink()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--small-disk", type=Path, metavar="FOLDER")
    small_disk = parser.parse_args().small_disk
    if small_disk and shutil.disk_usage(small_disk).total > MOST_BALLAST:
        parser.error(f"{small_disk} is on a disk too large to fill")
    with contextlib.ExitStack() as folders:
        scratch = Path(folders.enter_context(tempfile.TemporaryDirectory()))
        wanted = finish(scratch / "undisturbed")
        trials = [(kill_repeatedly, scratch / "killed")]
        if small_disk:
            small = Path(folders.enter_context(tempfile.TemporaryDirectory(dir=small_disk)))
            trials.append((fill_the_disk, small / "filled"))
        for disturb, out in trials:
            disturb(out)
            if finish(out) != wanted:
                sys.exit(f"The {out.name} run ended differently.")
            print(f"The {out.name} run ended bit-identical.")


if __name__ == "__main__":
    main()
