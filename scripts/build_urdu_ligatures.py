"""Rebuild the ranking of Urdu ligatures.

pip install wordfreq==3.1.1
python scripts/build_urdu_ligatures.py
"""

from collections import defaultdict
from importlib.metadata import version

import regex
from registry_packages import REPOSITORY
from wordfreq import get_frequency_dict

from glyphforge.text.arabic import ligatures
from glyphforge.text.items import normalize

OUT = REPOSITORY / "glyphforge" / "bundled" / "urdu-ligatures.txt"
WORDFREQ_VERSION = "3.1.1"
COUNT = 2000
ARABIC_LETTERS = regex.compile(r"[\p{Script=Arabic}&&\p{Lo}]+", regex.VERSION1)


def main() -> None:
    if version("wordfreq") != WORDFREQ_VERSION:
        raise SystemExit(f"Run `pip install wordfreq=={WORDFREQ_VERSION}` first.")
    frequency: defaultdict[str, float] = defaultdict(float)
    for word, share in get_frequency_dict("ur").items():
        for ligature in ligatures(normalize(word, "ur")):
            if ARABIC_LETTERS.fullmatch(ligature):
                frequency[ligature] += share
    ranking = sorted(frequency, key=lambda ligature: (-frequency[ligature], ligature))[:COUNT]
    OUT.write_text("\n".join(ranking) + "\n", encoding="utf-8", newline="\n")
    for count in (317, COUNT):
        covered = sum(frequency[ligature] for ligature in ranking[:count])
        print(f"The top {count} cover {covered / sum(frequency.values()):.1%} of running text.")


if __name__ == "__main__":
    main()
