"""A run that began with an earlier edition of a bundled recipe goes on with the same command."""

import pytest
from tiny import TINY, tiny_run

import glyphforge
from glyphforge.core.recipe.bundled import earlier_editions
from glyphforge.core.recipe.loading import recipe_editions

RECIPES = glyphforge.bundled_recipes()


@pytest.mark.parametrize("name", [name for name in RECIPES if earlier_editions(RECIPES[name])])
def test_each_earlier_edition_loads_and_differs(name):
    now, *earlier = recipe_editions(name, None, "bundled:kai", None, None)
    assert len(earlier) == len(earlier_editions(RECIPES[name]))
    assert all(each.table() != now.table() for each in earlier)


def test_the_same_command_continues_such_a_run_and_no_other(tmp_path, glyph_folder, caplog):
    caplog.set_level("INFO", "glyphforge")
    (edition,) = earlier_editions(RECIPES["strokegan"])
    glyphforge.run(edition, target=glyph_folder, out=tmp_path, settings=TINY)
    with pytest.raises(glyphforge.GlyphforgeError, match=r"training\.seed was 0"):
        tiny_run(tmp_path, glyph_folder, steps=6, seed=1)
    assert tiny_run(tmp_path, glyph_folder, steps=6).steps == 6
    assert "an earlier edition" in caplog.text
    assert glyphforge.load_model(tmp_path).header.recipe["losses"]["cycle"]["every"] == 1
