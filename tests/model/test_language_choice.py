"""The ligature recipes take their language from the data."""

import pytest
from tiny import write_words

import glyphforge
from glyphforge import load_recipe
from glyphforge.core.recipe.bundled import bundled_recipes
from glyphforge.model.training_data import load_training_data
from glyphforge.text.charsets import charset
from glyphforge.text.languages import language_of

ARABIC, URDU = ["ية", "في", "كل", "له"], ["کے", "ميں", "ہے", "كا"]
SMALL = {"metrics": {}, "data.size": 32, "training.batch_size": 2}


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("یہ کتاب میری ہے", "ur"),
        ("يه كتاب ميري هے", "ur"),
        ("کا کی سب", "ur"),
        ("هذه مدرسة كبيرة", ""),
        ("هذه مدرسة كبيرة " * 9 + "مں", ""),
        ("این خانه بزرگ است", ""),
        ("دا يو ښه سړے دے چې پښتو وايي", ""),
        ("سنڌي ٻولي هڪ ڏاڍي پراڻي آھي", ""),
        ("ئۇيغۇر شەھەر", ""),
    ],
)
def test_only_urdu_is_folded(text, language):
    assert language_of(text.split()) == language


@pytest.mark.parametrize("recipe", [name for name in bundled_recipes() if "ligature" in name])
def test_every_ligature_recipe_follows_its_data(recipe, tmp_path):
    def loaded(labels, name, **settings):
        folder = write_words(tmp_path / name, labels)
        training_data = load_training_data(load_recipe(recipe, target=folder, settings=settings))
        return training_data.recipe.data.language, list(training_data.target.rows_by_text())

    assert loaded(ARABIC, "arabic") == ("", ARABIC)
    assert loaded(URDU, "urdu") == ("ur", ["کے", "میں", "ہے", "کا"])
    assert loaded(ARABIC, "named", **{"data.language": "ur"})[1][0] == "یۃ"


def test_the_bundled_data_is_urdu_to_the_pixel():
    few = {"data.target.samples": 1, "data.size": 32}
    chosen, named = (
        load_training_data(load_recipe("ligature", settings=few | each))
        for each in ({}, {"data.language": "ur"})
    )
    assert (chosen.recipe, chosen.fingerprint()) == (named.recipe, named.fingerprint())
    assert language_of(charset("urdu-2000")) == "ur"


def test_arabic_stays_arabic_in_the_saved_model(tmp_path):
    folder = write_words(tmp_path / "scans", ARABIC)
    run = glyphforge.run("ligature", target=folder, out=tmp_path / "run", steps=1, settings=SMALL)
    (drawn,) = glyphforge.load_model(run.folder).draw("ية")
    assert (drawn.text, drawn.reason) == ("ية", None)


def test_a_run_that_named_urdu_continues_without_naming_it(tmp_path):
    options = {"target": write_words(tmp_path / "scans", URDU), "out": tmp_path / "run"}
    glyphforge.run("ligature", steps=1, settings=SMALL | {"data.language": "ur"}, **options)
    assert glyphforge.run("ligature", steps=2, settings=SMALL, **options).steps == 2
    assert glyphforge.load_model(options["out"]).items("كا") == ["کا"]
