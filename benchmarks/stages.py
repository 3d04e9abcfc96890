"""Time everything around training: starting, drawing, generating, evaluating and saving.

    python benchmarks/stages.py NotoSansCJK-Regular.ttc

The font needs 30,000 hanzi. The rest uses the default recipe. It prints a Markdown table and writes
benchmarks/results/stages.json. Python figures leave out importing; command lines include it.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import torch
from completion import cut_down
from glyphforge_builtin.datasets.font import FontDataset, FontImages

from glyphforge import FilePath, Frame, evaluate, generate, load_model, load_recipe, run
from glyphforge.apps.bench.results import markdown, write_results
from glyphforge.apps.report.page import report_page
from glyphforge.apps.report.sheets import save_preview
from glyphforge.evaluation.references import gather_evidence
from glyphforge.evaluation.results import score
from glyphforge.model.run_folder import RunFolder
from glyphforge.model.training_data import load_training_data
from glyphforge.reading.fonts.font import Font
from glyphforge.text.charsets import charset
from glyphforge.training.loop import Loop
from glyphforge.training.trainer import Trainer

CPU = torch.device("cpu")
RECIPE, STEPS, CHARSET = "strokegan", 20, "gb2312-1"
COMMAND = [sys.executable, "-m", "glyphforge"]

Stage = tuple[str, str, Callable[[], object]]
"""What is timed, through which door, and the work."""


def command(*arguments: object) -> None:
    subprocess.run([*COMMAND, *map(str, arguments)], check=True, capture_output=True)


def until_first_step(out: Path) -> None:
    """Start the default recipe, and end it when its log shows a step."""
    log = RunFolder(out).metrics
    arguments = [*COMMAND, "run", RECIPE, "--device", "cpu", "--out", str(out)]
    with subprocess.Popen(arguments, stderr=subprocess.DEVNULL) as process:
        while not (log.exists() and log.stat().st_size):
            if process.poll() is not None:
                sys.exit(f"This ended before its first step: {' '.join(arguments)}")
            time.sleep(0.02)
        process.kill()


def draw(font: str, count: int) -> None:
    opened = Font(font)
    letters = [c for c in map(chr, sorted(opened.shaper.face.unicodes)) if c.isalpha()]
    drawn = FontImages(opened, FontDataset(path=FilePath(font))).draw(
        Frame("character", 64), letters[:count]
    )
    if len(drawn) + len(drawn.skipped) < count:
        sys.exit(f"{font} has fewer than {count:,} letters.")


def stages(font: str, scratch: Path) -> Iterator[Stage]:
    """What lies between the yields is setting up, and is not timed."""
    yield "start-up to the first step", "command line", partial(until_first_step, scratch / "first")
    yield (
        "start-up to the first step",
        "Python",
        lambda: Trainer(load_training_data(load_recipe(RECIPE)), CPU).step(),
    )
    for count in (7000, 30000):
        yield f"render {count:,} glyphs at 64 px", "Python", partial(draw, font, count)

    trained = scratch / "run"
    run(RECIPE, out=trained, steps=STEPS, device="cpu", settings={"metrics": {}})
    recipe = load_recipe(RECIPE)
    training_data, model = load_training_data(recipe), load_model(trained, device="cpu")
    folder = RunFolder(trained)
    loop = Loop(
        Trainer(training_data, CPU),
        folder,
        model.header,
        partial(save_preview, model, training_data),
    )
    yield "checkpoint", "Python", loop.save

    what, options = f"generate {CHARSET} (3,755 glyphs)", ["--charset", CHARSET, "--device", "cpu"]
    cli = partial(command, "generate", trained, *options, "--out", scratch / "a")
    yield what, "command line", cli
    yield what, "Python", partial(generate, trained, scratch / "b", charset=CHARSET, device="cpu")
    what = "evaluate, without metrics"
    yield what, "command line", partial(command, "evaluate", trained, "--device", "cpu")
    yield what, "Python", partial(evaluate, trained, device="cpu")
    yield "export", "command line", partial(command, "export", trained)
    yield "inspect a font", "command line", partial(command, "inspect", "bundled:kai")
    yield "template", "command line", partial(command, "template", "--out", scratch / "sheets.pdf")
    cut_down("bundled:kai", [*charset(CHARSET)[::10]], drawn := scratch / "drawn.ttf")
    for count in (300, 3755):
        what, text = f"suggest, for a font and {count:,} hanzi", "".join(charset(CHARSET)[:count])
        yield what, "command line", partial(command, "suggest", drawn, "--text", text)

    evidence = gather_evidence(model, training_data)
    evaluation = score(trained, STEPS, model.recipe, evidence)
    yield "report", "Python", partial(report_page, evaluation, evidence, folder.logged(), "")


def clocks() -> tuple[float, float]:
    """Wall time, and processor time with that of finished commands, which Windows leaves out."""
    return time.perf_counter(), sum(os.times()[:4])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("font", help="a font or collection with at least 30,000 letters")
    parser.add_argument("--out", type=Path, default=Path(__file__).parent / "results/stages.json")
    options = parser.parse_args()
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["GLYPHFORGE_CACHE"] = str(Path(scratch, "cache"))
        for stage, through, work in stages(options.font, Path(scratch)):
            before = clocks()
            work()
            wall, processor = (round(b - a, 2) for a, b in zip(before, clocks(), strict=True))
            rows.append({"stage": stage, "from": through, "wall s": wall, "processor s": processor})
    write_results(options.out, CPU, font=Path(options.font).name, stages=rows)
    print(markdown([{name: str(value) for name, value in row.items()} for row in rows]))


if __name__ == "__main__":
    main()
