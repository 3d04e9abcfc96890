"""Every built-in keeps its kind's contract, and the checks catch components that do not."""

import pytest
import torch
from attrs import frozen
from tiny import TINY

import glyphforge
from glyphforge.testing import check_component

PAIRED = TINY | {"data.paired": 1.0, "data.size": 64, "metrics": {}}
LIGATURES = {"data.target.samples": 1, "metrics": {}, "generator.channels": 4}
OPTIONS = {
    "resnet": {"channels": 4, "blocks": 1, "encoder": "strokes"},
    "warp": {"channels": 4, "noise": True, "jitter": 1.0},
    "ligature": {"encoder": "letters", "channels": 2},
    "draft-warp": {"encoder": "letters", "channels": 4, "hidden": 8},
    "ligature-critic": {"channels": 2},
    "filter-bank": {"width": 16, "constant": True},
    "code": {"encoder": "strokes"},
    "patch-nce": {"patches": 8, "width": 4},
    "font": {"path": "bundled:noto-nastaliq-urdu", "charset": "urdu-317"},
    "distorted-font": {"path": "bundled:noto-nastaliq-urdu", "charset": "urdu-317", "samples": 1},
    "varied-font": {"path": "bundled:noto-naskh-arabic", "charset": "urdu-317"},
    "reader": {"steps": 80},
    "unet": {"channels": 2, "style_width": 4},
    "ctt": {"channels": 2},
    "geometry-score": {"landmarks": 8, "repeats": 10},
}
ON_LIGATURES = {"ligature", "draft-warp", "exemplar", "font", "distorted-font"}
ON_WORDS = {"reader", "diversity", "varied-font"}
ON_BASELINES = {
    "constancy": "zi2zi",
    "style-category": "zi2zi",
    "pixel-cross-entropy": "ctt",
    "patch-nce": "cut",
}
# These need data of their own, or long training, and are checked in their own tests.
CHECKED_ELSEWHERE = {
    "gnt",
    "pairs",
    "fonts",
    "fid",
    "kid",
    "cer",
    "detail",
    "line-error",
    "characters",
    "ctc",
}
BUILT_IN = [
    entry.component
    for entry in glyphforge.plugins().installed
    if entry.distribution == "glyphforge" and entry.component.name not in CHECKED_ELSEWHERE
]


@pytest.mark.parametrize("component", BUILT_IN, ids=lambda c: f"{c.kind}-{c.name}")
def test_a_builtin_keeps_its_contract(component, glyph_folder, word_folder):
    if component.name == "ocr":
        pytest.importorskip("onnxruntime")
    options = (OPTIONS | {"folder": {"path": str(glyph_folder)}}).get(component.name, {})
    where = {"target": glyph_folder, "settings": PAIRED}
    if component.name in ON_LIGATURES:
        where = {"recipe": "ligature", "settings": LIGATURES}
    elif component.name in ON_BASELINES:
        where["recipe"] = ON_BASELINES[component.name]
    elif component.name in ON_WORDS:
        where = {"recipe": "handwriting", "target": word_folder}
    elif (component.kind, component.name) == ("metric", "style"):
        where["settings"] = TINY | {"data.size": 16}
    check_component(component.load()(**options), texts=["永", "十"], **where)


class Faulty(torch.nn.Module):
    def __init__(self, fault):
        super().__init__()
        self.fault = fault
        self.scale = torch.nn.Parameter(torch.ones(()))
        self.unsaved = torch.rand(())

    def forward(self, tokens, noise):
        code = self.scale * (tokens.max(dim=1, keepdim=True).values + 2)
        return {
            "padding": lambda: self.scale * tokens.float().mean(dim=1, keepdim=True),
            "not finite": lambda: (code - 1).log(),
            "no gradient": code.detach,
            "float64": code.double,
            "state_dict": lambda: code * self.unsaved,
            "random": lambda: code + torch.rand(()),
            "rows went in": lambda: code[:1],
        }[self.fault]()


@frozen(kw_only=True)
class FaultyEncoder(glyphforge.Encoder):
    fault: str

    def tokenize(self, text, context):
        return [1] * len(text)

    def build(self, context):
        return Faulty(self.fault)


@pytest.mark.parametrize(
    "fault",
    ["padding", "not finite", "no gradient", "float64", "state_dict", "random", "rows went in"],
)
def test_a_faulty_encoder_is_caught(fault):
    with pytest.raises(AssertionError, match=fault):
        check_component(FaultyEncoder(fault=fault), texts=["a", "abc"])


def test_a_loss_that_misses_the_generator_is_caught(glyph_folder):
    @frozen(kw_only=True)
    class Astray(glyphforge.Loss):
        def generator_term(self, p):
            return p.on_real("score").mean()

    with pytest.raises(AssertionError, match="does not reach the generator"):
        check_component(Astray(), target=glyph_folder, settings=TINY)
