"""Character error rate, and the recogniser that reads for it."""

import numpy as np
import pytest
import torch
from glyphforge_builtin.metrics.augmentation import augmented
from glyphforge_builtin.metrics.reader import CharacterError
from glyphforge_builtin.metrics.recogniser import (
    Crnn,
    Shape,
    labelled,
)
from tiny import drawn

from glyphforge import Evidence, Frame, Images, NotJudged
from glyphforge.text.edits import character_error_rate, edit_distance

WORDS = ["قلم", "شمس", "بيت"]
SMALL = {"height": 16, "channels": 6}


def test_edit_distances_that_are_known():
    assert edit_distance("kitten", "sitting") == 3
    assert edit_distance("", "كتاب") == edit_distance("كتاب", "") == 4
    assert character_error_rate(["ab", "abcd"], ["abc", "a"]) == 1


def test_the_error_rate_agrees_with_torchmetrics():
    from torchmetrics.functional.text import char_error_rate

    rng = np.random.default_rng(0)
    texts = ["".join(rng.choice(list("ابت "), rng.integers(1, 9))) for _ in range(200)]
    readings, truths = texts[:100], texts[100:]
    assert character_error_rate(readings, truths) == pytest.approx(
        char_error_rate(readings, truths)
    )


def test_labels_run_as_the_ink_does():
    images = Images([None] * 3, ["قلم 12", None, "ab"], [None] * 3)
    assert labelled(images)[1] == ["12 ملق", "ab"]


def test_the_network_is_the_papers_and_has_room_for_the_longest_label():
    shape = Shape.to_hold(Images([np.zeros((64, 64), np.uint8)], ["a" * 20], [None]), 32, 4)
    network = Crnn(shape, 5)
    assert sum(isinstance(layer, torch.nn.Conv2d) for layer in network.modules()) == 6
    assert (network.recurrent.num_layers, network.recurrent.bidirectional) == (2, True)
    assert network(torch.zeros(3, 1, 32, shape.width)).shape == (40, 3, 5)


def test_augmentation_varies_a_word_and_keeps_it_in_range():
    (ink,) = drawn(WORDS[:1], Frame("word", 32), "bundled:noto-naskh-arabic").inks
    torch.manual_seed(0)
    copies = augmented(torch.tensor(ink / 255, dtype=torch.float32).expand(16, 1, -1, -1))
    assert copies.min() >= 0 and copies.max() <= 1
    amounts = copies.sum(dim=(1, 2, 3)) / (ink.sum() / 255)
    assert len(amounts.unique()) == 16 and amounts.min() > 0.4 and amounts.max() < 3


def test_it_reads_real_words_and_counts_the_edits_of_wrong_ones():
    real = drawn(WORDS, Frame("word", 32), "bundled:noto-naskh-arabic")
    evidence, metric = Evidence(None, real, real, real, None), CharacterError(steps=200, **SMALL)
    torch.manual_seed(0)
    score = metric.score(real, evidence)
    assert score == 0
    assert score.facts == {"samples": 3, "weights": "trained here for 200 steps on 3 real images"}
    # Read as the next word, they cost 3, 3 and 3 edits.
    assert metric.score(real.with_inks(real.inks[1:] + real.inks[:1]), evidence) == 1
    with pytest.raises(NotJudged, match="on real images"):
        CharacterError(steps=10, **SMALL).score(real, evidence)
