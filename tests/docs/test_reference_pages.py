"""The generated pages, and the option help behind them."""

import importlib
import json
import runpy
from pathlib import Path

import pytest
from attrs import field, frozen, validators
from places import ROOT

import glyphforge
from glyphforge.core.recipe.option_help import options_of
from glyphforge.core.recipe.schema import Data, Training


@pytest.fixture(scope="module")
def script():
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(ROOT / "scripts")
        return runpy.run_path(str(ROOT / "scripts" / "build_reference.py"))


@pytest.fixture(scope="module")
def pages(script):
    return script["pages"]()


def test_the_reference_is_up_to_date(pages):
    stale = [file.name for file, page in pages.items() if file.read_text(encoding="utf-8") != page]
    assert not stale, "run python scripts/build_reference.py"


def test_every_name_and_option_has_a_meaning(script, pages):
    assert [line for page in pages.values() for line in script["undocumented"](page)] == []


def test_a_missing_docstring_is_found(script):
    bare = importlib.import_module("reference_pages.definitions").find(
        "glyphforge.text.bidi", "Run"
    )
    section = "\n".join(script["api"].section(bare))
    assert "`Run` class: | `start: int`" in next(script["undocumented"](section))


def test_the_api_page_has_every_name_that_python_sees(script, pages):
    page = pages[ROOT / "docs" / "reference" / "api.md"]
    for package in script["api"].PACKAGES:
        part = page.partition(f"\n## `{package}`\n")[2].partition("\n## ")[0]
        missing = [n for n in importlib.import_module(package).__all__ if f"### `{n}` " not in part]
        assert not missing
    assert all(f"### `{name}` class" in page for name in ("Drawn", "Generated", "Inspection"))


def test_every_number_of_a_built_in_has_a_range():
    built_in = [
        each.component.load() for each in glyphforge.plugins().installed if each.is_built_in
    ]
    unbounded = [
        f"{cls.__name__}.{option.name}"
        for cls in (Data, Training, *built_in)
        for option in options_of(cls)
        if "number" in option.type and not option.range
    ]
    assert not unbounded


@frozen(kw_only=True)
class Ranged(glyphforge.Loss):
    closed: int | None = field(
        default=None, validator=validators.optional(glyphforge.between(1, 9))
    )
    open: float = field(default=0.5, validator=[validators.lt(1), validators.gt(0)])
    mode: str = field(default="a", validator=validators.in_({"b", "a"}))
    table: Path = Path("a.tsv")


def test_a_range_is_read_from_the_validators():
    options = {option.name: option for option in options_of(Ranged)}
    assert options["closed"].takes == "a whole number, from 1 to 9"
    assert options["open"].takes == "a number, above 0 and below 1"
    assert options["mode"].takes == "text, one of a, b"
    assert (options["table"].takes, options["table"].shown_default) == ("a path", '"a.tsv"')


def test_the_command_shows_ranges(cli):
    (described,) = json.loads(cli("plugins", "r1", "--json")[1])
    assert [option["range"] for option in described["options"]] == ["at least 0", "at least 1", ""]
    assert "at least 1" in " ".join(cli("plugins", "r1")[1].split())
