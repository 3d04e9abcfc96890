"""The proof sheet: one page that holds the new font and needs nothing else."""

import hashlib
import itertools
import re
from importlib.resources import files
from pathlib import Path

from jinja2 import Environment, StrictUndefined

from glyphforge.apps.fonts.proof.contents import Contents, outline_packs, page_data
from glyphforge.apps.report.html import data_uri
from glyphforge.support.console import log
from glyphforge.support.files import write_text

_SCRIPTS = ("font", "words", "marks", "drawing", "finding", "grid", "inspector", "text", "main")


def write_proof_sheet(out: Path, contents: Contents) -> Path:
    """Write it beside the font, under the first name that no page of the user's has."""
    usual = out.with_suffix(".proof.html")
    others = (out.with_suffix(f".proof-{number}.html") for number in itertools.count(2))
    sheet = next(filter(_may_replace, itertools.chain([usual], others)))
    if sheet != usual:
        log.warning("%s is yours, so the proof sheet is %s.", usual, sheet)
    page = _page(contents)
    write_text(sheet, page + _seal(page))
    return sheet


def _seal(page: str) -> str:
    return f"\n<!-- {hashlib.sha256(page.encode()).hexdigest()} -->\n"


def _may_replace(sheet: Path) -> bool:
    """Whether it is absent, or a proof sheet just as it was written."""
    if not sheet.is_file():
        return not sheet.exists()
    page, length = sheet.read_text(encoding="utf-8", errors="replace"), len(_seal(""))
    # The first format has no seal, and another name for its marks.
    is_unsealed = re.search(r'\nconst store = "glyphforge-[0-9a-f]{64}";', page)
    return page[-length:] == _seal(page[:-length]) or bool(is_unsealed and page.endswith("</html>"))


def _read(name: str) -> str:
    return (files("glyphforge.apps.fonts.proof") / "page" / name).read_text(encoding="utf-8")


def _page(contents: Contents) -> str:
    environment = Environment(autoescape=True, undefined=StrictUndefined)
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    return environment.from_string(_read("proof.html")).render(
        style=_read("proof.css"),
        script="\n".join(_read(f"{name}.js") for name in _SCRIPTS),
        data=page_data(contents),
        packs=outline_packs(contents),
        font=data_uri(contents.font, "font/sfnt"),
    )
