"""The tutorial's package, as `make test` installs it: through its entry point."""

import re
import unicodedata

import pytest
from places import ROOT
from tiny import HANZI, TINY, write_folder

import glyphforge
from glyphforge.testing import check_component

RECIPE = ROOT / "plugins" / "example" / "hangul.toml"
SYLLABLES = (RECIPE.parent / "syllables.txt").read_text(encoding="utf-8").split()[0][: len(HANZI)]
SETTINGS = TINY | {"metrics": {}}


@pytest.fixture(scope="module")
def sides(tmp_path_factory):
    """No Korean font is bundled, so hanzi stand in under Hangul labels."""
    folders = {}
    for side, font in [("source", "bundled:noto-sans-sc"), ("target", "bundled:kai")]:
        folders[side] = write_folder(tmp_path_factory.mktemp(side), HANZI, font)
        for hanzi, syllable in zip(HANZI, SYLLABLES, strict=True):
            (folders[side] / f"{hanzi}.png").rename(folders[side] / f"{syllable}.png")
    return folders


def test_every_syllable_has_a_code_of_its_own():
    assert glyphforge.plugins().find("encoder", "jamo").distribution == "glyphforge-jamo"
    codes = glyphforge.encode("jamo", "".join(map(chr, range(0xAC00, 0xD7A4))))
    assert len({tuple(each.code) for each in codes}) == 11172
    (han,) = glyphforge.encode("jamo", unicodedata.normalize("NFD", "한"))
    assert [bit for bit, on in enumerate(han.code) if on] == [18, 19, 43]


def test_its_components_keep_their_contracts(sides):
    from glyphforge_jamo.encoder import Jamo
    from glyphforge_jamo.head import Quadrants
    from glyphforge_jamo.loss import CodeEntropy

    check_component(Jamo(), texts=["가", "한"])
    for options in (Quadrants(encoder="jamo"), CodeEntropy(head="jamo", encoder="jamo")):
        check_component(options, recipe=RECIPE, settings=SETTINGS, **sides)


def test_its_recipe_trains_and_generates(sides, tmp_path):
    run = glyphforge.run(RECIPE, out=tmp_path / "run", settings=SETTINGS, **sides)
    assert "generator/jamo" in (run.folder / "metrics.jsonl").read_text()
    assert glyphforge.generate(run.folder, tmp_path / "out", text=SYLLABLES[:2]).written == 2


def test_only_the_example_knows_about_korean():
    for folder in ("glyphforge", "plugins/glyphforge_builtin"):
        for file in (ROOT / folder).rglob("*.py"):
            assert not re.search(r"(?i)korean|hangul|jamo|[가-힣]", file.read_text("utf-8")), file
