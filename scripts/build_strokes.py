"""Rebuild the stroke table from npm's cnchar packages: `python scripts/build_strokes.py`."""

import json
import re
import shutil
from pathlib import Path

from registry_packages import REPOSITORY, npm_package

OUT = REPOSITORY / "glyphforge" / "bundled"
CNCHAR_VERSION = "3.2.6"

# cnchar spells a character's strokes as letters.
USUAL_STROKE = {
    "a": "横折折撇", "b": "竖折", "c": "横折", "d": "点", "e": "横撇", "f": "竖", "g": "竖钩",
    "h": "竖提", "i": "提", "j": "横", "k": "点", "l": "捺", "m": "撇点", "n": "撇折",
    "o": "横折弯钩", "p": "横折提", "q": "横折折折", "r": "横折钩", "s": "撇", "t": "弯钩",
    "u": "竖弯钩", "v": "横折折", "w": "横折折折钩", "x": "竖折折", "y": "斜钩", "z": "竖折折钩",
}  # fmt: skip

# Seven letters stand for two types each. These model-written rules find the other type by its
# neighbours: each pattern matches the one letter that it renames.
OTHER_STROKE = {
    "卧钩": r"(?<=d)y",
    "横撇弯钩": r"w(?=f)",
    "竖折撇": r"(?<=jj)x(?=k$)",
    "横折弯": r"(?<=s)v",
    "竖弯": r"(?<=fcs)b",
    "横斜钩": r"(?<=sjj)o|(?<!s)o(?=jf)|(?<=s)o(?=sk|ek|sfcjf)",
    "横钩": r"(?<=d)e|e(?=g)|(?<=s)e(?=h|sl)|(?<!s)e(?=kkjsk|sj|sfel|fjsl|fjfi)",
}
SLANTED_HOOK_CHARACTERS = "飞飛虱佩珮凰鳳夙"  # their `o` is 横斜钩, but no neighbour shows it


def stroke_names(character: str, letters: str) -> list[str]:
    names = [USUAL_STROKE[letter] for letter in letters]
    if character in SLANTED_HOOK_CHARACTERS:
        names[letters.index("o")] = "横斜钩"
    for name, pattern in OTHER_STROKE.items():
        for match in re.finditer(pattern, letters):
            names[match.start()] = name
    return names


def embedded_table(script: Path, position: int) -> dict[str, str]:
    """One of the JSON tables in a minified script."""
    blobs = re.findall(r"JSON\.parse\('(.*?)'\)", script.read_text(encoding="utf-8"))
    return dict(json.loads(blobs[position]))


def main() -> None:
    simplified = npm_package("cnchar-order", CNCHAR_VERSION)
    traditional = npm_package("cnchar-trad", CNCHAR_VERSION)
    table = embedded_table(traditional / "cnchar.trad.min.js", 1)
    table |= embedded_table(simplified / "cnchar.order.min.js", 0)
    rows = (
        f"{character}\t{' '.join(stroke_names(character, letters))}\n"
        for character, letters in sorted(table.items())
    )
    OUT.mkdir(exist_ok=True)
    (OUT / "strokes.tsv").write_text("".join(rows), encoding="utf-8", newline="\n")
    shutil.copyfile(simplified / "LICENSE", OUT / "strokes.LICENSE.txt")


if __name__ == "__main__":
    main()
