"""Rebuild what `suggest` lists from nothing: `python scripts/build_drawing_orders.py`.

Run it after a change to the bundled sans sources, or to how parts are found and matched.
"""

from itertools import islice

from registry_packages import REPOSITORY

from glyphforge.apps.fonts.completion.suggest import PLANS, drawing_order
from glyphforge.text.charsets import charset

CHARSETS, LENGTH = ("gb2312-1", "big5-1", "gb2312"), 2000


def main() -> None:
    folder = REPOSITORY / "glyphforge" / "bundled" / PLANS
    folder.mkdir(exist_ok=True)
    for name in CHARSETS:
        order, _ = drawing_order((), charset(name))
        lines = (f"{character}\t{built}\n" for character, built in islice(order, LENGTH))
        (folder / f"{name}.tsv").write_text("".join(lines), encoding="utf-8")


if __name__ == "__main__":
    main()
