"""Saying which device, precision and kernels a run takes."""

import torch

from glyphforge import kernels
from glyphforge.training.trainer import Trainer


def describe_paths(trainer: Trainer) -> str:
    device, networks = trainer.device, trainer.networks
    if device.type == "cuda":
        where = f"{device} ({torch.cuda.get_device_name(device)})"
    else:
        where = f"cpu ({torch.get_num_threads()} threads)" if device.type == "cpu" else str(device)
    parts = [f"Device: {where}", f"Precision: {trainer.precision}"]
    parts.append(f"Kernels: {kernels.backend(device)}")
    for head in networks.penalised_heads:
        critic = networks.critics["onward"][networks.discriminator_of[head]]
        parts.append(f"Gradient penalty: {kernels.penalty_path(critic.trunk, critic.heads[head])}")
    return ". ".join(parts) + "."
