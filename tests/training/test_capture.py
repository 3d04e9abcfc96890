"""Capturing an iteration: on a GPU where there is one, and always against a stand-in graph."""

import random
import re
from contextlib import contextmanager, nullcontext
from unittest import mock

import pytest
import torch
from attrs import evolve, frozen
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

import glyphforge
from glyphforge import GlyphforgeError, Loss, bundled_recipes, kernels, load_recipe
from glyphforge.apps.bench.steps import noise_data
from glyphforge.core.recipe.schema import ComponentConfig
from glyphforge.kernels.penalty.schedule import Schedule
from glyphforge.model.storage import load_metadata
from glyphforge.training import trainer as trainer_module
from glyphforge.training.cuda_graph.capture import WARM_UPS, Capture
from glyphforge.training.cuda_graph.graph import CudaGraph
from glyphforge.training.cuda_graph.hazards import Watcher
from glyphforge.training.summary import describe_setup
from glyphforge.training.trainer import Trainer

CPU = torch.device("cpu")
STEPS = WARM_UPS + 3
needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
NARROW = {"channels": 2, "blocks": 1, "hidden": 8, "width": 16}


class TapeGraph(TorchDispatchMode):
    """What a CUDA graph does, on the CPU: recording changes no state, and a replay repeats the
    recorded ops on the recorded tensors without any of the Python around them."""

    device = CPU
    own_stream = staticmethod(nullcontext)

    def __init__(self):
        super().__init__()
        self.tape, self.tapes, self.replays = [], {}, 0

    def __torch_dispatch__(self, op, types, args=(), kwargs=None):
        result = op(*args, **(kwargs or {}))
        if not op.is_view:
            self.tape.append((op, args, kwargs or {}, result))
        return result

    def record(self, iterate, kind):
        self.tape = self.tapes[kind] = []
        state = iterate.__self__.state()
        before = {name: tensor.clone() for name, tensor in state.items()}
        try:
            with torch.random.fork_rng([]), self:
                return iterate()
        finally:
            for name, tensor in state.items():
                tensor.copy_(before[name])

    @torch.no_grad()
    def replay(self, kind):
        self.replays += 1
        for op, args, kwargs, recorded in self.tapes[kind]:
            fresh = op(*args, **kwargs)
            for old, new in zip(tree_leaves(recorded), tree_leaves(fresh), strict=True):
                if old is not new and isinstance(old, torch.Tensor):
                    old.data.copy_(new)


def shrunk(name, **extra):
    """Settings that make a bundled recipe narrow and keep its every component."""
    recipe = load_recipe(name, target="bundled:kai")
    settings = {"training.batch_size": 2, "training.precision": "float32"}
    settings |= {f"losses.{loss}.every": 1 for loss in recipe.losses} | {"training.init": ""}
    settings["training.critic_steps"] = min(2, recipe.training.critic_steps)
    for path, chosen in recipe.components():
        if path.startswith(("generator", "discriminators", "encoders")):
            options = chosen.table()
            settings |= {f"{path}.{key}": n for key, n in NARROW.items() if key in options}
    return settings | extra


def make_trainer(name="strokegan", device=CPU, loss=None, **settings):
    recipe = load_recipe(name, target="bundled:kai", settings=shrunk(name, **settings))
    if loss:
        recipe = evolve(
            recipe, losses={**recipe.losses, "mine": ComponentConfig("mine", loss, None)}
        )
    return Trainer(noise_data(recipe), device)


def taped(trainer):
    trainer.capture = Capture(TapeGraph(), trainer.capture.obstacle)
    return trainer


def uncaptured(trainer):
    trainer.capture = Capture(None)
    return trainer


def train(trainer, steps=STEPS):
    return [trainer.step() for _ in range(steps)], trainer.state()


def assert_identical(ours, expected):
    torch.testing.assert_close(ours, expected, rtol=0, atol=0)


@contextmanager
def host_forbidden():
    """Close the ways to the host that the CPU's dispatcher does not show."""
    refused = dict.fromkeys(["numpy", "tolist", "cpu", "__array__"], None)
    # A tensor made without `device=` lands on the meta device, where the watcher sees it.
    with mock.patch.multiple(torch.Tensor, **refused), torch.device("meta"):
        yield


@pytest.mark.parametrize("name", bundled_recipes())
def test_no_bundled_recipe_touches_the_host_in_an_iteration(name):
    trainer, watcher = make_trainer(name), Watcher(CPU)
    trainer.step()  # As in a run, the first is not watched, and may set things up.
    for _ in range(2):
        trainer.prepare()
        with host_forbidden(), watcher.iteration(trainer.state):
            terms = trainer.iterate()
        trainer.steps_done += 1
    assert watcher.hazard is None
    assert trainer.capture.obstacle is None
    assert all(term.isfinite() for term in terms.values())


@frozen(kw_only=True)
class Extra(Loss):
    """A plugin's loss: `term(fake)` for the generator, then `after(pass)`."""

    term: object = lambda fake: fake.mean()
    after: object = lambda p: None

    def generator_term(self, p):
        return self.term(p.fake)

    def after_discriminator_step(self, p):
        self.after(p)


@pytest.mark.parametrize("name", ["strokegan", "paper/ligature-wgan-gp"])
def test_replayed_steps_are_the_launched_steps(name):
    noisy = Extra(term=lambda fake: (fake * torch.randn_like(fake)).mean())
    trainer = taped(make_trainer(name, loss=noisy, **{"training.steps": STEPS}))
    assert f"CUDA graph: after {WARM_UPS} steps." in describe_setup(trainer)
    expected = train(make_trainer(name, loss=noisy, **{"training.steps": STEPS}))
    assert_identical(train(trainer), expected)
    assert trainer.capture.graph.replays == STEPS - WARM_UPS
    assert "CUDA graph: yes." in describe_setup(trainer)


def test_a_loss_that_skips_steps_gets_a_graph_for_each_kind_of_step():
    settings = {"losses.cycle.every": 2, "data.size": 32, "training.steps": 2 * STEPS}
    trainer = taped(make_trainer(**settings))
    assert_identical(train(trainer, 2 * STEPS), train(make_trainer(**settings), 2 * STEPS))
    assert len(trainer.capture.graph.tapes) == 2
    assert trainer.capture.graph.replays == 2 * (STEPS - WARM_UPS)


def tiny_run(out, target, steps, device="cpu"):
    settings = shrunk("strokegan") | {"metrics": {}, "data.size": 16, "data.align": False}
    settings |= {"training.checkpoint_seconds": 0, "training.decay_from": 1.0}
    settings["discriminators.main.norm"] = "instance"  # so that a fused op takes part
    return glyphforge.run(
        "strokegan", target=target, out=out, steps=steps, device=device, settings=settings
    )


def test_a_graph_survives_previews_checkpoints_and_a_resume(tmp_path, glyph_folder, monkeypatch):
    tiny_run(tmp_path / "launched", glyph_folder, 2 * STEPS)
    graphs = [TapeGraph(), TapeGraph()]
    for graph, steps in zip(graphs, (STEPS, 2 * STEPS), strict=True):
        monkeypatch.setattr(trainer_module, "Capture", lambda *_, graph=graph: Capture(graph))
        tiny_run(tmp_path / "replayed", glyph_folder, steps)
    assert [graph.replays for graph in graphs] == [STEPS - WARM_UPS] * 2
    ours, expected = (tmp_path / run / "checkpoint.safetensors" for run in ("replayed", "launched"))
    assert ours.read_bytes() == expected.read_bytes()


def reads_a_value(fake):
    return fake.mean() * (2 if fake.mean() > 0 else 1)


def selects_by_mask(fake):
    return fake[fake > -2].mean()


def copies_a_list(fake):
    return (fake.mean() * torch.tensor([1.0, 2.0], device=fake.device)).sum()


def draws_on_the_host(fake):
    return fake.mean() * random.random()


def clips_into_new_tensors(p):
    for weight in p.critic("score").parameters():
        weight.data = weight.data.clamp(-1, 1)


HAZARDS = [
    (Extra(term=reads_a_value), r"reads_a_value \(test_capture.py:\d+\) waits for a value"),
    (Extra(term=selects_by_mask), "selects_by_mask .* waits for a value"),
    (Extra(term=copies_a_list), "copies_a_list .* copies data from the host"),
    (Extra(term=draws_on_the_host), "draws_on_the_host .* does something else at each step"),
    (Extra(after=clips_into_new_tensors), "critics.onward.* is replaced"),
]


@pytest.fixture(params=["tape", pytest.param("cuda", marks=needs_gpu)])
def capturing(request):
    """Makes a trainer that will try to capture."""
    if request.param == "cuda":
        return lambda loss: make_trainer(device=torch.device("cuda", 0), loss=loss)
    return lambda loss: taped(make_trainer(loss=loss, **{"data.size": 16}))


@pytest.mark.parametrize(("loss", "cause"), HAZARDS)
def test_an_undeclared_hazard_trains_on_with_a_note(capturing, caplog, loss, cause):
    trainer = capturing(loss)
    terms, _ = train(trainer, WARM_UPS + 1)
    assert terms[-1]["generator/mine"].isfinite() and not trainer.capture.replaying
    (note,) = caplog.messages
    assert re.search(f"without a CUDA graph.*{cause}", note)
    assert re.search(f"CUDA graph: no, as .*{cause}", describe_setup(trainer))


def test_a_tensor_left_on_the_host_is_a_hazard():
    watcher = Watcher(torch.device("meta"))
    with watcher.iteration(dict):
        torch.ones(3, device="meta") * torch.tensor(2.0)
    assert watcher.hazard is None
    with watcher.iteration(dict):
        torch.ones(3).to("meta")
    assert "uses a tensor on the host" in watcher.hazard


def test_an_op_that_a_later_step_leaves_out_is_a_hazard():
    watcher, weight = Watcher(CPU), torch.ones(3)
    for repeats in (2, 1):
        with watcher.iteration(dict):
            for _ in range(repeats):
                weight.mul_(2)
    assert watcher.hazard == "some ops run only at some steps"


@frozen(kw_only=True)
class Declared(Extra):
    capturable = False


@pytest.mark.parametrize(
    ("weight", "said"), [(1, "no, as capturable is False in losses.mine"), (0, "yes")]
)
def test_a_declaration_is_honoured_while_its_loss_is_on(capturing, caplog, weight, said):
    trainer = capturing(Declared(weight=weight))
    train(trainer, WARM_UPS + 1)
    assert f"CUDA graph: {said}." in describe_setup(trainer)
    assert not caplog.messages


@pytest.mark.parametrize("when", ["term", "backward"])
def test_a_failure_in_mid_capture_loses_nothing(caplog, when):
    calls = iter(range(100))

    def fails_under_capture(tensor):
        if next(calls) == 2 * WARM_UPS:  # The loss is called once in each direction.
            raise RuntimeError("operation not permitted\nand much advice")

    def term(fake):
        fails_under_capture(fake) if when == "term" else fake.register_hook(fails_under_capture)
        return fake.mean()

    small = {"data.size": 16}
    trainer = taped(make_trainer(loss=Extra(term=term), **small))
    assert_identical(train(trainer), train(make_trainer(loss=Extra(), **small)))
    (note,) = caplog.messages
    assert re.search(
        r"fails_under_capture \(.*failed under capture: operation not permitted\.$", note
    )


@pytest.fixture
def cuda_calls(monkeypatch):
    """torch.cuda as a mock with the real signatures."""
    cuda = mock.MagicMock()
    for name in ("device", "stream", "synchronize", "empty_cache", "set_sync_debug_mode"):
        cuda.attach_mock(mock.create_autospec(getattr(torch.cuda, name)), name)
    cuda.CUDAGraph.return_value.mock_add_spec(torch.cuda.CUDAGraph)
    for scope in (cuda.device, cuda.stream):
        scope.return_value = mock.MagicMock(**{"__exit__.return_value": False})
    monkeypatch.setattr("glyphforge.training.cuda_graph.graph.torch", mock.Mock(cuda=cuda))
    return cuda


def test_recording_happens_on_the_graphs_own_device_and_stream(cuda_calls):
    second = torch.device("cuda", 1)
    graph = CudaGraph(second)
    assert graph.record(cuda_calls.work) is cuda_calls.work.return_value
    graph.replay()
    cuda_calls.Stream.assert_called_once_with(second)
    cuda_calls.stream.assert_called_once_with(cuda_calls.Stream.return_value)
    assert cuda_calls.device.call_args_list == [mock.call(second)] * 2
    order = ["device", "stream", "capture_begin", "work", "capture_end", "device", "replay"]
    names = [name.rpartition(".")[2] for name, _, _ in cuda_calls.mock_calls]
    assert [name for name in names if name in order] == order


def test_a_spoilt_capture_raises_its_cause_and_is_cleaned_up(cuda_calls):
    cuda_calls.CUDAGraph.return_value.capture_end.side_effect = RuntimeError("a previous error")
    with pytest.raises(RuntimeError, match="the cause"):
        CudaGraph(torch.device("cuda", 0)).record(mock.Mock(side_effect=RuntimeError("the cause")))
    cuda_calls.set_sync_debug_mode.assert_called_with(cuda_calls.get_sync_debug_mode.return_value)
    cuda_calls.stream.return_value.__exit__.assert_called_once()
    cuda_calls.default_generators[0].graphsafe_set_state.assert_called_once()


def test_a_disagreeing_kernel_stops_the_run_before_any_trained_weight_is_saved(
    tmp_path, glyph_folder, monkeypatch
):
    norm_triton = pytest.importorskip("glyphforge.kernels.norm.launch")
    right = norm_triton.norm_forward
    monkeypatch.setattr(norm_triton, "norm_forward", lambda *a: tuple(1.1 * t for t in right(*a)))
    gpu = torch.cuda.is_available()
    with (
        nullcontext() if gpu else kernels.use_interpreter(),
        pytest.raises(GlyphforgeError, match="norm_forward disagrees"),
    ):
        tiny_run(tmp_path, glyph_folder, 2, "auto")
    assert {load_metadata(file)["step"] for file in tmp_path.glob("*.safetensors")} == {0}


@pytest.mark.parametrize("name", ["ligature", "paper/ligature-wgan-gp"])
def test_the_wgan_gp_recipes_take_the_explicit_path_to_autograds_gradients(name, monkeypatch):
    def critic_gradients():
        trainer = make_trainer(name, **{"training.critic_steps": 1})
        for weight in trainer.optimizers["discriminator"].parameters.values():
            weight.data.normal_(0, 0.2)  # Some start at zero, which would hide their terms.
        trainer.step()
        state = trainer.optimizers["discriminator"].state()
        return describe_setup(trainer), [v for k, v in state.items() if k.endswith("exp_avg")]

    with mock.patch.object(
        Schedule, "push_tangent", autospec=True, side_effect=Schedule.push_tangent
    ) as pushed:
        said, ours = critic_gradients()
        assert "Gradient penalty: explicit" in said and pushed.call_count == 1
        monkeypatch.setattr("glyphforge.kernels.penalty.critic.plain_layers", lambda trunk: None)
        said, expected = critic_gradients()
        assert "Gradient penalty: autograd" in said and pushed.call_count == 1
    largest = max(float(gradient.abs().max()) for gradient in expected)
    assert largest > 0
    torch.testing.assert_close(ours, expected, rtol=1e-4, atol=1e-5 * largest)


@needs_gpu
@pytest.mark.parametrize("name", bundled_recipes())
def test_every_bundled_recipe_replays_on_the_last_gpu(name):
    device = torch.device("cuda", torch.cuda.device_count() - 1)
    # Some CUDA kernels sum in any order, and a real rate would make that noise grow.
    still = {"training.learning_rate": 1e-12, "training.discriminator_learning_rate": 1e-12}
    trainer = make_trainer(name, device, **still)
    terms, _ = train(trainer)
    assert trainer.capture.replaying, trainer.capture.obstacle
    expected, _ = train(uncaptured(make_trainer(name, device, **still)))
    torch.testing.assert_close(terms, expected, rtol=1e-3, atol=1e-4)
    assert all(
        optimizer.state()[f"{next(iter(optimizer.parameters))}.step"] >= STEPS
        for optimizer in trainer.optimizers.values()
    )


@needs_gpu
def test_a_run_on_a_gpu_replays_between_checkpoints_and_after_a_resume(tmp_path, glyph_folder):
    for steps in (STEPS, 2 * STEPS):
        assert tiny_run(tmp_path, glyph_folder, steps, "cuda").steps == steps
        assert "CUDA graph: yes" in (tmp_path / "report.html").read_text(encoding="utf-8")


@needs_gpu
@pytest.mark.parametrize("wait", [torch.Tensor.tolist, lambda _: torch.cuda.synchronize()])
def test_a_wait_that_only_capture_shows_trains_on(wait):
    def term(fake):
        wait(fake.detach().mean())
        return (fake * torch.rand_like(fake)).mean()

    trainer = make_trainer(device=torch.device("cuda", 0), loss=Extra(term=term))
    terms, _ = train(trainer)
    assert trainer.capture.obstacle and terms[-1]["generator/mine"].isfinite()


def test_a_run_names_the_kernels_that_it_launched():
    pytest.importorskip("triton")
    small = {"data.size": 16, "training.batch_size": 1, "generator.flow_channels": 2}
    plain, fused = (make_trainer(**small, **{"generator.reach": 0.05}) for _ in range(2))
    assert "Kernels" not in describe_setup(plain)
    expected = plain.step()
    with kernels.use_interpreter():
        torch.testing.assert_close(fused.step(), expected)
    assert "Kernels: pytorch." in describe_setup(plain)
    assert "Kernels: triton (residual, warp)." in describe_setup(fused)
