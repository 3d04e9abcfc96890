from unittest import mock

import numpy as np
import torch
from glyphforge_builtin.metrics.classifier import Classifier

INKS = list(np.random.default_rng(0).integers(256, size=(6, 16, 16), dtype=np.uint8))
LABELS = [0, 1] * 3


def test_a_judge_trains_once_for_the_same_images_labels_and_seed():
    def weights(inks=INKS, labels=LABELS, seed=0):
        torch.manual_seed(seed)
        return Classifier(inks, labels, 16, steps=3, jitter=0.1).network.state_dict()

    with mock.patch.object(
        Classifier, "_train", autospec=True, side_effect=Classifier._train
    ) as training:
        torch.testing.assert_close(weights(), weights(), rtol=0, atol=0)
        assert training.call_count == 1
        for change in ({"inks": INKS[::-1]}, {"labels": LABELS[::-1]}, {"seed": 1}):
            weights(**change)
        assert training.call_count == 4
