"""Time and memory to get from a large folder of scans to a trainer, first and from the cache.

python benchmarks/large_folder.py [COUNT...] [--out FILE]

Each load is a process of its own. Its files and its cache are deleted afterwards.
Peak memory is read in a way that only Linux and macOS have.
"""

import argparse
import io
import json
import multiprocessing
import os
import resource
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import torch
from glyphforge_builtin.datasets.font import FontDataset
from PIL import Image

from glyphforge import FilePath, Frame, load_recipe
from glyphforge.model.training_data import load_training_data
from glyphforge.text.charsets import charset
from glyphforge.training.trainer import Trainer

SCAN_SIZE = 48


def write_scans(folder: Path, count: int) -> None:
    """Loosely cropped hanzi in a subfolder for each writer, labelled by one table."""
    font = FontDataset(path=FilePath("bundled:kai")).build()
    drawn = font.draw(Frame("character", SCAN_SIZE), charset("gb2312-1"))
    files = []
    for index, ink in enumerate(drawn.inks):
        file = io.BytesIO()
        Image.fromarray(255 - np.pad(ink, ((index % 7, 2), (3, index % 5)))).save(file, "PNG")
        files.append(file.getvalue())
    rows = ["file_name\ttext\twriter"]
    for serial in range(count):
        writer, index = divmod(serial, len(files))
        name = f"writer{writer}/scan{serial}.png"
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(files[index])
        rows.append(f"{name}\t{drawn.texts[index]}\t{writer}")
    (folder / "labels.tsv").write_text("\n".join(rows), encoding="utf-8")


def peak_megabytes() -> float:
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 10**6


def load(folder: Path) -> dict[str, object]:
    started, memory = time.process_time(), peak_megabytes()
    training_data = load_training_data(load_recipe("strokegan", target=folder))
    Trainer(training_data, torch.device("cpu"))
    return {
        "processor s": round(time.process_time() - started, 1),
        "added peak MB": round(peak_megabytes() - memory),
        "data": training_data.fingerprint()[:12],
    }


def measure(count: int) -> dict[str, object]:
    with tempfile.TemporaryDirectory() as scratch:
        folder, cache = Path(scratch, "scans"), Path(scratch, "cache")
        os.environ["GLYPHFORGE_CACHE"] = str(cache)
        result: dict[str, object] = {"images": count}
        # Also for writing, since a child's peak starts from its parent's.
        with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
            pool.apply(write_scans, (folder, count))
            result |= {run: pool.apply(load, (folder,)) for run in ("first", "cached")}
        cached = sum(file.stat().st_size for file in cache.rglob("*.npz"))
    return result | {"cache MB": round(cached / 10**6)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("counts", nargs="*", type=int, default=[30_000, 300_000])
    parser.add_argument("--out", type=Path)
    arguments = parser.parse_args()
    results = []
    for count in arguments.counts:
        results.append(measure(count))
        print(json.dumps(results[-1]), flush=True)
    if arguments.out:
        arguments.out.write_text(json.dumps(results, indent=1) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
