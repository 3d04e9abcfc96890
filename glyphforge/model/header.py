"""What a model or a checkpoint holds besides its tensors."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from attrs import Factory, asdict, fields_dict, frozen
from torch import Tensor

from glyphforge.core.frames import Placement
from glyphforge.core.recipe.parsing import structure
from glyphforge.model.local_files import digests, shareable_table
from glyphforge.model.plugin_code import code_fingerprints
from glyphforge.model.storage import damaged, load_metadata, save_tensors
from glyphforge.model.training_data import TrainingData
from glyphforge.reading.fonts.font import BUNDLED

_MOST_SCALED = 100


@frozen(kw_only=True)
class Header:
    """A field with a default is one that a file may be without."""

    name: str
    recipe: dict[str, dict[str, Any]]
    """Resolved, with a bare name in place of each path."""
    files: dict[str, str] | None = None
    """The digest of each of those files. Without it, `recipe` holds whole paths."""
    alphabet: str
    styles: tuple[str, ...]
    placement: Placement
    moves_source: bool = False
    trained_texts: tuple[str, ...] | None
    """Without a source to copy from, a model knows only the texts that it has seen."""
    token_counts: dict[str, int] = Factory(dict)
    plugins: dict[str, str]
    data: str
    """The fingerprint of the training images and labels."""
    code: dict[str, str]
    step: int

    def __attrs_post_init__(self) -> None:
        scales = self.placement.scale_x, self.placement.scale_y
        has_tables = self.recipe.keys() >= {"data", "generator", "encoders", "metrics"}
        in_range = all(1 / _MOST_SCALED <= scale <= _MOST_SCALED for scale in scales)
        if not (has_tables and in_range and type(self.planned_steps) is int):
            raise ValueError("not a model's header")

    @property
    def planned_steps(self) -> int:
        steps: int = self.recipe["training"]["steps"]
        return steps

    @property
    def bundled_source(self) -> str | None:
        path = str(self.recipe["data"].get("source", {}).get("path"))
        return path if path.startswith(BUNDLED) else None

    @property
    def is_finished(self) -> bool:
        return self.step >= self.planned_steps

    def save(self, path: Path, tensors: Mapping[str, Tensor]) -> None:
        save_tensors(path, tensors, asdict(self))


def header_for(data: TrainingData) -> Header:
    """Of a model that is about to train."""
    recipe, context = data.recipe, data.context()
    installed = [each.installed for _, each in recipe.components() if each.installed]
    return Header(
        name=recipe.name,
        recipe=shareable_table(recipe),
        files=digests(recipe),
        alphabet=context.alphabet,
        styles=context.styles,
        placement=data.placement,
        moves_source=data.moves_source,
        trained_texts=None if recipe.source else tuple(data.target.rows_by_text()),
        token_counts=data.token_counts(),
        plugins={each.distribution: each.version for each in installed},
        data=data.fingerprint(),
        code=code_fingerprints(recipe),
        step=0,
    )


def load_header(path: Path) -> Header:
    metadata, known = load_metadata(path), fields_dict(Header)
    try:
        typed = {k: structure(v, known[k].type) for k, v in metadata.items() if k in known}
        return Header(**typed)
    except Exception:  # cattrs raises many types
        raise damaged(path) from None
