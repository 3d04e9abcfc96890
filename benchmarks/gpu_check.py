"""Everything that only a GPU can show: the tests, training against the reference, and speed.

    make gpu-check
    python benchmarks/gpu_check.py --device cpu    # a rehearsal, at small sizes

It stops at its time limit, and writes what it has to benchmarks/results/ after each part.
"""

import argparse
import json
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any, Literal

import torch
from attrs import evolve

from glyphforge import GlyphforgeError, kernels, load_recipe
from glyphforge.apps.bench import meters
from glyphforge.apps.bench.cases import SMALL_STROKEGAN
from glyphforge.apps.bench.results import markdown, timings_table, write_results
from glyphforge.apps.bench.steps import noise_data
from glyphforge.apps.bench.trial import Timing
from glyphforge.model.training_data import TrainingData, load_training_data
from glyphforge.support.devices import choose_device
from glyphforge.training.cuda_graph.capture import Capture
from glyphforge.training.summary import describe_setup
from glyphforge.training.trainer import Trainer

ROOT = Path(__file__).parents[1]
STEPS = 12
# The default recipe, one that takes the residual op, and one that takes the explicit penalty.
RECIPES: dict[str, Mapping[str, object]] = {
    "strokegan": {},
    "paper/strokegan": SMALL_STROKEGAN,
    "ligature": {"data.target.samples": 2},
}
# For an H100, at paper sizes: how many times faster than eager and than compiled PyTorch.
TARGETS = {
    "strokegan-step": (3, 1.1),
    "wgan-gp-iteration": (4, 1.4),
    "gradient-penalty": (4, 1.5),
    "residual-instance-norm": (5, 1.25),
    "residual-batch-norm": (5, 1.25),
    "strokegan-step-batch-64": (3, 1.1),
}
UNTARGETED = ["warp-step", "warp", "residual-layer", "stack-inputs", "bias-leaky-relu", "mask"]
UNTARGETED += ["mask-with-bias-grad", "norms-and-tangent"]


def python(arguments: Sequence[object], deadline: float) -> str:
    """Run a part in a process of its own, which a CUDA fault or the deadline can end."""
    command, seconds = [sys.executable, *map(str, arguments)], deadline - time.monotonic()
    try:
        status = subprocess.run(command, cwd=ROOT, timeout=max(seconds, 0), check=False).returncode
    except subprocess.TimeoutExpired:
        return "out of time"
    return "failed" if status else "passed"


def losses(
    training_data: TrainingData, device: torch.device, reference: bool
) -> tuple[torch.Tensor, str]:
    with kernels.use_reference() if reference else nullcontext():
        trainer = Trainer(training_data, device)
        if reference:
            trainer.capture = Capture(None)
        terms = [term for _ in range(STEPS) for term in trainer.step().values()]
        return torch.stack(terms).double(), describe_setup(trainer)


def compare_training(name: str, device: torch.device) -> dict[str, object]:
    """A GAN amplifies rounding, so allow twice what bf16 itself does to the reference's losses."""
    recipe = load_recipe(name, settings=RECIPES[name])
    training_data = load_training_data(recipe)

    def at(precision: Literal["float32", "bf16"]) -> TrainingData:
        training = evolve(recipe.training, precision=precision)
        return evolve(training_data, recipe=evolve(training_data.recipe, training=training))

    ours, paths = losses(training_data, device, reference=False)
    exact, rounded = (losses(c, device, reference=True)[0] for c in (at("float32"), at("bf16")))
    error, rounding = (float((each - exact).norm() / exact.norm()) for each in (ours, rounded))
    allowed = 2 * rounding + 0.01
    passed = error <= allowed and (device.type != "cuda" or "CUDA graph: yes" in paths)
    outcome = "passed" if passed else "failed"
    return {"outcome": outcome, "paths": paths, "steps": STEPS, "error": error, "allowed": allowed}


def time_layouts(device: torch.device) -> dict[str, float]:
    """Milliseconds for a float32 step of the default recipe, to check `choose_layout` by."""
    data = noise_data(load_recipe("strokegan", settings={"training.precision": "float32"}))
    layouts = torch.channels_last, torch.contiguous_format
    steps = [Trainer(data, device, layout=layout).step for layout in layouts]
    for step in steps:
        meters.run_round(step, STEPS, device)
    seconds = meters.seconds_in_turn(steps, device, time.perf_counter)
    return {str(layout): round(1000 * s, 3) for layout, s in zip(layouts, seconds, strict=True)}


def against_targets(timings: Sequence[Timing]) -> list[dict[str, str]]:
    paper = {timing.case: timing.ms for timing in timings if timing.size == "paper"}
    rows = []
    for case, targets in TARGETS.items():
        for baseline, target in zip(("eager", "compiled"), targets, strict=True):
            ms = paper.get(case, {})
            ratio = ms[baseline] / ms["ours"] if baseline in ms else None
            outcome = "not timed" if ratio is None else "passed" if ratio >= target else "missed"
            row = {"case": case, "against": baseline, "target": f"{target}×"}
            rows.append(row | {"ratio": f"{ratio:.2f}×" if ratio else "", "outcome": outcome})
    return rows


def time_cases(device: torch.device, size: str, deadline: float) -> tuple[str, list[Timing]]:
    gpu = device.type == "cuda"
    names = [*TARGETS, *UNTARGETED] if gpu and size == "paper" else []  # those with a target first
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder, "bench.json")
        bench = ["-m", "glyphforge", "bench", *names, "--size", size, "--device", device]
        outcome = python([*bench, "--out", out], deadline)
        saved = json.loads(out.read_text(encoding="utf-8"))["timings"] if out.exists() else []
    return outcome, [Timing(**each) for each in saved]


def check(device: torch.device, out: Path, deadline: float) -> Mapping[str, str]:
    """Each part's outcome."""
    gpu = device.type == "cuda"
    outcomes: dict[str, str] = {}
    results: dict[str, Any] = {"outcomes": outcomes, "training": {}, "timings": []}

    def note(part: str, outcome: str) -> None:
        outcomes[part] = outcome
        write_results(out, device, **results)

    for name in RECIPES:
        try:
            results["training"][name] = compare_training(name, device)
        except (GlyphforgeError, RuntimeError) as error:
            results["training"][name] = {"outcome": "failed", "reason": str(error)}
        note(f"training {name}", results["training"][name]["outcome"])
    results["float32 step by layout"] = time_layouts(device)
    # Compiling for cards that are not there says nothing more on one that is.
    tests = ["tests/kernels", "tests/training/test_capture.py", "-k", "not without_spills"]
    note("tests", python(["-m", "pytest", "-q", *tests], deadline))
    for size in ("paper", "small") if gpu else ("small",):
        outcome, timings = time_cases(device, size, deadline)
        results["timings"] += timings
        note(f"benchmarks, {size}", outcome)
    if results["timings"]:
        print(timings_table(results["timings"]))
    results["targets"] = rows = against_targets(results["timings"])
    print(markdown(rows))
    is_h100 = gpu and "H100" in torch.cuda.get_device_name(device)
    reached = all(row["outcome"] == "passed" for row in rows)
    note("targets", "not judged" if not is_h100 else "passed" if reached else "missed")
    return outcomes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--device", choices=["cuda", "cpu"], default="cuda")
    parser.add_argument("--minutes", type=float, default=9.5, help="the time limit")
    parser.add_argument("--out", type=Path, help="by default, a file named after the card")
    options = parser.parse_args()
    deadline = time.monotonic() + 60 * options.minutes
    if options.device == "cuda" and not torch.cuda.is_available():
        sys.exit("PyTorch finds no GPU here. To rehearse on the CPU, pass --device cpu.")
    device = choose_device(options.device)
    card = torch.cuda.get_device_name(device) if device.type == "cuda" else "rehearsal"
    name = re.sub(r"\W+", "-", f"gpu-check {card}".lower())
    out = options.out or ROOT / "benchmarks" / "results" / f"{name}.json"
    outcomes = check(device, out, deadline)
    print(*(f"{part}: {outcome}" for part, outcome in outcomes.items()), f"Wrote {out}", sep="\n")
    sys.exit(any(outcome not in ("passed", "not judged") for outcome in outcomes.values()))


if __name__ == "__main__":
    main()
