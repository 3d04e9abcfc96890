import os

import pytest

from glyphforge import GlyphforgeError
from glyphforge.support import cores


@pytest.fixture(autouse=True)
def two_cores(monkeypatch):
    monkeypatch.setattr(cores.loky, "cpu_count", lambda **_: 2)
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)


def test_results_keep_their_order_and_items_are_read_only_a_little_ahead():
    items = iter(range(1000))
    results = cores.on_all_cores(lambda n: (n * n, os.getpid()), items, 1000)
    first = next(results)
    assert items.__length_hint__() > 800
    squares, processes = zip(first, *results, strict=True)
    assert squares == tuple(n * n for n in range(1000))
    assert os.getpid() not in processes


@pytest.mark.parametrize(("count", "threads"), [(150, ""), (1000, "1")])
def test_a_small_job_or_one_thread_starts_no_process(count, threads, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", threads)
    assert set(cores.on_all_cores(lambda _: os.getpid(), range(count), count)) == {os.getpid()}


def test_a_process_that_dies_gives_a_clear_error():
    with pytest.raises(GlyphforgeError, match="helper process stopped"):
        list(cores.on_all_cores(os._exit, range(200), 200))


def test_the_processes_end_with_a_killed_parent(spawn):
    script = """
import os, time
from glyphforge.support import cores
cores.usable_cores = lambda: 2
for process in cores.on_all_cores(lambda _: os.getpid(), range(1000), 1000):
    print(process, flush=True)
    time.sleep(100)
"""
    parent = spawn(python=("-c", script))
    assert int(parent.stdout.readline()) != parent.pid
    parent.kill()
    parent.communicate(timeout=60)  # They share its output, which ends only when all have.
