"""The explicit gradient-penalty schedule for a trunk of convolutions and LeakyReLUs.

With masks M and weights W, such a trunk is linear around each input. The score's gradient g at the
interpolate is therefore linear in each W, and a loss on g needs no double backward:

1. `features`: forward on `[interpolate, real, fake]`, keeping the activations a.
2. `input_gradient`: from the head's seed down to g, keeping each layer's delta.
3. `push_tangent`: t[0] = dloss/dg, then t[l] = M[l] * conv(t[l-1], W[l]), without bias.
4. `parameter_grads`: ordinary backward from the features' gradients. The penalty's share of dW[l]
   pairs t[l-1] with the delta of step 2 just as the others pair a[l-1] with theirs, so one
   weight-gradient call per layer covers all.

For that call, each layer has one buffer of inputs and one of deltas, in four slots of B rows:

    inputs  [ a(interpolate) | a(real) | a(fake) | tangent          ]
    deltas  [ of step 4      | step 4  | step 4  | of step 2        ]

The tangent has a slot of its own because the interpolate's activations are still needed: by a
nonlinear head in step 4, and as masks if backward runs twice.
"""

from collections.abc import Sequence

import torch
from torch import Tensor

from glyphforge.kernels.dispatch import backend
from glyphforge.kernels.layout import channels_last
from glyphforge.kernels.penalty import ops as ops
from glyphforge.kernels.penalty.trunk import Layer

INTERPOLATE, REAL, FAKE, TANGENT = range(4)


class Schedule:
    """One critic evaluation, in `dtype`. Autocast must be off while its steps run."""

    def __init__(self, layers: Sequence[Layer], batch: int, dtype: torch.dtype) -> None:
        self.layers, self.batch, self.dtype = layers, batch, dtype
        self.weights: list[Tensor] = []
        self.inputs: list[Tensor] = []  # and, last, the trunk's output
        self.deltas: list[Tensor] = []

    def features(self, real: Tensor, fake: Tensor, mix: Tensor) -> tuple[Tensor, ...]:
        """The features of the interpolate, real and fake."""
        rows = self._rows(INTERPOLATE, FAKE)
        self.inputs.append(self._buffer(real))
        x = self.inputs[0][rows]
        ops.stack_inputs(channels_last(real), channels_last(fake), mix.contiguous(), x)
        # oneDNN adds the bias for free; cuDNN would take a pass of its own, so Triton adds it.
        triton_adds_bias = backend(x.device) == "triton"
        for layer in self.layers:
            weight = layer.conv.weight.detach().to(self.dtype, memory_format=torch.channels_last)
            bias = None if layer.conv.bias is None else layer.conv.bias.detach().to(self.dtype)
            y = layer.convolve(x, weight, None if triton_adds_bias else bias)
            self.weights.append(weight)
            self.inputs.append(self._buffer(y))
            self.deltas.append(self._buffer(y))
            x = self.inputs[-1][rows]
            ops.bias_leaky_relu(y, bias if triton_adds_bias else None, layer.slope, x)
        # Copies, so that a head may work in place without spoiling the last mask.
        return tuple(part.clone() for part in x.chunk(3))

    def input_gradient(self, seed: Tensor) -> Tensor:
        """Carry the score's gradient from the interpolate's features to its pixels."""
        masks, rows = self._rows(INTERPOLATE), self._rows(TANGENT)
        grad = self._dense(seed)
        for index, layer in reversed(list(enumerate(self.layers))):
            delta = self.deltas[index][rows]
            ops.mask(grad, self.inputs[index + 1][masks], layer.slope, delta)
            grad = layer.input_grad(delta, self.inputs[index][masks], self.weights[index])
        return grad

    def push_tangent(self, tangent: Tensor) -> Tensor:
        """The adjoint of `input_gradient`: returns the gradient of its seed."""
        masks, rows = self._rows(INTERPOLATE), self._rows(TANGENT)
        self.inputs[0][rows].copy_(tangent)
        for index, layer in enumerate(self.layers):
            y = layer.convolve(self.inputs[index][rows], self.weights[index])
            ops.mask(y, self.inputs[index + 1][masks], layer.slope, self.inputs[index + 1][rows])
        return self.inputs[-1][rows].clone()

    def parameter_grads(
        self, feature_grads: Sequence[Tensor | None], with_tangent: bool
    ) -> list[Tensor | None]:
        """Each layer's weight and bias gradient. Unused slots at either end cost nothing."""
        used = [slot for slot, grad in enumerate(feature_grads) if grad is not None]
        grads: list[Tensor | None] = [None] * (2 * len(self.layers))
        if not used and not with_tangent:
            return grads
        first = used[0] if used else TANGENT
        last = TANGENT if with_tangent else used[-1]
        if used:
            grads[1::2] = self._backpropagate(feature_grads[first : last + 1], first)
        rows = self._rows(first, last)
        for index, layer in enumerate(self.layers):
            if layer.conv.weight.requires_grad:
                delta, x = self.deltas[index][rows], self.inputs[index][rows]
                grads[2 * index] = layer.weight_grad(delta, x, self.weights[index])
        return grads

    def _backpropagate(self, grads: Sequence[Tensor | None], first: int) -> list[Tensor | None]:
        """Fill the deltas of the slots from `first` on, and return the bias gradients."""
        rows = self._rows(first, first + len(grads) - 1)
        features = self.inputs[-1][self._rows(REAL)]
        grad = self._dense(
            torch.cat([torch.zeros_like(features) if g is None else g for g in grads])
        )
        bias_grads: list[Tensor | None] = [None] * len(self.layers)
        for index, layer in reversed(list(enumerate(self.layers))):
            activation, delta = self.inputs[index + 1][rows], self.deltas[index][rows]
            if layer.conv.bias is None:
                ops.mask(grad, activation, layer.slope, delta)
            else:
                bias_grads[index] = ops.mask_with_bias_grad(grad, activation, layer.slope, delta)
            if index:
                grad = layer.input_grad(delta, self.inputs[index][rows], self.weights[index])
        return bias_grads

    def _rows(self, first: int, last: int | None = None) -> slice:
        return slice(first * self.batch, ((first if last is None else last) + 1) * self.batch)

    def _dense(self, x: Tensor) -> Tensor:
        return channels_last(x.to(self.dtype))

    def _buffer(self, like: Tensor) -> Tensor:
        shape = (4 * self.batch, *like.shape[1:])
        return torch.empty(
            shape, dtype=self.dtype, device=like.device, memory_format=torch.channels_last
        )
