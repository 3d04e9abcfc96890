"""Every relative link in the Markdown files leads to a file, and to a heading if it names one."""

import re
from collections import Counter
from urllib.parse import unquote, urlsplit

from places import ROOT

FOLDERS = ("docs", "benchmarks", "plugins", "recipes")
PAGES = [*ROOT.glob("*.md"), *(page for name in FOLDERS for page in (ROOT / name).rglob("*.md"))]


def prose(page):
    return re.sub(r"(?ms)^ *```.*?^ *```", "", page.read_text(encoding="utf-8"))


def anchors(page):
    """As GitHub makes them. A repeated heading gets a number."""
    seen = Counter()
    for heading in re.findall(r"(?m)^#+ (.*)", prose(page)):
        words = re.sub(r"\]\(.*?\)", "", heading)
        anchor = re.sub(r"[^\w\- ]", "", words.lower()).replace(" ", "-")
        yield f"{anchor}-{seen[anchor]}" if seen[anchor] else anchor
        seen[anchor] += 1


def broken_links(page):
    known = {}
    for link in re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`\n]*`", "", prose(page))):
        scheme, _, path, _, anchor = urlsplit(unquote(link))
        file = page.parent / path if path else page
        if scheme:
            continue
        if anchor and file.suffix == ".md" and file.exists() and file not in known:
            known[file] = set(anchors(file))
        if not file.exists() or (anchor and anchor not in known.get(file, [anchor])):
            yield link


def test_every_link_resolves():
    assert len(PAGES) > 10
    broken = [f"{page.relative_to(ROOT)}: {link}" for page in PAGES for link in broken_links(page)]
    assert not broken


def test_a_broken_link_is_found(tmp_path):
    page = tmp_path / "a.md"
    page.write_text("# It's `on`\n[a](#its-on) [b](a.md#off) [c](b.md) `[d](e)` [f](https://g)")
    assert list(broken_links(page)) == ["a.md#off", "b.md"]
