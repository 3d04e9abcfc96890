"""Training as one of several processes, as `torchrun` starts them.

Gradients are averaged by hand, in one all-reduce an update. The DistributedDataParallel wrapper
fails on repeated forwards through batch norm, and has given wrong gradient penalties.
"""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import torch
from attrs import frozen
from torch import Tensor, distributed

from glyphforge.support.devices import choose_device
from glyphforge.support.errors import GlyphforgeError


@frozen
class Ranks:
    """This process's place among all. Rank 0 alone reads and writes the run's folder."""

    rank: int = 0
    count: int = 1

    @contextmanager
    def _talking(self) -> Iterator[None]:
        try:
            yield
        except RuntimeError as error:
            raise GlyphforgeError(
                f"Rank {self.rank} stops, as another rank has. "
                "The same command continues from the last checkpoint."
            ) from error

    def average(self, tensors: Sequence[Tensor]) -> None:
        if self.count == 1:
            return
        flat = torch.cat([tensor.flatten() for tensor in tensors])
        with self._talking():
            distributed.all_reduce(flat)
        parts = (flat / self.count).split([tensor.numel() for tensor in tensors])
        for tensor, part in zip(tensors, parts, strict=True):
            tensor.copy_(part.view(tensor.shape))

    def broadcast(self, value: Any) -> Any:
        """Rank 0's value."""
        box = [value]
        if self.count > 1:
            with self._talking():
                distributed.broadcast_object_list(box)
        return box[0]

    def copy_from_first(self, tensors: Iterable[Tensor]) -> None:
        for tensor in tensors if self.count > 1 else ():
            plain = tensor.contiguous()
            with self._talking():
                distributed.broadcast(plain, 0)
            tensor.copy_(plain)


ALONE = Ranks()


@contextmanager
def process_group(device_name: str) -> Iterator[tuple[Ranks, torch.device]]:
    """Join the other ranks, if `torchrun` started any. Gives this rank's own device too."""
    if int(os.environ.get("WORLD_SIZE", 1)) == 1:
        yield ALONE, choose_device(device_name)
        return
    # Each tries only its own card, and none may fall back to the CPU alone.
    if device_name.startswith("cuda") or (device_name == "auto" and torch.cuda.is_available()):
        if int(os.environ["LOCAL_RANK"]) >= torch.cuda.device_count():
            raise GlyphforgeError("Each rank needs a GPU of its own. Lower --nproc-per-node.")
        device_name = f"cuda:{os.environ['LOCAL_RANK']}"
    if (device := choose_device(device_name)).type == "cuda":
        torch.cuda.set_device(device)
    has_nccl = device.type == "cuda" and distributed.is_nccl_available()
    distributed.init_process_group("nccl" if has_nccl else "gloo")
    yield Ranks(distributed.get_rank(), distributed.get_world_size()), device
    # Not after an error: NCCL would wait for the other ranks, which wait for this one.
    distributed.destroy_process_group()
