"""Runs and folders side by side."""

import json
import shutil
import statistics

import numpy as np
import pytest
from glyphforge_builtin.metrics.collapse import Collapse
from PIL import Image
from tiny import HANZI, WORDS, drawn, tiny_run, write_folder, write_words

import glyphforge
from glyphforge import Evidence, Frame, GlyphforgeError, NotJudged, Placement, compare, evaluate
from glyphforge.evaluation.image_folders import training_data_for


def save(images, folder):
    for ink, text in zip(images.inks, images.texts, strict=True):
        Image.fromarray(255 - ink).save(folder / f"{text}.png")
        (folder / f"{text}.gt.txt").write_text(text, encoding="utf-8")


@pytest.fixture(scope="module")
def runs(tmp_path_factory, glyph_folder, glyph_run):
    """Three seeds of one recipe, then a run with another setting."""
    out = tmp_path_factory.mktemp("seeds")
    others = [tiny_run(out / str(seed), glyph_folder, seed=seed).folder for seed in (1, 2)]
    return [
        glyph_run,
        *others,
        tiny_run(out / "x", glyph_folder, {"losses.cycle.weight": 1}).folder,
    ]


def test_seeds_of_one_recipe_get_a_mean_and_a_spread(runs):
    *seeds, other, again = compare([*runs, runs[0] / "model.safetensors"])
    values = [each.metrics["l1"] for each in seeds]
    assert len(set(values)) == 3
    summary = seeds[0].as_json()["over_seeds"]
    assert summary["seeds"] == [0, 1, 2]
    assert summary["mean"]["l1"] == pytest.approx(statistics.mean(values))
    assert summary["spread"]["l1"] == pytest.approx(statistics.stdev(values))
    assert other.over_seeds is None
    assert again.over_seeds == seeds[0].over_seeds


def test_a_run_scores_the_same_alone_and_beside_others(runs):
    alone = evaluate(runs[3], metrics=["collapse", "stroke-error"])
    assert compare(runs[2:], metrics=["collapse", "stroke-error"])[1].rows == alone.rows
    assert list(alone.metrics) == ["l1", "shape_error", "collapse", "stroke_error"]


def test_the_table_has_a_row_a_run_then_the_seeds_and_the_references(runs, cli):
    status, out, _ = cli("evaluate", *runs, "--metric", 'mine={use="ssim"}')
    title, header, *rows = out.splitlines()
    assert (status, header.split()) == (0, ["step", "l1", "shape_error", "mine"])
    assert "3 held-out texts" in title
    assert [row.split()[0] for row in rows] == [*map(str, runs), "3", "real", "control"]
    assert rows[4].count("±") == 3
    assert rows[5].split() == ["real", "0.000", "0.000", "1.000"]


def test_runs_on_other_data_get_a_table_of_their_own(glyph_run, tmp_path, cli):
    other = tiny_run(tmp_path / "run", write_folder(tmp_path / "few", HANZI[:12])).folder
    out = cli("evaluate", glyph_run, other)[1]
    assert out.count("\nreal") == 2


def test_each_score_records_its_weights_samples_and_seed(glyph_run, cli):
    pytest.importorskip("onnxruntime")
    (result,) = json.loads(cli("evaluate", glyph_run, "--metric=ocr", "--seed=7", "--json")[1])
    assert result["methods"]["generated"]["l1"] == {"samples": 3, "weights": None, "seed": 7}
    assert result["methods"]["real"]["ocr"]["weights"] == "PP-OCRv6_rec_small.onnx"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--metric=fdi"], "metrics.fdi.use"),
        (['--metric=f={use="fid", sample=3}'], "Did you mean 'samples'?"),
        (["--seed=-1"], "--seed must be"),
        (["--recipe=ligature"], "--recipe is for folders"),
    ],
)
def test_a_wrong_option_is_named(glyph_run, cli, arguments, message):
    status, _, error = cli("evaluate", glyph_run, *arguments)
    assert status == 1 and message in error


def test_a_folder_beside_a_run_is_scored_on_the_runs_held_out_texts(glyph_run, glyph_folder):
    folder, run = compare([glyph_folder, glyph_run])
    assert (folder.step, folder.texts, folder.data) == (None, 3, run.data)
    assert folder.metrics == run.rows["real"]


def test_a_folder_without_the_held_out_texts_is_refused(glyph_run, tmp_path):
    with pytest.raises(GlyphforgeError, match="none of the texts on which the run is scored"):
        compare([glyph_run, write_folder(tmp_path / "other", "天地玄黄")])


@pytest.fixture
def plain_recipe(tmp_path):
    """strokegan at 32 px, with one quick metric."""
    text = glyphforge.bundled_recipes()["strokegan"].read_text(encoding="utf-8")
    head, _, rest = text.replace("size = 64", "size = 32").partition("[metrics]")
    file = tmp_path / "plain.toml"
    head = head.replace(
        '{ use = "font", path = "bundled:noto-sans-sc" }', '{ use = "font", path = "bundled:kai" }'
    )
    file.write_text(f'{head}[metrics]\nl1 = {{ use = "l1" }}\n{rest[rest.index("[training]") :]}')
    return file


def test_a_folder_alone_is_scored_against_the_real_one(glyph_folder, tmp_path, plain_recipe):
    ours = write_folder(tmp_path / "ours", HANZI[:10] + "天", name="U+{index}.png")
    labels = "".join(f"U+{at}.png\t{text}\n" for at, text in enumerate(HANZI[:10] + "天"))
    (ours / "labels.tsv").write_text(labels, encoding="utf-8")
    result = evaluate(ours, target=glyph_folder, recipe=plain_recipe)
    assert (result.texts, result.metrics["l1"]) == (10, 0)
    assert result.notes == ["Not scored (天): there is no real image of it."]


def test_another_tools_blank_images_count_against_it(glyph_folder, tmp_path, plain_recipe):
    ours = shutil.copytree(glyph_folder, tmp_path / "ours")
    Image.new("L", (32, 32), 255).save(ours / "永.png")
    result = evaluate(ours, target=glyph_folder, recipe=plain_recipe)
    assert result.texts == 24
    assert result.metrics["l1"] == pytest.approx(1 / 24, rel=0.05)


@pytest.mark.parametrize(
    ("texts", "frame", "font"),
    [
        (["کا", "کے", "میں"], Frame("ligature", 64), "bundled:noto-nastaliq-urdu"),
        (WORDS[:2], Frame("word", 48), "bundled:noto-naskh-arabic"),
        ("ABC", Frame("character", 64), "bundled:noto-sans-sc"),
    ],
)
def test_a_target_font_draws_the_folders_texts(tmp_path, texts, frame, font):
    save(drawn(texts, frame, font), tmp_path)
    corpus = training_data_for([tmp_path], font, None, None)
    assert corpus.recipe.data.unit == frame.unit
    assert set(texts) <= set(corpus.target.texts)


def test_a_folder_that_drops_texts_is_not_set_beside_the_run(glyph_run, tmp_path, cli):
    held_out = (glyph_run / "held-out.txt").read_text(encoding="utf-8").split()
    _, out, error = cli("evaluate", glyph_run, write_folder(tmp_path / "few", held_out[:2]))
    assert "On 3 held-out texts" in out and "On 2 held-out texts" in out
    assert "do not compare" in error


def test_a_word_run_and_its_own_files_score_alike(word_folder, tmp_path):
    small = {"generator.channels": 4, "discriminators.main.channels": 4}
    small["metrics"] = {"sharpness": {"use": "sharpness"}}
    run = glyphforge.run(
        "handwriting", target=word_folder, out=tmp_path / "r", steps=1, settings=small
    )
    glyphforge.generate(
        run.folder, tmp_path / "g", text_file=run.folder / "held-out.txt", count=200
    )
    ours, files = compare([run.folder, tmp_path / "g"])
    assert files.metrics == ours.metrics


def test_other_margins_are_not_taken_for_wrong_shapes(glyph_folder, tmp_path, plain_recipe):
    save(drawn(HANZI, Frame("character", 128, placement=Placement(0.85, 0.85, 0.03))), tmp_path)
    result = evaluate(tmp_path, target=glyph_folder, recipe=plain_recipe)
    assert result.metrics["l1"] < 0.06
    assert "scaled by 1.1" in result.notes[0]


def test_noise_and_black_images_are_scored_as_failures(
    glyph_folder, tmp_path, plain_recipe, recwarn
):
    real = drawn(HANZI, Frame("character", 32))
    noise = np.random.default_rng(0).integers(256, size=(24, 32, 32), dtype=np.uint8)
    save(real.with_inks(noise), tmp_path)
    assert evaluate(tmp_path, target=glyph_folder, recipe=plain_recipe).metrics["l1"] > 0.4
    save(real.with_inks(np.full((24, 50, 50), 255, np.uint8)), tmp_path)
    assert "blank" in evaluate(tmp_path, target=glyph_folder, recipe=plain_recipe).notes[0]
    assert not [each for each in recwarn if each.category is RuntimeWarning]


def test_a_folder_of_words_is_framed_as_words(word_folder, tmp_path):
    quick = {name: {"use": "sharpness"} for name in ("content_accuracy", "long_word_accuracy")}
    result = evaluate(write_words(tmp_path / "ours", WORDS[:2]), target=word_folder, metrics=quick)
    assert (result.texts, result.methods["generated"]["diversity"]["samples"]) == (2, 12)
    assert list(result.rows) == ["generated", "real"]


def test_a_folder_needs_labels_and_real_images(glyph_folder, tmp_path):
    with pytest.raises(GlyphforgeError, match="name the real ones with --target"):
        evaluate(glyph_folder)
    with pytest.raises(GlyphforgeError, match="share no text"):
        evaluate(write_folder(tmp_path / "other", "天地玄黄"), target=glyph_folder)
    with pytest.raises(GlyphforgeError, match="labelled images"):
        evaluate(
            write_folder(tmp_path / "bare", "天地", name="scan-{index}.png"), target=glyph_folder
        )


def test_collapse_counts_the_texts_that_share_an_image():
    real = drawn(HANZI, Frame("character", 64))
    evidence = Evidence(None, real, real, real, None)
    assert Collapse().score(real, evidence) == 0
    assert Collapse().score(real.with_inks(100 + ink // 5 for ink in real.inks), evidence) == 0
    rng = np.random.default_rng(0)
    # Fainter and a little noisy, as a collapsed generator's copies are.
    copies = [
        (0.7 * real.inks[0] + rng.integers(8, size=(64, 64))).astype(np.uint8) for _ in range(5)
    ]
    score = Collapse().score(real.with_inks([real.inks[0], *copies, *real.inks[6:]]), evidence)
    assert (score, score.facts["most_texts_alike"]) == (6 / 24, 6)
    assert Collapse().score(real.with_inks([0 * real.inks[0]] * 24), evidence) == 1
    with pytest.raises(NotJudged):
        Collapse().score(real.select([0]), evidence)


@pytest.mark.parametrize("faint", [0, 60])
def test_blank_output_never_ranks_above_the_control(tmp_path, glyph_folder, faint):
    for file in glyph_folder.iterdir():
        picture = np.asarray(Image.open(file)).astype(int)
        Image.fromarray((255 - (255 - picture) * faint // 255).astype(np.uint8)).save(
            tmp_path / file.name
        )
    recipe = glyphforge.init("strokegan", tmp_path / ".recipe.toml")
    recipe.write_text(
        recipe.read_text().replace("size = 64", "size = 32").partition("[metrics]")[0]
    )
    names = ["l1", "ssim", "shape-error", "specks"]
    rows = glyphforge.evaluate(tmp_path, target=glyph_folder, recipe=recipe, metrics=names).rows
    ours, control = rows["generated"], rows["control"]
    assert (ours["l1"], ours["ssim"], ours["specks"]) == (1, 0, 1)
    assert ours["shape_error"] > control["shape_error"]
