"""Contract checks for plugin authors: `check_component(MyLoss())` in a test."""

import copy
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.torch
import torch
from attrs import evolve
from torch import Tensor, nn

from glyphforge.corpus import Corpus, load_corpus
from glyphforge.errors import NotJudged
from glyphforge.evaluation.evidence import Evidence
from glyphforge.interfaces import (
    BASES,
    PADDING,
    Context,
    Dataset,
    Discriminator,
    Encoder,
    Generator,
    Head,
    Loss,
    Metric,
    Options,
    Output,
)
from glyphforge.networks import Writer, pad_tokens
from glyphforge.passes import Pass
from glyphforge.recipe.loading import load_recipe
from glyphforge.recipe.parsing import Parser
from glyphforge.recipe.schema import table_of
from glyphforge.training.trainer import Trainer

_ROWS = 3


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


def _check_generator(generator: Generator, p: Pass) -> None:
    context, rows = p.networks.context, p.wanted
    code = generator.encoder
    encoder = copy.deepcopy(p.networks.encoders[code]).requires_grad_(False) if code else None

    def call(writer: nn.Module) -> Tensor:
        output: Output = writer(
            rows.images, rows.tokens[code] if code else None, rows.style, rows.noise
        )
        _require(output.image.shape == p.real.shape, f"its image must be {p.real.shape}")
        _require(output.image.abs().max() <= 1, "its image must lie between -1 and 1")
        _require({*output.extras} == {*generator.extras}, "`extras` must name its extras")
        return torch.cat([t.flatten(1).float() for t in (output.image, *output.extras.values())], 1)

    _check_module(lambda: Writer(generator.build(context), encoder), call)


def _check_loss(loss: Loss, trainer: Trainer, corpus: Corpus) -> None:
    networks = trainer.networks
    loss = loss.build(networks.context, corpus.target, trainer.device)
    acts = type(loss).after_discriminator_step is not Loss.after_discriminator_step
    for player, optimizer in trainer.optimizers.items():
        p = Pass(networks, trainer.sampler.batch(0))
        term = (
            loss.generator_term(p)
            if player == "generator"
            else loss.discriminator_term(p.detached())
        )
        if term is not None:
            acts = True
            _require(term.ndim == 0 and term.isfinite(), f"its {player} term is no finite scalar")
            _require(term.requires_grad, f"its {player} term has no gradient")
            found = torch.autograd.grad(term, [*optimizer.parameters.values()], allow_unused=True)
            reached = [gradient for gradient in found if gradient is not None]
            _require(reached, f"its {player} term does not reach the {player}")
            _require(all(g.isfinite().all() for g in reached), "its gradient is not finite")
    _require(acts, "it has no term and no hook")


def _check_dataset(dataset: Dataset, corpus: Corpus) -> None:
    frame = corpus.recipe.data.frame()
    images, again = (dataset.pinned(()).build().load(frame) for _ in range(2))
    _require(images, f"it gives no images: {images.skipped}")
    _require(len(images.texts) == len(images.styles) == len(images), "each image needs its labels")
    for ink in images.inks:
        width = ink.shape[1] if frame.unit == "word" else frame.size
        _require(ink.dtype == np.uint8, f"images must be uint8, not {ink.dtype}")
        _require(ink.shape == (frame.size, width), f"an image is {ink.shape} in {frame}")
    _require(np.mean([ink.mean() for ink in images.inks]) < 160, "0 must be paper and 255 ink")
    same = images.texts == again.texts and all(map(np.array_equal, images.inks, again.inks))
    _require(same, "two loads differ, so a run on it could never be continued")


def _check_metric(metric: Metric, corpus: Corpus) -> None:
    real = corpus.target.select(range(len(corpus.target))[:16])
    source = corpus.source and corpus.source.first_of(list(real.rows_by_text()))

    def score() -> float:
        return metric.score(real, Evidence(corpus, real, real, corpus.target, source))

    try:
        first, second = _seeded(score), _seeded(score)
    except NotJudged as reason:
        raise AssertionError(f"it judges nothing of this recipe: {reason}") from None
    _require(isinstance(first, float) and np.isfinite(first), f"{first!r} is no finite float")
    _require(first == second, "one seed gave two different scores")


def _check_options(options: Options) -> None:
    _require(isinstance(options, tuple(BASES.values())), "it must subclass one of the seven kinds")
    parser = Parser(Path.cwd())
    reread = parser.options(type(options), table_of(options), "options")
    _require(reread == options, f"its options do not survive a recipe file: {parser.problems}")


def check_component(
    options: Options,
    *,
    texts: Sequence[str] = (),
    recipe: str | Path = "strokegan",
    source: str | Path | None = None,
    target: str | Path | None = None,
    settings: Mapping[str, object] | None = None,
) -> None:
    """Raise AssertionError, with the reason, if a component breaks its kind's contract.

    It checks shapes, dtypes, gradients, bf16, saving and loading, and determinism. An encoder is
    tried on `texts`. Any other kind is tried among the data, encoders and heads of `recipe`.
    """
    _check_options(options)
    if isinstance(options, Encoder):
        _require(texts, "pass some texts that the encoder supports")
        return _check_encoder(options, texts)
    settings = {**(settings or {}), "training.batch_size": _ROWS}
    corpus = load_corpus(load_recipe(recipe, source=source, target=target, settings=settings))
    if isinstance(options, Dataset):
        return _check_dataset(options, corpus)
    if isinstance(options, Metric):
        return _check_metric(options, corpus)
    trainer: Trainer = _seeded(lambda: Trainer(corpus, torch.device("cpu")))
    trainer.sampler.draw(0)
    p = Pass(trainer.networks, trainer.sampler.batch(0))
    context = trainer.networks.context
    options.check(context)
    if isinstance(options, Loss):
        _check_loss(options, trainer, corpus)
    elif isinstance(options, Generator):
        _check_generator(options, p)
    elif isinstance(options, Discriminator):
        _check_module(lambda: options.build(context), lambda module: module(p.real))
    elif isinstance(options, Head):
        features = p.critic(next(iter(p.networks.discriminator_of))).features(p.real).detach()
        context = evolve(context, feature_shape=tuple(features.shape[1:]))
        _check_module(lambda: options.build(context), lambda module: module(features, p.target))
        if getattr(head := options.build(context), "linear", False):
            a, b, middle = (head(features * k, p.target) for k in (3, -1, 1))
            _require(torch.allclose((a + b) / 2, middle, atol=1e-4), "it claims to be linear")
    return None
