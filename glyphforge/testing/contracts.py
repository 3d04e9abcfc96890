"""Whether a component keeps the contract of its kind."""

import copy
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.torch
import torch
from attrs import evolve
from torch import Tensor, nn

from glyphforge.core.interfaces import (
    BASES,
    PADDING,
    Augmentation,
    Context,
    Dataset,
    Discriminator,
    Encoder,
    Format,
    Generator,
    Head,
    Loss,
    Metric,
    Options,
    Output,
)
from glyphforge.core.recipe.checking import component_problems
from glyphforge.core.recipe.parsing import Parser, unsavable_option
from glyphforge.core.recipe.schema import ComponentConfig, is_path, option_fields, table_of
from glyphforge.evaluation.evidence import Evidence
from glyphforge.model.critics import require_honest_linearity
from glyphforge.model.networks import ConditionedGenerator, Request, pad_tokens
from glyphforge.model.passes import Pass, Step
from glyphforge.model.training_data import TrainingData
from glyphforge.support.errors import GlyphforgeError, NotJudged
from glyphforge.testing.workbench import Workbench
from glyphforge.training.objective import fields_of, owned_by
from glyphforge.training.trainer import Trainer

_ROWS = 3
_CHECKED = "checked"
_MOST_STEPS = 64  # a loss may read Pass.step, and wait for its turn


def _require(holds: object, broken: str) -> None:
    if not holds:
        raise AssertionError(broken)


def _seeded(compute: Callable[[], Any], seed: int = 0) -> Any:
    with torch.random.fork_rng([]):
        torch.manual_seed(seed)
        return compute()


def _check_module(build: Callable[[], nn.Module], call: Callable[[nn.Module], Tensor]) -> Tensor:
    """What holds for every module. Gives its output in evaluation mode."""
    module, twin, other = (_seeded(build, seed) for seed in (0, 0, 1))
    _require(isinstance(module, nn.Module), "build() must return an nn.Module")
    output: Tensor = _seeded(lambda: call(module))
    _require(len(output) == _ROWS, f"{_ROWS} rows went in, and the shape {output.shape} came out")
    _require(output.dtype == torch.float32, f"float32 went in, and {output.dtype} came out")
    _require(output.isfinite().all(), "its output is not finite")
    _require(output.equal(_seeded(lambda: call(twin))), "one seed gave two different results")
    trainable = {name: p for name, p in module.named_parameters() if p.requires_grad}
    if trainable:
        _require(output.requires_grad, "its output has no gradient")
        found = torch.autograd.grad(output.sum(), [*trainable.values()], allow_unused=True)
        for name, gradient in zip(trainable, found, strict=True):
            _require(gradient is not None, f"{name} gets no gradient")
            _require(gradient.isfinite().all(), f"the gradient of {name} is not finite")
    with torch.no_grad():
        with torch.autocast("cpu", torch.bfloat16):
            _require(call(twin).isfinite().all(), "its output is not finite in bf16")
        for weight in trainable.values():  # layers that start at zero would hide the rest
            weight += 0.01 * torch.randn_like(weight)
        saved = safetensors.torch.save(
            {k: v.contiguous().clone() for k, v in module.state_dict().items()}
        )
        other.load_state_dict(safetensors.torch.load(saved))
        output = call(module.eval())
        _require(output.equal(call(module)), "it is random in evaluation mode; use the given noise")
        _require(output.equal(call(other.eval())), "state_dict() does not hold all of its state")
    return output


def _check_encoder(encoder: Encoder, texts: Sequence[str]) -> None:
    context = Context(size=64, width=64, alphabet="".join(sorted(set("".join(texts)))))
    rows = [list(encoder.tokenize(text, context)) for text in texts]
    for text, row in zip(texts, rows, strict=True):
        _require(row and min(row) >= 0, f"the tokens of {text} must be non-negative, not {row}")
        _require(row == list(encoder.tokenize(text, context)), f"the tokens of {text} vary")
    shortest, noise = min(rows, key=len), torch.randn(1, context.noise_size).expand(_ROWS, -1)
    tokens = pad_tokens([shortest, max(rows, key=len), [PADDING]])
    _check_module(lambda: encoder.build(context), lambda module: module(tokens, noise))
    module = encoder.build(context).eval()
    alone, together = module(pad_tokens([shortest]), noise[:1]), module(tokens, noise)[:1]
    same = alone.shape == together.shape and torch.allclose(alone, together, atol=1e-5)
    _require(same, "a text's code depends on padding or on the other rows")


def _check_generator(generator: Generator, bench: Workbench) -> None:
    p, code = bench.make_pass(), generator.encoder
    rows = p.wanted
    encoder = copy.deepcopy(rows.encoders[code]).requires_grad_(False) if code else None
    tokens = rows.tokens[code] if code else None
    request = Request(image=rows.images, tokens=tokens, style=rows.style, noise=rows.noise)

    def build() -> nn.Module:
        return ConditionedGenerator(generator.build(bench.context), encoder)

    def call(module: nn.Module) -> Tensor:
        output: Output = module(request)
        _require(output.image.shape == p.real.shape, f"its image must be {p.real.shape}")
        _require(output.image.abs().max() <= 1, "its image must lie between -1 and 1")
        _require({*output.extras} == {*generator.extras}, "`extras` must name its extras")
        return torch.cat([t.flatten(1).float() for t in (output.image, *output.extras.values())], 1)

    _check_module(build, call)
    if generator.has_features:
        maps = build()(request, True)
        _require(maps and all(each.ndim == 4 for each in maps), "`features` must give 4-D maps")


def _check_augmentation(augmentation: Augmentation, bench: Workbench) -> None:
    image = bench.make_pass().real.requires_grad_()
    first, second = (_seeded(lambda: augmentation.build(bench.context)(image)) for _ in range(2))
    _require(first.shape == image.shape, f"{image.shape} went in, and {first.shape} came out")
    _require(first.equal(second), "one seed gave two different results; draw with torch")
    _require(first.requires_grad, "no gradient passes through it")
    (gradient,) = torch.autograd.grad(first.square().sum(), image)
    _require(first.isfinite().all() and gradient.isfinite().all(), "its output is not finite")


def _check_head(head: Head, bench: Workbench) -> None:
    p, name = bench.make_pass(), next(iter(bench.context.discriminator_feature_shapes))
    features = p.discriminator_features(name, p.real).detach()
    context = evolve(bench.context, feature_shape=tuple(features.shape[1:]))
    _check_module(lambda: head.build(context), lambda module: module(features, p.target))
    require_honest_linearity(type(head).__name__, head.build(context), features, p.target)


def _unsaved_state(loss: Loss) -> str:
    """What the loss holds outside its modules, in a form that can be compared."""
    owned = owned_by(loss)
    saved = {id(tensor) for tensor in (*owned.parameters(), *owned.buffers())}

    def described(value: object) -> object:
        if isinstance(value, Tensor):
            return None if id(value) in saved else float(value.detach().double().nansum())
        if isinstance(value, nn.Module):
            return [described(v) for k, v in vars(value).items() if k[0] != "_"], [
                *map(described, value.children())
            ]
        if isinstance(value, Mapping):
            return [described(each) for each in value.values()]
        return [*map(described, value)] if isinstance(value, list | tuple) else repr(value)

    return repr(described(fields_of(loss)))


def _check_terms(trainer: Trainer, bench: Workbench, step: int) -> bool:
    """Whether the loss has a term at this step."""
    objective, acts = trainer.objective, False
    for player, optimizer in trainer.optimizers.items():
        p = Pass(trainer.networks, bench.trainer.sampler.batch(0), step=Step(step))
        passes = [p if player == "generator" else p.detached()]
        if (term := objective.terms(player, passes, step).get(_CHECKED)) is None:
            continue
        acts = True
        _require(term.isfinite(), f"its {player} term is not finite")
        _require(term.requires_grad, f"its {player} term has no gradient")
        weights = optimizer.parameters
        found = torch.autograd.grad(term, [*weights.values()], allow_unused=True)
        reached = {name: g for name, g in zip(weights, found, strict=True) if g is not None}
        own = objective.parameters(player).keys()
        _require(reached.keys() - own, f"its {player} term does not reach the {player}")
        _require(own <= reached.keys(), f"these get no gradient: {sorted(own - reached.keys())}")
        _require(all(g.isfinite().all() for g in reached.values()), "its gradient is not finite")
    return acts


def _check_loss(loss: Loss, bench: Workbench) -> None:
    losses = {_CHECKED: ComponentConfig(_CHECKED, evolve(loss, weight=loss.weight or 1.0), None)}
    recipe = evolve(bench.training_data.recipe, losses=losses)
    problems = list(component_problems(recipe))
    _require(not problems, f"it does not fit the recipe: {' '.join(problems)}")
    trainer = _seeded(
        lambda: Trainer(evolve(bench.training_data, recipe=recipe), torch.device("cpu"))
    )
    built = trainer.objective.losses[_CHECKED]
    steps = range(loss.every, loss.every * _MOST_STEPS + 1, loss.every)
    has_hook = type(loss).after_discriminator_step is not Loss.after_discriminator_step
    acting = next((step for step in steps if _check_terms(trainer, bench, step) or has_hook), 0)
    _require(acting, "it has no term and no hook")
    before = _unsaved_state(built)
    _check_terms(trainer, bench, acting)
    _require(
        _unsaved_state(built) == before,
        "it keeps state that a checkpoint would lose; read Pass.step, or use a module's buffer",
    )


def _check_dataset(dataset: Dataset, training_data: TrainingData) -> None:
    frame = training_data.recipe.data.frame()
    images, again = (dataset.pinned(()).build().load(frame) for _ in range(2))
    _require(images, f"it gives no images: {images.skipped}")
    _require(len(images.texts) == len(images.styles) == len(images), "each image needs its labels")
    for ink in images.inks:
        width = ink.shape[1] if frame.unit.has_natural_width else frame.size
        _require(ink.dtype == np.uint8, f"images must be uint8, not {ink.dtype}")
        _require(ink.shape == (frame.size, width), f"an image is {ink.shape} in {frame}")
    _require(np.mean([ink.mean() for ink in images.inks]) < 160, "0 must be paper and 255 ink")
    same = images.texts == again.texts and all(map(np.array_equal, images.inks, again.inks))
    _require(same, "two loads differ, so a run on it could never be continued")


def _check_metric(metric: Metric, training_data: TrainingData) -> None:
    real = training_data.target.select(range(len(training_data.target))[:16])
    source = training_data.source and training_data.source.first_of(list(real.rows_by_text()))

    def score() -> float:
        return metric.score(real, Evidence(training_data, real, real, training_data.target, source))

    try:
        first, second = _seeded(score), _seeded(score)
    except NotJudged as reason:
        raise AssertionError(f"it judges nothing of this recipe: {reason}") from None
    _require(isinstance(first, float) and np.isfinite(first), f"{first!r} is no finite float")
    _require(first == second, "one seed gave two different scores")


def _check_format(format: Format) -> None:
    rows = [
        {"file_name": f"{row:07d}.png", "text": text} for row, text in enumerate(["永", "کتاب"])
    ]
    names = [row["file_name"] for row in rows] + ["metadata.jsonl"]
    for name, pieces in [*format.label_files(rows), *format.list_files(rows)]:
        _require(Path(name).name == name, f"{name} must be a bare file name")
        _require(name not in names, f"{name} would be written twice")
        _require(all(isinstance(piece, str) for piece in pieces), f"{name} must be text")
        names.append(name)


def _check_options(options: Options) -> None:
    _require(isinstance(options, tuple(BASES.values())), "it must subclass a kind of component")
    key = unsavable_option(options)
    _require(key is None, f"its option {key} has a type that a recipe file cannot hold")
    parser, table = Parser(Path.cwd()), table_of(options)
    reread = parser.options(type(options), table, "options")
    paths = [key for key, option in option_fields(type(options)).items() if is_path(option.type)]
    same = reread and evolve(reread, **{key: getattr(options, key) for key in paths}) == options
    _require(same, f"its options do not survive a recipe file: {parser.problems}")


def _check_in_recipe(options: Options, bench: Workbench) -> None:
    options.check(bench.context)
    match options:
        case Dataset():
            _check_dataset(options, bench.training_data)
        case Metric():
            _check_metric(options, bench.training_data)
        case Loss():
            _check_loss(options, bench)
        case Generator():
            _check_generator(options, bench)
        case Discriminator():
            real = bench.make_pass().real
            _check_module(lambda: options.build(bench.context), lambda module: module(real))
        case Augmentation():
            _check_augmentation(options, bench)
        case Head():
            _check_head(options, bench)


def check_component(
    options: Options,
    *,
    texts: Sequence[str] = (),
    recipe: str | Path = "strokegan",
    source: str | Path | None = None,
    target: str | Path | None = None,
    settings: Mapping[str, object] | None = None,
) -> None:
    """Raise `AssertionError`, with the reason, if a component breaks its kind's contract.

    It checks shapes, dtypes, gradients, bf16, saving and loading, and determinism. An encoder is
    tried on `texts`. A format is tried on two labels. Any other kind is tried among
    the data, encoders and heads of `recipe`.
    """
    _check_options(options)
    if isinstance(options, Format):
        return _check_format(options)
    if isinstance(options, Encoder):
        _require(texts, "pass some texts that the encoder supports")
        return _check_encoder(options, texts)
    settings = {**(settings or {}), "training.batch_size": _ROWS}
    bench = Workbench(recipe, source=source, target=target, settings=settings)
    try:
        _check_in_recipe(options, bench)
    except GlyphforgeError as error:
        raise AssertionError(str(error)) from error
    return None
