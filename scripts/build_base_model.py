"""Train the weights that `complete` starts from: `python scripts/build_base_model.py`.

One generator learns several pairs of fonts, each as a style, so that it finds strokes in any of
them. All the fonts are under the OFL, and none is one that benchmarks/ judges. It needs npm.
"""

from pathlib import Path

import numpy as np
from attrs import evolve
from registry_packages import npm_package

from glyphforge import Images, load_recipe
from glyphforge.model.storage import EMA, save_tensors
from glyphforge.model.training_data import TrainingData, load_training_data
from glyphforge.support.console import tracked
from glyphforge.support.devices import choose_device, reusing_memory
from glyphforge.training.first_weights import BASE_MODELS
from glyphforge.training.trainer import Trainer

# Saved recipes name it, so other weights need another name.
OUT = BASE_MODELS / "hanzi-base.safetensors"
STEPS = 8000
HEI, SONG, KAI = "bundled:hei-sc", "bundled:song-sc", "bundled:kai-sc"
# By package: its version, the weight to learn, and the sources to learn it from.
PACKAGES = {
    "zcool-xiaowei": ("0.4.1", "400Regular", [SONG]),
    "cactus-classical-serif": ("0.4.5", "400Regular", [SONG]),
    "zen-maru-gothic": ("0.4.1", "400Regular", [HEI]),
    "yuji-syuku": ("0.4.1", "400Regular", [KAI]),
    "noto-sans-sc": ("0.4.3", "700Bold", [HEI]),
    "noto-serif-sc": ("0.4.3", "200ExtraLight", [KAI]),
}


def font_pairs() -> list[tuple[str, str | Path]]:
    pairs: list[tuple[str, str | Path]] = [(HEI, KAI), (SONG, KAI), (SONG, HEI), (KAI, HEI)]
    for package, (version, weight, sources) in PACKAGES.items():
        root = npm_package(f"@expo-google-fonts/{package}", version)
        pairs += [(source, next(root.rglob(f"*_{weight}.ttf"))) for source in sources]
    return pairs


def all_pairs() -> TrainingData:
    """Row by row, the source shows the same character as the target, aligned to its font."""
    settings = {"training.steps": STEPS, "training.init": "", "data.target.charset": "gb2312-1"}
    settings |= {"data.paired": 1.0, "data.held_out": 0.0, "training.learning_rate": 1e-3}
    sources, targets = Images(), Images()
    for style, (source, target) in enumerate(font_pairs()):
        recipe = load_recipe("complete", source=source, target=target, settings=settings)
        data = load_training_data(recipe)
        assert data.source
        shared = [text for text in data.target.rows_by_text() if text]
        drawn = data.source.first_of(shared)
        sources += drawn
        real = data.target.first_of([text for text in drawn.texts if text])
        targets += evolve(real, styles=[str(style)] * len(real))
    return evolve(data, source=sources, target=targets)


def main() -> None:
    data, device = all_pairs(), choose_device()
    trainer = Trainer(data, device)
    trainer.sampler.pairs = np.arange(len(data.target)).repeat(2).reshape(-1, 2)
    with reusing_memory(device):
        for _ in tracked("Training", range(STEPS)):
            trainer.step()
    kept = {
        name: weight.half()
        for name, weight in trainer.state().items()
        if name.startswith((EMA, "networks.critics.")) and "modulation" not in name
    }
    save_tensors(OUT, kept, {})
    print(OUT)


if __name__ == "__main__":
    main()
