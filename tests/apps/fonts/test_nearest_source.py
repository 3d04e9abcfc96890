import json

import pytest

import glyphforge
from glyphforge.apps.fonts.completion.nearest_source import nearest_source
from glyphforge.apps.fonts.completion.sources import Sources, relatives_of
from glyphforge.reading.fonts.font import Font
from glyphforge.text.charsets import charset

BOTH = sorted(set(charset("gb2312-1")) & set(charset("big5-1")))[::25]


@pytest.mark.parametrize(
    ("drawn", "region", "nearest"),
    [
        ("kai", "gb2312-1", "kai-sc"),
        ("noto-sans-sc", "gb2312-1", "hei-sc"),
        ("song-tc", "big5-1", "song-tc"),
        ("noto-sans-tc", "gb2312-1", "hei-tc"),  # Its forms outvote its characters.
    ],
)
def test_the_source_has_the_genre_and_the_forms_of_the_drawn_glyphs(drawn, region, nearest):
    assert nearest_source(Font(f"bundled:{drawn}"), BOTH, region) == f"bundled:{nearest}"


@pytest.mark.parametrize(
    "name", ["hei-sc", "hei-tc", "song-sc", "song-tc", "kai-sc", "noto-sans-sc"]
)
def test_every_source_reaches_all_of_gbks_hanzi(name):
    sources = Sources(Font(f"bundled:{name}"), relatives=relatives_of(f"bundled:{name}"))
    assert all(sources.find(chr(code)) for code in range(0x4E00, 0x9FA6))


def test_suggest_starts_from_nothing(cli):
    status, listed, said = cli("suggest", "--count", 800, "--json")
    suggestions = json.loads(listed)
    characters = {each["character"] for each in suggestions}
    assert status == 0 and len(characters) == 800 and characters <= set(charset("gb2312-1"))
    last = suggestions[-1]
    assert last["share"] == pytest.approx(last["buildable"] / (3755 - 800), abs=1e-4)
    assert last["share"] > 0.6 and f"about {last['share']:.0%}" in said
    assert suggestions[0]["new_strokes"] and suggestions[0]["new_sequences"]


def test_suggest_plans_for_a_text_and_skips_what_has_no_parts(tmp_path):
    (text := tmp_path / "text.txt").write_text("河湖何估沽, abc。", encoding="utf-8")
    suggestions = glyphforge.suggest(text_file=text)
    assert {each.character for each in suggestions} == set("河湖何估沽")
    assert max(each.buildable for each in suggestions) >= 1


@pytest.mark.parametrize("name", ["gb2312", "big5-1", "gbk", "tgh", "big5"])
def test_large_charsets_have_a_list_from_nothing_without_planning(name, monkeypatch):
    monkeypatch.delattr("glyphforge.apps.fonts.completion.suggest.plan")
    characters = {each.character for each in glyphforge.suggest(count=400, charset=name)}
    assert len(characters) == 400 and characters <= set(charset(name))
