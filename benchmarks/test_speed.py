"""The cases of `glyphforge bench`, under pytest-benchmark. One test times one contender."""

import time

from glyphforge.apps.bench import meters


def test_speed(benchmark, trial_of, case, contender):
    trial = trial_of(case)
    work = trial.ready(contender)  # raises unless its results are eager PyTorch's
    calls, _ = meters.first_round(work, trial.device, time.perf_counter)
    benchmark.group = str(case)
    benchmark.pedantic(meters.run_round, (work, calls, trial.device), rounds=meters.ROUNDS)
    if benchmark.stats:
        # Only whole rounds end with a wait for the GPU, so the division has to come afterwards.
        stats = benchmark.stats.stats
        stats.data[:] = [seconds / calls for seconds in stats.data]
        trial.note(contender, stats.median, time.perf_counter)
    timing = trial.timing
    benchmark.extra_info.update(peak_mb=timing.peak_mb[contender], error=timing.error[contender])
    if contender == "ours":
        benchmark.extra_info[f"share_of_{timing.ceiling}"] = timing.ceiling_share
