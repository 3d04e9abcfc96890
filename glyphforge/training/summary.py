"""Saying which device, precision and kernels a run takes."""

from glyphforge import kernels
from glyphforge.kernels.dispatch import triton_obstacle
from glyphforge.support.devices import describe_device
from glyphforge.training.cuda_graph.capture import WARM_UPS
from glyphforge.training.trainer import Trainer


def describe_kernels(trainer: Trainer) -> str | None:
    """The fused ops that the steps so far have launched. None before the first step."""
    if (launched := trainer.capture.kernels_launched) is None:
        return None
    if launched:
        return f"Kernels: triton ({', '.join(sorted(launched))})"
    if trainer.device.type != "cuda":
        return "Kernels: pytorch"
    obstacle = triton_obstacle(trainer.device)
    return f"Kernels: pytorch, as {obstacle or 'no Triton op serves this recipe'}"


def describe_setup(trainer: Trainer) -> str:
    device, networks = trainer.device, trainer.networks
    parts = [f"Device: {describe_device(device)}", f"Precision: {trainer.precision}"]
    if trainer.ranks.count > 1:
        parts.append(f"Ranks: {trainer.ranks.count}")
    if used := describe_kernels(trainer):
        parts.append(used)
    for head in networks.recipe.penalised_heads():
        critic = networks.critic(head)
        parts.append(f"Gradient penalty: {kernels.penalty_path(critic.trunk, critic.heads[head])}")
    if (capture := trainer.capture).graph:
        taken = "yes" if capture.replaying else f"after {WARM_UPS} steps"
        parts.append(f"CUDA graph: {f'no, as {capture.obstacle}' if capture.obstacle else taken}")
    return ". ".join(parts) + "."
