import pytest
import torch
from glyphforge_builtin.encoders.characters import Characters
from glyphforge_builtin.heads import CtcHead
from glyphforge_builtin.losses.ctc import Ctc

from glyphforge import Context, UnsupportedText
from glyphforge.testing import Workbench, check_component

NAMES = {"head": "reader", "encoder": "characters"}
LOSS = Ctc(**NAMES)
SETTINGS = {
    "data.source": {"use": "font", "path": "bundled:noto-naskh-arabic"},
    "data.width": 192,
    "encoders.characters": {"use": "characters"},
    "discriminators.reader": {"use": "patch", "layers": 2, "channels": 4},
    "discriminators.reader.heads.reader": {"use": "ctc"},
    "losses.reading": {"use": "ctc", **NAMES},
    "generator.channels": 4,
    "metrics": {},
}


@pytest.mark.parametrize("component", [Characters(), CtcHead(), LOSS], ids=type)
def test_it_keeps_its_contract(component, word_folder):
    where = {"recipe": "handwriting", "target": word_folder, "settings": SETTINGS}
    check_component(component, texts=["كتاب", "ab"], **where)


def test_tokens_run_from_left_to_right():
    context = Context(size=48, width=128, alphabet=" 12اب")
    assert Characters().tokenize("اب 12", context) == [1, 2, 0, 4, 3]
    with pytest.raises(UnsupportedText, match=r"U\+0033"):
        Characters().tokenize("3", context)


def test_a_right_reading_costs_nothing_and_a_cropped_image_is_left_out(word_folder):
    bench = Workbench("handwriting", target=word_folder, settings=SETTINGS)
    rows = bench.make_pass().target
    classes = torch.zeros(len(rows.text), 48, dtype=torch.long)
    tokens = rows.tokens["characters"]
    classes[:, : 2 * tokens.shape[1] : 2] = tokens + 1
    scores = (50.0 * torch.nn.functional.one_hot(classes, 40)).log_softmax(dim=2)

    def error(scores):
        return LOSS.discriminator_term(bench.make_pass(on_real={"reader": scores}).detached())

    assert error(scores) < 1e-3 and error(scores.flip(1)) > 10
    narrow = bench.make_pass(on_real={"reader": scores.flip(1)}, real=torch.zeros(8, 1, 48, 8))
    assert LOSS.discriminator_term(narrow) == 0
