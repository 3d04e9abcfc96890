"""`glyphforge complete`."""

from pathlib import Path
from typing import Annotated

from typer import Option

import glyphforge
from glyphforge.cli.options import (
    AllowImport,
    Charset,
    Device,
    Drawings,
    Encoding,
    Face,
    Master,
    Text,
    TextFile,
    fail_if_missed,
    saying_where_it_stopped,
    typed_text,
)
from glyphforge.support.console import log
from glyphforge.support.errors import counted


def complete(
    font_or_folder: Drawings,
    out: Annotated[Path, Option(help="The new font: .ttf, .otf, .woff2 or .ufo.")],
    charset: Charset = None,
    text: Text = None,
    text_file: TextFile = None,
    source: Annotated[
        str | None,
        Option(metavar="FONT", help="The font to restyle. By default, the nearest bundled one."),
    ] = None,
    parts: Annotated[
        bool | None,
        Option(
            help="Build glyphs from the parts of yours (the default), or by the network alone. "
            "Either option also makes earlier generated glyphs again.",
            show_default=False,
        ),
    ] = None,
    steps: Annotated[int | None, Option(help="Train to this step.")] = None,
    review: Annotated[
        Path | None,
        Option(help="The file that the proof sheet saved: what you approved, picked and rejected."),
    ] = None,
    reject: Annotated[
        Path | None, Option(help="A list of characters to leave out. It replaces the last list.")
    ] = None,
    family: Annotated[str | None, Option(help="The new font's family name.")] = None,
    face: Face = None,
    master: Master = None,
    instance: Annotated[str | None, Option(help="A variable font's named instance.")] = None,
    recipe: Annotated[
        str | None, Option(help="complete (the default), complete-gpu or a TOML file.")
    ] = None,
    settings: Annotated[
        list[str] | None,
        Option("--set", metavar="KEY=VALUE", help="Override a setting: training.seed=1."),
    ] = None,
    encoding: Encoding = None,
    device: Device = "auto",
    allow_import: AllowImport = None,
) -> None:
    """Generate the glyphs that a font lacks, and write the whole font and a proof sheet.

    The first call trains. Later ones with the same --out name use that model again, and keep
    the characters, rejections, approvals, family name and hand edits.
    """
    from glyphforge.core.recipe.loading import parse_setting

    with saying_where_it_stopped():
        result = glyphforge.complete(
            font_or_folder,
            out,
            charset=charset,
            text=text and typed_text(text),
            text_file=text_file,
            source=source,
            parts=parts,
            steps=steps,
            review=review,
            reject=reject,
            family=family and typed_text(family),
            face=face,
            master=master and typed_text(master),
            instance=instance and typed_text(instance),
            recipe=recipe,
            settings=dict(parse_setting(typed_text(each)) for each in settings or ()),
            encoding=encoding,
            device=device,
            allow_import=allow_import or (),
        )
    for note in result.notes:
        log.warning("%s", note)
    for change in result.changes:
        log.info("%s", change)
    if whole := sum(origin.share == 1 for origin in result.origins.values()):
        log.info("Built wholly from your parts: %s.", counted(whole, "glyph"))
    log.info(
        "Wrote %s with %s%s. Check them in %s",
        result.font,
        counted(len(result.generated), "generated glyph"),
        f", {len(result.approved):,} approved" if result.approved else "",
        result.proof_sheet,
    )
    fail_if_missed("Could not generate", result.missed)
