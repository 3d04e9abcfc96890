"""Ligature and handwriting models, from their components to trainers' formats."""

import numpy as np
import pytest
import torch
from glyphforge_builtin.datasets.distorted import DistortedFont
from glyphforge_builtin.datasets.folder import FolderDataset
from glyphforge_builtin.encoders.filter_bank import FilterBank
from glyphforge_builtin.losses.pixels import most_typical
from glyphforge_builtin.metrics.reader import Reader, ReaderAccuracy
from layer_shapes import conv_shapes
from PIL import Image
from tiny import WORDS, drawn, read_output, tiny_trainer, write_words

import glyphforge
from glyphforge import Context, Frame, load_recipe
from glyphforge.model.networks import Networks, Request, pad_tokens
from glyphforge.model.training_data import load_training_data
from glyphforge.reading.fonts.suitability import NASTALIQ

SMALL = {"metrics": {}, "training.steps": 3, "training.batch_size": 2}
LIGATURE = SMALL | {"data.target.samples": 1, "generator.channels": 4}
HANDWRITING = SMALL | {"generator.channels": 4, "discriminators.main.channels": 4}


@pytest.fixture(scope="module")
def ligature_run(tmp_path_factory):
    return glyphforge.run("ligature", out=tmp_path_factory.mktemp("lig"), settings=LIGATURE).folder


@pytest.fixture(scope="module")
def hand_run(tmp_path_factory, word_folder):
    out = tmp_path_factory.mktemp("hand")
    return glyphforge.run("handwriting", target=word_folder, out=out, settings=HANDWRITING).folder


@torch.no_grad()
def test_the_paper_recipe_has_the_layers_of_tables_2_and_3():
    recipe = load_recipe("paper/ligature-wgan-gp")
    networks = Networks(recipe, recipe.context("اب"), {})
    writer, critic = networks.generator, networks.critics["forward"]["critic"]
    assert writer.encoder.filters.shape == (2 + 8, 32, 8192)  # the letters, then the spare slots
    inputs = None, pad_tokens([[0, 1], [1]]), torch.zeros(2), torch.randn(2, 32)
    request = Request(**dict(zip(("image", "tokens", "style", "noise"), inputs, strict=True)))
    assert [shape[2:] for shape in conv_shapes(writer, lambda: writer(request))] == [
        (256, 4, 32),
        (128, 8, 32),
        (128, 16, 32),
        (64, 32, 32),
        *[(channels, 64, 64) for channels in (64, 32, 16, 1)],
    ]
    shapes = conv_shapes(critic, lambda: critic.trunk(torch.zeros(1, 1, 64, 64)))
    assert [shape[2:] for shape in shapes] == [
        (32, 64, 64),
        (64, 32, 32),
        (128, 16, 16),
        *[(256, height, 16) for height in (8, 8, 4, 4, 2)],
    ]
    assert (recipe.training.critic_steps, recipe.losses["penalty"].options.weight) == (5, 10)


def test_the_filter_bank_puts_the_first_letter_rightmost():
    context = Context(size=64, width=64, alphabet="ابن")
    bank = FilterBank(width=4, max_letters=5)
    module, noise = bank.build(context), torch.randn(1, 32)
    (code,) = module(pad_tokens([bank.tokenize("نبن", context)]), noise)
    wanted = [torch.zeros(4)] * 2 + [noise[0] @ module.filters[letter] for letter in (2, 1, 2)]
    torch.testing.assert_close(code, torch.stack(wanted))
    assert FilterBank(joining_forms=True).tokenize("نبن", context) == [9, 6, 11]


def test_a_centred_filter_bank_fills_each_spare_slot_with_its_own_filter():
    context = Context(size=64, width=64, alphabet="ابن")
    bank = FilterBank(width=4, max_letters=5, centred=True)
    module, noise = bank.build(context), torch.randn(1, 32).expand(3, -1)
    codes = module(pad_tokens([bank.tokenize(t, context) for t in ("ا", "نب", "نبنبا")]), noise)
    keys = torch.tensor([[3, 4, 0, 6, 7], [3, 4, 1, 2, 7], [0, 1, 2, 1, 2]])
    torch.testing.assert_close(codes, noise[0] @ module.filters[keys])


@pytest.mark.parametrize("variant", ["dcgan", "wgan", "wgan-gp"])
def test_the_papers_variants_train_and_only_wgan_clips(variant):
    settings = {"encoders.letters.width": 64, "discriminators.critic.channels": 2}
    trainer = tiny_trainer(None, settings, f"paper/ligature-{variant}", LIGATURE)
    terms = trainer.step()
    assert all(term.isfinite() for term in terms.values())
    assert ("discriminator/penalty" in terms) == (variant == "wgan-gp")
    largest = max(p.abs().max() for p in trainer.networks.critics.parameters())
    assert (largest <= 0.01) == (variant == "wgan")
    counts = {(k.split("_")[0], int(v)) for k, v in trainer.state().items() if k.endswith(".step")}
    assert counts == {("generator", 1), ("discriminator", 5)}


def test_synthetic_data_varies_keeps_its_ink_inside_and_says_what_it_is():
    source = DistortedFont(path="bundled:noto-nastaliq-urdu", samples=20).build()
    images = source.load(Frame("ligature", 64), ["کھینچنے", "ے"])
    stack = np.stack(images.inks)
    assert len({ink.tobytes() for ink in stack}) == 40
    assert stack[:, [0, -1]].max() < 64 > stack[:, :, [0, -1]].max()
    assert "synthetic" in str(source)


def test_the_exemplar_is_a_real_image_near_the_middle():
    inks = np.zeros((5, 32, 32), np.uint8)
    for ink, column in zip(inks, (4, 15, 16, 17, 28), strict=True):
        ink[:, column] = 255
    inks[0] //= 10
    assert np.array_equal(most_typical(inks), inks[2])


def test_a_ligature_model_flags_and_refuses(ligature_run, tmp_path, cli):
    text = "كا ثثث بڤ پاکستان ببببببببب"
    status, _, err = cli("generate", ligature_run, "--text", text, "--out", tmp_path)
    rows = read_output(tmp_path)
    assert [(row["text"], row["trained_on"]) for row in rows] == [("کا", True), ("ثثث", False)]
    assert status == 1
    for reason in (
        "never trained",
        "ڤ (U+06A4) is not in the model's",
        "3 unjoined parts",
        "8 letters",
    ):
        assert reason in err
    assert "synthetic" in (ligature_run / "report.html").read_text(encoding="utf-8")


def test_the_template_suits_the_script(word_folder, tmp_path):
    urdu = ["ہے", "لڑکا"]
    (sloping := tmp_path / "in-nastaliq").mkdir()
    for word, ink in zip(urdu, drawn(urdu, Frame("word", 48), NASTALIQ).inks, strict=True):
        Image.fromarray(255 - ink).save(sloping / f"{word}.png")
    for folder, font in [
        (word_folder, "naskh-arabic"),
        (sloping, "nastaliq-urdu"),
        (write_words(tmp_path / "in-naskh", urdu), "naskh-arabic"),
    ]:
        training_data = load_training_data(load_recipe("handwriting", target=folder))
        assert training_data.recipe.source.options.path == f"bundled:noto-{font}"


def test_handwriting_writes_unseen_words_at_their_width_with_labels_as_asked(hand_run, tmp_path):
    glyphforge.generate(hand_run, tmp_path, text="في \ufefb والمستضعفين سنة١٩٤٧ كَتَبَ")
    rows = read_output(tmp_path)
    assert [row["text"] for row in rows] == ["في", "لا", "والمستضعفين", "سنة١٩٤٧", "كَتَبَ"]
    model = glyphforge.load_model(hand_run)
    short, long = (
        np.mean([each.ink.shape[1] for each in model.draw([rows[at]["text"]], count=12)])
        for at in (0, 2)
    )
    assert long > 3 * short
    for row in rows:
        assert row["pixels"].shape[0] == 48
        assert row["pixels"][:, [0, -1]].min() > 200


def test_seeds_repeats_and_writers(hand_run):
    model = glyphforge.load_model(hand_run)

    def pictures(texts, **options):
        return [each.ink.tobytes() for each in model.draw(texts, **options)]

    assert pictures(["قلم"], count=3) == pictures(["بيت", "قلم", "قلم", "قلم"])[1:]
    assert len(set(pictures(["قلم"], count=3) + pictures(["قلم"], count=3, seed=1))) == 6
    assert pictures(["قلم"], style="amal") != pictures(["قلم"], style="badr")
    assert {each.style for each in model.draw(["قلم"], count=20)} == {"amal", "badr"}


def test_long_text_is_drawn_whole_or_refused(hand_run):
    short, long, refused = glyphforge.load_model(hand_run).draw(
        [" ".join(["كتاب"] * count) for count in (5, 50, 200)]
    )
    # Each sample has a pace of its own, so the whole line is counted in words.
    for drawn_line, words in ((short, 5), (long, 50)):
        inked = (drawn_line.ink > 64).any(axis=0)
        assert np.diff(inked, prepend=False, append=False).sum() // 2 >= words
        assert drawn_line.ink.shape[1] == pytest.approx(drawn_line.source.shape[1], abs=24)
    assert "longer than 500" in refused.reason


def test_trainers_formats(hand_run, tmp_path):
    lines = ["سنة 1947 PDF", "بيت"]
    for format in ("gt-txt", "paddleocr"):
        text = "\r\n\r\n".join(lines)
        glyphforge.generate(hand_run, tmp_path / format, text=text, lines=True, format=format)
        images = FolderDataset(path=str(tmp_path / format)).build().load(Frame("word", 48))
        assert images.texts == lines

    def text_of(name):
        return (tmp_path / name).read_bytes().decode()

    assert text_of("gt-txt/0000000.gt.txt") == lines[0] + "\n"
    assert text_of("paddleocr/labels.txt") == f"0000000.png\t{lines[0]}\n0000001.png\tبيت\n"
    assert text_of("paddleocr/labels-visual.txt") == "0000000.png\tPDF 1947 ةنس\n0000001.png\tتيب\n"
    assert text_of("paddleocr/dict.txt").split("\n") == [*sorted(set("".join(lines)) - {" "}), ""]


def test_line_scans_train_through_windows_all_along_them(tmp_path):
    lines = [" ".join(WORDS[start:] + WORDS[:start]) for start in range(3)]
    settings = {"training.batch_size": 16}
    trainer = tiny_trainer(write_words(tmp_path, lines), settings, "handwriting", HANDWRITING)
    assert all(term.isfinite() for term in trainer.step().values())
    batch = trainer.sampler.batch(0)
    assert batch.target.images.shape == batch.source.images.shape == (16, 1, 48, 128)
    assert batch.target.widths.min() > 256
    assert len({image.numpy().tobytes() for image in batch.source.images}) > 12


def test_the_reader_reads_other_images_of_its_words(word_folder):
    torch.manual_seed(0)
    reader = Reader(FolderDataset(path=str(word_folder)).build().load(Frame("word", 32)), 64, 100)
    assert reader.read(drawn(WORDS, Frame("word", 32), "bundled:noto-naskh-arabic").inks) == WORDS


def test_segment_feeds_the_ligature_recipe(word_folder, tmp_path, cli):
    status, _, err = cli("segment", word_folder, "--out", tmp_path)
    training_data = load_training_data(load_recipe("ligature", target=tmp_path))
    assert status == 0
    assert "ligatures" in err
    assert {"كتا", "ب", "قلم"} <= set(training_data.target.texts)
    assert {ink.shape for ink in training_data.target.inks} == {(64, 64)}


def test_a_string_is_drawn_as_its_words_and_a_list_in_one_spelling(hand_run):
    model = glyphforge.load_model(hand_run)
    assert [each.text for each in model.draw("كتاب غزال")] == ["كتاب", "غزال"]
    assert [each.text for each in model.draw(["\ufefb بيت"])] == ["لا بيت"]


def test_a_language_is_a_tag_and_any_urdu_one_folds(word_folder, tmp_path):
    for name in ("urdu", "urd"):
        with pytest.raises(glyphforge.GlyphforgeError, match="Urdu is ur"):
            load_recipe("ligature", settings={"data.language": name})
        with pytest.raises(glyphforge.GlyphforgeError, match="Urdu is ur"):
            glyphforge.segment(word_folder, tmp_path, language=name)
    recipe = load_recipe("handwriting", target=word_folder, settings={"data.language": "ur-PK"})
    training_data = load_training_data(recipe)
    assert "کتاب" in training_data.target.texts + training_data.held_out


def test_a_folder_of_one_word_trains_on_it(tmp_path):
    training_data = load_training_data(
        load_recipe("handwriting", target=write_words(tmp_path, ["قلم"]))
    )
    assert (len(training_data.target), training_data.held_out) == (6, [])


def test_a_reader_that_misreads_real_images_does_not_judge(word_folder):
    training_data = load_training_data(load_recipe("handwriting", target=word_folder))
    real = training_data.target.with_inks(
        training_data.target.inks[6:] + training_data.target.inks[:6]
    )
    evidence = glyphforge.Evidence(
        training_data, training_data.target, real, training_data.target, None
    )
    with pytest.raises(glyphforge.NotJudged, match="of real images right"):
        ReaderAccuracy(steps=20).score(training_data.target, evidence)
