"""A run's report.html."""

import io
import math
from collections.abc import Mapping, Sequence

import numpy as np
import tomli_w

from glyphforge.apps.report.html import data_uri, render
from glyphforge.core.frames import Ink
from glyphforge.core.images import Images
from glyphforge.evaluation.evidence import Evidence
from glyphforge.evaluation.results import Evaluation, shown
from glyphforge.model.local_files import shareable_table, without_paths

_MOST_GLYPHS = 100
_MOST_TEXTS = 40
_MOST_POINTS = 100
_PANELS_A_ROW = 4


def _loss_curves(logged: Sequence[Mapping[str, float]]) -> str:
    from matplotlib.figure import Figure  # slow to import, and needed only now

    # A panel each, since the terms differ by orders of magnitude.
    names = list(dict.fromkeys(name for line in logged for name in line if name != "step"))
    rows = math.ceil(len(names) / _PANELS_A_ROW)
    figure = Figure(figsize=(11, 1.7 * rows))
    # Fixed margins and few ticks, since fitting and drawing labels is most of a report's time.
    figure.subplots_adjust(0.06, 0.16 / rows, 0.99, 1 - 0.16 / rows, wspace=0.33, hspace=0.5)
    for index, name in enumerate(names, start=1):
        axes = figure.add_subplot(rows, _PANELS_A_ROW, index)
        points = np.array([(line["step"], line[name]) for line in logged if name in line])
        groups = np.array_split(points, min(len(points), _MOST_POINTS))
        means = np.array([group.mean(axis=0) for group in groups])
        colour = "C0" if name.startswith("generator/") else "C1"
        axes.plot(*means.T, color=colour, linewidth=1.2, marker="." if len(means) == 1 else "")
        axes.set_title(name, fontsize="medium", y=1)
        axes.locator_params(nbins=3)
        axes.tick_params(labelsize="small")
        axes.yaxis.set_major_formatter("{x:g}")
        axes.spines[["top", "right"]].set_visible(False)
    file = io.BytesIO()
    figure.savefig(file, format="svg", metadata={"Date": None})
    return data_uri(file.getvalue(), "image/svg+xml")


def _by_text(images: Images | None, most: int) -> dict[str, list[Ink]]:
    if images is None:
        return {}
    rows = images.rows_by_text() or {f"#{row + 1}": [row] for row in range(len(images))}
    if most == 1:  # of several typefaces, each side must show the same one
        rows = {
            text: [min(each, key=lambda r: images.styles[r] or "")] for text, each in rows.items()
        }
    return {text: [images.inks[row] for row in each[:most]] for text, each in rows.items()}


def report_page(
    evaluation: Evaluation, evidence: Evidence, logged: Sequence[Mapping[str, float]], paths: str
) -> str:
    training_data = evidence.corpus
    glyphs = training_data.recipe.data.unit.is_glyph
    generated = _by_text(evidence.generated, 1 if glyphs else 4)
    return render(
        "report.html",
        name=training_data.recipe.name,
        evaluation=evaluation,
        shown=shown,
        datasets={
            side: (without_paths(training_data.names[side], training_data.recipe), len(images))
            for side, images in training_data.sides.items()
        },
        paths=paths,
        curves=_loss_curves(logged) if logged else None,
        glyphs=glyphs,
        texts=list(generated)[: _MOST_GLYPHS if glyphs else _MOST_TEXTS],
        source=_by_text(evidence.source, 1),
        generated=generated,
        real=_by_text(evidence.real, 1 if glyphs else 3),
        recipe=tomli_w.dumps(shareable_table(training_data.recipe)),
    )
