"""What every page shares: escaping templates, and images held inside the page."""

import base64
import io

from jinja2 import Environment, PackageLoader, StrictUndefined

from glyphforge.core.frames import Ink
from glyphforge.core.pictures import as_picture


def data_uri(data: bytes, media_type: str) -> str:
    return f"data:{media_type};base64,{base64.b64encode(data).decode()}"


def png_uri(ink: Ink) -> str:
    file = io.BytesIO()
    as_picture(ink).save(file, "PNG")
    return data_uri(file.getvalue(), "image/png")


def render(template: str, **values: object) -> str:
    environment = Environment(
        loader=PackageLoader("glyphforge.apps.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["png"] = png_uri
    return environment.get_template(template).render(values)
