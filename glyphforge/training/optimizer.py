"""Fused Adam over named parameters, with state that saves as plain tensors."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn
from torch.optim.adam import adam

from glyphforge.training.distributed import ALONE, Ranks

_STATE = ("step", "exp_avg", "exp_avg_sq")


class Optimizer:
    """It calls PyTorch's functional Adam, since `torch.optim.Adam` takes seconds to import its
    compiler hooks and makes its state only at the first step."""

    def __init__(
        self,
        parameters: Mapping[str, nn.Parameter],
        rate: float,
        betas: tuple[float, float],
        device: torch.device,
        ranks: Ranks = ALONE,
    ) -> None:
        self.parameters, self.base_rate, self.betas = dict(parameters), rate, betas
        self.ranks = ranks
        self.capturable = device.type == "cuda"
        # A tensor, so that a captured step sees it change.
        self.rate = torch.tensor(rate, device=device if self.capturable else "cpu")
        # The fused kernel walks memory in order: moments must be laid out as their weights are.
        self._state = {
            f"{name}.{kind}": (
                torch.zeros((), device=device) if kind == "step" else torch.zeros_like(parameter)
            )
            for name, parameter in self.parameters.items()
            for kind in _STATE
        }

    def scale_rate(self, factor: float) -> None:
        self.rate.fill_(self.base_rate * factor)

    def step(self, loss: Tensor) -> None:
        """Take one step down the loss."""
        loss.backward(inputs=list(self.parameters.values()))
        reached = {name: p for name, p in self.parameters.items() if p.grad is not None}
        steps, means, squares = ([self._state[f"{n}.{kind}"] for n in reached] for kind in _STATE)
        gradients = [p.grad for p in reached.values() if p.grad is not None]
        with torch.no_grad():
            self.ranks.average(gradients)
            adam(
                list(reached.values()),
                gradients,
                means,
                squares,
                [],
                steps,
                fused=True,
                capturable=self.capturable,
                amsgrad=False,
                beta1=self.betas[0],
                beta2=self.betas[1],
                lr=self.rate,
                weight_decay=0.0,
                eps=1e-8,
                maximize=False,
            )
        self.forget_gradients()

    def forget_gradients(self) -> None:
        for parameter in self.parameters.values():
            parameter.grad = None

    def state(self) -> dict[str, Tensor]:
        return self._state

    def restore(self, state: Mapping[str, Tensor]) -> None:
        for name, tensor in self._state.items():
            tensor.copy_(state[name])
