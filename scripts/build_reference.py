"""Write the generated pages of docs/reference. It fails if a name or an option has no docstring."""

import sys
from collections.abc import Iterator
from pathlib import Path

from reference_pages import api, options
from reference_pages.markdown import NO_MEANING

FOLDER = Path(__file__).parents[1] / "docs" / "reference"


def pages() -> dict[Path, str]:
    paragraphs = {"api.md": api.paragraphs(), "options.md": options.paragraphs()}
    return {FOLDER / name: "\n\n".join(each) + "\n" for name, each in paragraphs.items()}


def undocumented(page: str) -> Iterator[str]:
    heading = ""
    for line in page.splitlines():
        heading = line.lstrip("# ") if line.startswith("#") else heading
        if NO_MEANING in line:
            yield f"{heading}: {line}"


if __name__ == "__main__":
    missing: list[str] = []
    for file, page in pages().items():
        file.write_text(page, encoding="utf-8", newline="\n")
        missing += undocumented(page)
    if missing:
        sys.exit("\n".join(["These need a docstring:", *missing]))
