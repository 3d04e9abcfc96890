import pytest
import torch

from glyphforge.kernels import use_interpreter


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.fixture
def triton_device():
    """Where the Triton kernels run: the GPU if there is one, else the CPU, interpreted."""
    pytest.importorskip("triton")
    if torch.cuda.is_available():
        with torch.backends.cudnn.flags(enabled=True, deterministic=True, allow_tf32=False):
            yield "cuda"
    else:
        with use_interpreter():
            yield "cpu"


@pytest.fixture(params=["pytorch", "triton"])
def device(request):
    """Runs a test once on each backend."""
    return request.getfixturevalue("triton_device") if request.param == "triton" else "cpu"
