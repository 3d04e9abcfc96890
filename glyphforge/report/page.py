"""A run's report.html."""

import io
from collections.abc import Mapping, Sequence

import numpy as np
import tomli_w

from glyphforge.evaluation.evidence import Evidence
from glyphforge.evaluation.scoring import Evaluation, shown
from glyphforge.frames import Ink
from glyphforge.images import Images
from glyphforge.report.html import data_uri, render

_MOST_GLYPHS = 100
_MOST_TEXTS = 40
_MOST_POINTS = 100


def _loss_curves(logged: Sequence[Mapping[str, float]]) -> str:
    from matplotlib.figure import Figure  # slow to import, and needed only now

    figure = Figure(figsize=(11, 2.6))
    figure.subplots_adjust(left=0.06, right=0.89, bottom=0.18, top=0.9, wspace=0.5)
    groups = np.array_split(np.arange(len(logged)), min(len(logged), _MOST_POINTS))
    for axes, player in zip(figure.subplots(1, 2), ("generator", "discriminator"), strict=True):
        names = [name for name in logged[0] if name.startswith(f"{player}/")]
        for name in names:
            points = np.array([(line["step"], line.get(name, np.nan)) for line in logged])
            means = np.array([points[group].mean(axis=0) for group in groups])
            axes.plot(*means.T, label=name.partition("/")[2], linewidth=1.2)
        axes.set_yscale("symlog", linthresh=0.1)
        axes.yaxis.set_major_formatter("{x:g}")
        axes.set(title=player.title(), xlabel="step")
        axes.spines[["top", "right"]].set_visible(False)
        if names:
            axes.legend(frameon=False, fontsize="small", loc="upper left", bbox_to_anchor=(1, 1))
    file = io.BytesIO()
    figure.savefig(file, format="svg", metadata={"Date": None})
    return data_uri(file.getvalue(), "image/svg+xml")


def _by_text(images: Images | None, most: int) -> dict[str, list[Ink]]:
    if images is None:
        return {}
    rows = images.rows_by_text() or {f"#{row + 1}": [row] for row in range(len(images))}
    return {text: [images.inks[row] for row in each[:most]] for text, each in rows.items()}


def report_page(
    evaluation: Evaluation, evidence: Evidence, logged: Sequence[Mapping[str, float]], paths: str
) -> str:
    corpus = evidence.corpus
    glyphs = corpus.recipe.data.unit == "character"
    generated = _by_text(evidence.generated, 1 if glyphs else 4)
    return render(
        "report.html",
        name=corpus.recipe.name,
        evaluation=evaluation,
        shown=shown,
        datasets={side: (corpus.names[side], len(images)) for side, images in corpus.sides.items()},
        paths=paths,
        curves=_loss_curves(logged) if logged else None,
        glyphs=glyphs,
        texts=list(generated)[: _MOST_GLYPHS if glyphs else _MOST_TEXTS],
        source=_by_text(evidence.source, 1),
        generated=generated,
        real=_by_text(evidence.real, 1 if glyphs else 3),
        recipe=tomli_w.dumps(corpus.recipe.table()),
    )
