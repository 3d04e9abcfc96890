"""`glyphforge export`: a model's generator as ONNX."""

import importlib.util
import json
import logging
import warnings
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import torch
from attrs import asdict
from torch import Tensor, nn

from glyphforge import kernels
from glyphforge.core.interfaces import PADDING
from glyphforge.model.drawing import Model
from glyphforge.model.networks import ConditionedGenerator, Request, tokenize_all
from glyphforge.model.opening import load_model, model_file
from glyphforge.support.errors import GlyphforgeError
from glyphforge.support.files import replacing
from glyphforge.support.public_functions import public_function

_TOLERANCE = 1 / 255  # half a grey level, as images run from -1 to 1
_WORD_WIDTH_STEP = 8


class _ImageOnly(nn.Module):
    def __init__(self, generator: ConditionedGenerator) -> None:
        super().__init__()
        self.generator = generator

    def forward(
        self,
        style: Tensor,
        noise: Tensor,
        source: Tensor | None = None,
        tokens: Tensor | None = None,
    ) -> Tensor:
        image: Tensor = self.generator(
            Request(image=source, tokens=tokens, style=style, noise=noise)
        ).image
        return image


def example_inputs(model: Model, rows: int, width: int) -> dict[str, Tensor]:
    """Random inputs of the kinds that the model takes."""
    context, random = model.context, torch.Generator().manual_seed(rows)
    inputs = {
        "style": torch.randint(len(context.styles) or 1, (rows,), generator=random),
        "noise": torch.randn(rows, context.noise_size, generator=random),
    }
    if model.recipe.source:
        coarse = torch.rand(rows, context.channels, 8, 8, generator=random) * 2 - 1
        inputs["source"] = nn.functional.interpolate(coarse, (context.size, width), mode="bilinear")
    if name := model.recipe.generator.options.encoder:
        texts = sorted(model.trained_texts or context.alphabet, key=len, reverse=True)
        tokens, _ = tokenize_all(model.recipe.encoders[name].options, texts, context)
        chosen = tokens[torch.arange(rows) % len(tokens)]
        inputs["tokens"] = nn.functional.pad(
            chosen, (0, max(0, 2 - chosen.shape[1])), value=PADDING
        )
    return inputs


def _free_axes(model: Model, names: Collection[str]) -> dict[str, dict[int, object]]:
    free = torch.export.Dim.DYNAMIC
    axes: dict[str, dict[int, object]] = {name: {0: free} for name in names}
    if "tokens" in axes:
        axes["tokens"][1] = torch.export.Dim.AUTO  # an encoder may take one length only
    if "source" in axes and model.frame.unit.has_natural_width:
        axes["source"][3] = free
    return axes


def _require_agreement(file: Path, module: nn.Module, inputs: dict[str, Tensor]) -> None:
    import onnxruntime

    session = onnxruntime.InferenceSession(file, providers=["CPUExecutionProvider"])
    (theirs,) = session.run(None, {i.name: inputs[i.name].numpy() for i in session.get_inputs()})
    error = np.abs(theirs - module(**inputs).numpy()).max()
    if not error <= _TOLERANCE:
        raise GlyphforgeError(f"The ONNX model is {error:.3g} off PyTorch's, so it was not kept.")


@contextmanager
def _quietly() -> Iterator[None]:
    logger = logging.getLogger("torch.onnx")
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logger.setLevel(level)


def _drop_traces(program: "torch.onnx.ONNXProgram") -> None:
    """PyTorch notes each node's stack trace, which holds paths of this machine."""
    from onnxscript.ir.passes.common import ClearMetadataAndDocStringPass

    ClearMetadataAndDocStringPass()(program.model)


@public_function
def export(
    run: str | Path, out: str | Path | None = None, *, allow_import: Collection[str] = ()
) -> Path:
    """Write the generator to `out`, by default model.onnx beside the model.

    The file is kept only if onnxruntime gives PyTorch's images on inputs of another size.
    """
    if not all(map(importlib.util.find_spec, ("onnx", "onnxscript", "onnxruntime"))):
        raise GlyphforgeError('Exporting needs an extra: pip install ".[export]" in the checkout.')
    model = load_model(run, device="cpu", allow_import=allow_import)
    file = Path(out) if out else model_file(run).with_suffix(".onnx")
    if out and file.exists():
        raise GlyphforgeError(f"{file} exists. Choose another --out.")
    module, width = _ImageOnly(model.generator).eval(), model.context.width
    inputs = example_inputs(model, 2, width)
    with kernels.use_reference(), _quietly():
        try:
            program = torch.onnx.export(
                module,
                kwargs=inputs,
                input_names=list(inputs),
                output_names=["image"],
                dynamic_shapes=_free_axes(model, inputs),
                opset_version=20,
                verbose=False,
            )
        except torch.onnx.OnnxExporterError as error:
            cause = str(error.__cause__ or error).partition("\n")[0]
            raise GlyphforgeError(
                f"{model.recipe.generator.use} cannot be exported: {cause}"
            ) from error
    assert program is not None
    _drop_traces(program)
    facts = {"alphabet": model.context.alphabet, "styles": model.context.styles}
    program.model.metadata_props["glyphforge"] = json.dumps(facts | asdict(model.frame))
    file.parent.mkdir(parents=True, exist_ok=True)
    with replacing(file) as temporary:
        program.save(temporary, external_data=False)
        wider = width + 5 * _WORD_WIDTH_STEP * (model.frame.unit.has_natural_width)
        _require_agreement(temporary, module, example_inputs(model, 3, wider))
    return file
