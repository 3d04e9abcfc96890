import tomllib

import pytest
import tomli_w

from glyphforge import GlyphforgeError, bundled_recipes, load_recipe
from glyphforge.core.recipe.loading import parse_setting

STROKEGAN = bundled_recipes()["strokegan"].read_text(encoding="utf-8")


@pytest.mark.parametrize("name", bundled_recipes())
def test_a_bundled_recipe_resolves_to_one_that_reads_back_equal(name, tmp_path):
    recipe = load_recipe(name, target="bundled:kai")
    (tmp_path / "copy.toml").write_text(tomli_w.dumps(recipe.table()), encoding="utf-8")
    assert load_recipe(tmp_path / "copy.toml").table() == recipe.table()


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("generator.sprade=2", "generator.sprade is not an option. Did you mean 'spread'?"),
        ("trainign.steps=2", "Did you mean 'training'?"),
        ("generator.channels=3.7", "generator.channels must be a whole number, not 3.7"),
        ("generator.channels=true", "generator.channels must be a whole number"),
        ('data.align="false"', "data.align must be true or false"),
        ("data.channels=true", "data.channels must be 1 or 3"),
        ("data.held_out_texts=永和", "must be a list"),
        ("training.betas=[0.5]", "training.betas must be a list of 2"),
        ("training.learning_rate=nan", "training.learning_rate must be a number"),
        ("training.steps=0", "training.steps must be >= 1, not 0"),
        ("data.size=100000", "data.size must be <= 1024"),
        ("data.size=50", "multiples of"),
        ("generator.reverse=both", "must be 'separate' or 'shared' or 'none'"),
        ("generator.use=resnte", "Did you mean 'resnet'?"),
        ("generator.use=os:path", "not a subclass of glyphforge.Generator"),
        ("generator.use=no_such_module:X", "No module named 'no_such_module'"),
        ("generator=3", "generator must be a table"),
        ("losses.stroke.head=stroke", "losses.stroke.head: the recipe has no head named 'stroke'"),
        ("encoders={}", "heads.strokes.encoder: the recipe has no encoder named 'strokes'"),
        ("generator.reverse=none", "losses.cycle needs a way back"),
        ('losses.l1={use="pixel"}', "losses.l1 needs paired rows"),
        ('losses.l1={use="exemplar"}', "reads 'draft_logits', which the warp generator lacks"),
        ("data.target.charset=gb2313", "There is no charset 'gb2313'"),
        ("losses.cycle.weight.x=1", "weight is a value, not a table"),
    ],
)
def test_a_mistake_is_named_by_its_path(setting, message):
    with pytest.raises(GlyphforgeError) as error:
        load_recipe("strokegan", settings=dict([parse_setting(setting)]))
    assert message in str(error.value)


def test_all_mistakes_are_reported_together():
    with pytest.raises(GlyphforgeError, match=r"(?s)2 problems.*data\.sise.*training\.seed"):
        load_recipe("strokegan", settings={"data.sise": 1, "training.seed": "x"})


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_recipe_saved_on_windows_is_the_same(tmp_path, encoding):
    (tmp_path / "r.toml").write_text(STROKEGAN, encoding=encoding, newline="\r\n")
    assert load_recipe(tmp_path / "r.toml").table() == load_recipe("strokegan").table()


def test_paths_are_relative_to_the_recipe(tmp_path):
    table = tomllib.loads(STROKEGAN)
    table["data"]["target"] = {"use": "folder", "path": "my 字/glyphs"}
    (tmp_path / "r.toml").write_text(tomli_w.dumps(table), encoding="utf-8")
    path = load_recipe(tmp_path / "r.toml").target.options.path
    assert path == str(tmp_path.resolve() / "my 字" / "glyphs")


def test_paths_set_on_a_bundled_recipe_are_relative_to_the_working_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    target = load_recipe("strokegan", settings={"data.target.text_file": "more.txt"}).target
    assert target.options.text_file == str(tmp_path.resolve() / "more.txt")


def test_target_tells_a_font_from_a_folder(tmp_path):
    assert load_recipe("strokegan", target=tmp_path).target.use == "folder"
    font = load_recipe("strokegan", target="bundled:noto-sans-tc").target
    assert (font.use, font.options.charset) == ("font", "gb2312-1")


def test_names_of_runs():
    assert load_recipe("paper/strokegan").name == "paper-strokegan"
    assert load_recipe(bundled_recipes()["paper/strokegan"]).name == "paper-strokegan"


def test_handwriting_asks_for_scans():
    with pytest.raises(GlyphforgeError, match="Pass --target"):
        load_recipe("handwriting")
