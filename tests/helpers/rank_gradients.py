"""Run under torchrun: one step of several recipes, saving each rank's state."""

import sys
from pathlib import Path

import torch
from safetensors.torch import save_file
from tiny import RESNET, TINY

from glyphforge import load_recipe
from glyphforge.model.training_data import load_training_data
from glyphforge.training.distributed import ALONE, process_group
from glyphforge.training.trainer import Trainer

EXACT = {"training.precision": "float32", "metrics": {}}
CASES = {
    "paired": ("strokegan", TINY | {"data.paired": 0.5, "losses.l1": {"use": "pixel"}}),
    "penalty": ("ligature", {"data.target.samples": 1, "generator.channels": 4}),
    "batch-norm": ("strokegan", TINY | RESNET | {"generator.norm": "batch"}),
}


def state_after_a_step(case, glyphs, batch_size, ranks=ALONE):
    name, settings = CASES[case]
    settings = settings | EXACT | {"training.batch_size": batch_size}
    recipe = load_recipe(name, target=glyphs if name == "strokegan" else None, settings=settings)
    trainer = Trainer(load_training_data(recipe), torch.device("cpu"), ranks)
    trainer.step()
    return {name: tensor.contiguous().clone() for name, tensor in trainer.state().items()}


if __name__ == "__main__":
    glyphs, out = map(Path, sys.argv[1:])
    with process_group("cpu") as (ranks, _):
        for case in CASES:
            save_file(state_after_a_step(case, glyphs, 2, ranks), out / f"{case}-{ranks.rank}")
