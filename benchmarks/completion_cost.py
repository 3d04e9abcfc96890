"""Time `glyphforge complete` on the 800 Song glyphs that `suggest` lists from nothing.

    python benchmarks/completion_cost.py --characters 20000

The first command trains and makes a font of 3,755, whose share built wholly from parts is
recorded too. The second adds hanzi of GBK to that font.
"""

import json
import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
from completion import CHARSET, DRAWN, cut_down, font_path, parser_for

import glyphforge
from glyphforge.support.files import write_text
from glyphforge.text.charsets import charset


def cost(*arguments: str | Path) -> dict[str, int]:
    command = [sys.executable, "-m", "glyphforge", "complete", "--device", "cpu", *arguments]
    process = subprocess.Popen(command, env=os.environ | {"OMP_NUM_THREADS": "1"})
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit("The command failed.")
    seconds = round(usage.ru_utime + usage.ru_stime)
    return {"cpu_seconds": seconds, "peak_megabytes": usage.ru_maxrss // 1024}


def main() -> None:
    parser = parser_for(__doc__, "completion_cost.json")
    parser.add_argument("--characters", type=int, default=20_000, help="in the larger font")
    options = parser.parse_args()
    options.work /= "cost"
    shutil.rmtree(options.work, ignore_errors=True)
    options.work.mkdir(parents=True)
    given, suggested = options.work / "given.ttf", glyphforge.suggest(count=DRAWN, charset=CHARSET)
    cut_down(font_path("song", options.fonts), [each.character for each in suggested], given)
    out, text, common = options.work / "song.ttf", options.work / "more.txt", charset(CHARSET)
    rare = sorted(set(map(chr, range(0x4E00, 0x9FA6))).difference(common))
    more = np.random.default_rng(0).permutation(rare)[: options.characters - len(common)]
    write_text(text, "".join(more))
    results: dict[str, object] = {"machine": f"{platform.machine()}, one thread"}
    results[f"training and {len(common)} characters"] = cost(
        given, "--out", out, "--charset", CHARSET
    )
    origins = glyphforge.complete(given, out).origins.values()
    results["whole_from_parts"] = round(float(np.mean([each.share == 1 for each in origins])), 3)
    results["whole_as_suggest_estimates"] = suggested[-1].share
    write_text(options.results, json.dumps(results, indent=2) + "\n")
    results[f"{len(more)} more"] = cost(given, "--out", out, "--text-file", text)
    write_text(options.results, json.dumps(results, indent=2) + "\n")
    print(json.dumps(results, indent=2))


if __name__ == "__main__":
    main()
