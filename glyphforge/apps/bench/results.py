"""Timings as a table, and as a file that names the machine."""

import json
import platform
from collections.abc import Mapping, Sequence
from contextlib import suppress
from importlib import metadata
from pathlib import Path

import torch
from attrs import asdict

from glyphforge.apps.bench.trial import CONTENDERS, Timing
from glyphforge.support.devices import describe_device
from glyphforge.support.files import write_text


def describe_machine(device: torch.device) -> dict[str, str]:
    processor = platform.processor() or platform.machine()
    with suppress(OSError, StopIteration):  # Linux names the model only here.
        lines = Path("/proc/cpuinfo").read_text(encoding="utf-8").splitlines()
        processor = next(line for line in lines if "model name" in line).partition(": ")[2]
    machine = {"device": describe_device(device), "processor": processor}
    machine |= {"system": platform.system(), "python": platform.python_version()}
    for package in ("glyphforge", "torch", "triton"):
        with suppress(metadata.PackageNotFoundError):
            machine[package] = metadata.version(package)
    if device.type == "cuda":
        machine |= {"cuda": str(torch.version.cuda), "cudnn": str(torch.backends.cudnn.version())}
    return machine


def write_results(path: Path, device: torch.device, **sections: object) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    results = {"machine": describe_machine(device), **sections}
    write_text(path, json.dumps(results, indent=1, ensure_ascii=False, default=asdict) + "\n")


def markdown(rows: Sequence[Mapping[str, str]]) -> str:
    """A table that reads well in a terminal and pastes into the docs. Empty columns go."""
    widths = {
        name: max(len(name), *(len(row[name]) for row in rows))
        for name in rows[0]
        if any(row[name] for row in rows)
    }
    heading = [{name: name for name in widths}, {name: "-" * n for name, n in widths.items()}]
    lines = [
        " | ".join(row[name].ljust(n) for name, n in widths.items()) for row in [*heading, *rows]
    ]
    return "\n".join(f"| {line} |" for line in lines)


def _figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def timings_table(timings: Sequence[Timing]) -> str:
    def cells(timing: Timing) -> dict[str, str]:
        ms, ours = timing.ms, timing.ms.get("ours")
        row = {"case": timing.case, "size": timing.size}
        for name in CONTENDERS:
            ratio = f" ({ms[name] / ours:.2f}×)" if ours and name != "ours" and name in ms else ""
            row[f"{name} ms"] = _figure(ms[name]) + ratio if name in ms else ""
        share = timing.ceiling_share
        return row | {
            "peak MB": " / ".join(_figure(timing.peak_mb[n]) for n in CONTENDERS if n in ms),
            "of ceiling": "" if share is None else f"{share:.0%} {timing.ceiling}",
        }

    return markdown([cells(timing) for timing in timings])
