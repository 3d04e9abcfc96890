"""Train the bundled recipes as a user would, and record their scores, time and memory.

    python benchmarks/quality.py --fonts FONTS --words AHAWP [CASE...]

Results go to benchmarks/results/quality.json, one entry a case. docs/results/quality.md says what
FONTS and AHAWP hold. Time and memory are read with wait4, so this needs Linux.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from writers import split_by_writer

from glyphforge import segment

RESULTS = Path(__file__).parent / "results" / "quality.json"


def cases(fonts: Path | None, words: Path | None, out: Path) -> dict[str, list[str]]:
    """Each case's arguments to `glyphforge run`."""
    found = {f"strokegan-seed-{seed}": ["strokegan", f"--seed={seed}"] for seed in (0, 1, 2)}
    found |= {recipe: [recipe] for recipe in ("strokegan-resnet", "cut", "ligature")}
    if fonts:
        for name, source, target in [
            ("sans-to-song", "NotoSansCJK-Regular.ttc", "gbsn00lp.ttf"),
            ("serif-to-round", "NotoSerifCJK-Regular.ttc", "cwyen.ttf"),
        ]:
            found[name] = ["strokegan", f"--source={fonts / source}", f"--target={fonts / target}"]
    if words:
        training, others = split_by_writer(words, out)
        found["handwriting"] = ["handwriting", f"--target={training}", "--set=data.held_out=0.4"]
        for metric in ("content_accuracy", "long_word_accuracy"):
            found["handwriting"].append(f"--set=metrics.{metric}.reference={others.resolve()}")
        cut = out / "cut-ligatures"
        if not cut.exists():
            segment(training, cut)
        found["ligature-real"] = ["ligature", f"--target={cut}", '--set=data.language=""']
    return found


def measure(arguments: list[str], run: Path, checkout: Path | None = None) -> dict[str, object]:
    shutil.rmtree(run, ignore_errors=True)  # a continued run would report too little time
    start = time.monotonic()
    command = [sys.executable, "-m", "glyphforge", "run", *arguments, f"--out={run}"]
    with tempfile.TemporaryDirectory() as cache:  # as in a first run
        environment = os.environ | {"GLYPHFORGE_CACHE": cache}
        if checkout:
            environment["PYTHONPATH"] = os.pathsep.join(map(str, (checkout, checkout / "plugins")))
        _, status, usage = os.wait4(subprocess.Popen(command, cwd=cache, env=environment).pid, 0)
    if status:
        sys.exit(f"{run.name} failed.")
    evaluation = json.loads((run / "evaluation.json").read_text(encoding="utf-8"))
    return {key: value for key, value in evaluation.items() if key != "run"} | {
        "threads": int(os.environ.get("OMP_NUM_THREADS") or os.cpu_count() or 1),
        "wall_seconds": round(time.monotonic() - start),
        "cpu_seconds": round(usage.ru_utime + usage.ru_stime),
        "peak_megabytes": usage.ru_maxrss // 1024,
    }


def absolute(path: str) -> Path:
    return Path(path).resolve()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="CASE", help="by default, all that can run")
    parser.add_argument("--fonts", type=absolute, help="a folder with the fonts of the other pairs")
    parser.add_argument("--words", type=absolute, help="a folder of words with their writers")
    parser.add_argument("--out", type=absolute, default="runs/quality")
    parser.add_argument("--beside", type=absolute, help="another checkout, to run in turn")
    options = parser.parse_args()
    available = cases(options.fonts, options.words, options.out)
    if unknown := set(options.names) - available.keys():
        parser.error(f"no case {', '.join(unknown)}; with these options: {', '.join(available)}")
    for name in options.names or available:
        result = measure(available[name], options.out / name)
        if options.beside:
            other = options.out / f"{name}-beside"
            result["beside"] = measure(available[name], other, options.beside)
        results = json.loads(RESULTS.read_text(encoding="utf-8")) if RESULTS.exists() else {}
        text = json.dumps(dict(sorted((results | {name: result}).items())), indent=1)
        RESULTS.write_text(text + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
