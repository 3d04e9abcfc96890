# Triton gives annotations a meaning of its own, so kernels annotate only their constants.
# mypy: disable-error-code="no-untyped-def, no-untyped-call, untyped-decorator"
"""Triton kernels of the residual op.

The grid is (groups x channel tiles, splits). Each direction needs two sums over a group before it
can write anything. With one split, the writing kernel takes them itself. With more, a first kernel
leaves each split's sums in `partials`, and every program of the second adds them up in the same
order, so there are no atomics and results repeat bit for bit.
"""

import triton
import triton.language as tl

from glyphforge.kernels.tiles_triton import load_row, load_tile, store_row, store_tile


@triton.jit
def _place(C: tl.constexpr, TILE_C: tl.constexpr):
    """This program's group and channels, and the number of groups."""
    columns: tl.constexpr = (C + TILE_C - 1) // TILE_C
    channel = tl.program_id(0) % columns * TILE_C + tl.arange(0, TILE_C)
    return tl.program_id(0) // columns, channel, tl.num_programs(0) // columns


@triton.jit
def _share(group, pixels):
    """The range of a group's pixels that this program walks."""
    span = tl.cdiv(pixels, tl.num_programs(1))
    start = tl.program_id(1) * span
    return group * pixels + start, group * pixels + tl.minimum(start + span, pixels)


@triton.jit
def _locate(pixel, H: tl.constexpr, W: tl.constexpr, PAD: tl.constexpr):
    """Sample, row and column of a padded map's pixel. The halo lies outside [0, H) x [0, W)."""
    line = pixel // (W + 2 * PAD)
    return line // (H + 2 * PAD), line % (H + 2 * PAD) - PAD, pixel % (W + 2 * PAD) - PAD


@triton.jit
def _pixel(n, h, w, H: tl.constexpr, W: tl.constexpr, PAD: tl.constexpr):
    return (n * (H + 2 * PAD) + h + PAD) * (W + 2 * PAD) + w + PAD


@triton.jit
def _store_partials(partials, first, second, group, groups, channel, C: tl.constexpr):
    row = group * tl.num_programs(1) + tl.program_id(1)
    store_row(partials, first, row, channel, C)
    store_row(partials, second, groups * tl.num_programs(1) + row, channel, C)


@triton.jit
def _add_partials(partials, group, groups, channel, C: tl.constexpr, TILE_P: tl.constexpr):
    split, splits = tl.arange(0, TILE_P), tl.num_programs(1)
    first = load_tile(partials, group * splits + split, split < splits, channel, C)
    second = load_tile(partials, (groups + group) * splits + split, split < splits, channel, C)
    return tl.sum(first, 0), tl.sum(second, 0)


@triton.jit
def _affine(centred, scale, shift):
    """Shared by both directions, so that backward sees exactly the ReLU mask that forward used."""
    return tl.fma(centred, scale[None, :], shift[None, :])


@triton.jit
def _pivot(x, group, pixels, channel, C: tl.constexpr, TILE_P: tl.constexpr):
    """The mean of a group's first tile. Squares taken about it do not cancel when |mean| >> std."""
    pixel = tl.arange(0, TILE_P)
    first = load_tile(x, group * pixels + pixel, pixel < pixels, channel, C)
    return tl.sum(first, 0) / tl.minimum(pixels, TILE_P)


@triton.jit
def _moments(
    x, pivot, group, pixels, channel, C: tl.constexpr, TILE_P: tl.constexpr, TILE_C: tl.constexpr
):
    total = tl.zeros((TILE_P, TILE_C), pivot.dtype)
    squares = tl.zeros((TILE_P, TILE_C), pivot.dtype)
    start, stop = _share(group, pixels)
    while start < stop:
        pixel = start + tl.arange(0, TILE_P)
        values = load_tile(x, pixel, pixel < stop, channel, C)
        offset = tl.where((pixel < stop)[:, None], values - pivot[None, :], 0.0)
        total += offset
        squares += offset * offset
        start += TILE_P
    return tl.sum(total, 0), tl.sum(squares, 0)


@triton.jit
def forward_sums(x, partials, pixels, C: tl.constexpr, TILE_P: tl.constexpr, TILE_C: tl.constexpr):
    group, channel, groups = _place(C, TILE_C)
    pivot = _pivot(x, group, pixels, channel, C, TILE_P)
    total, squares = _moments(x, pivot, group, pixels, channel, C, TILE_P, TILE_C)
    _store_partials(partials, total, squares, group, groups, channel, C)


@triton.jit
def _reflected(index, SIZE: tl.constexpr):
    return SIZE - 1 - tl.abs(SIZE - 1 - tl.abs(index))


@triton.jit
def _track(running, value, channel, C: tl.constexpr, MOMENTUM: tl.constexpr):
    old = load_row(running, 0, channel, C)
    # Several warps hold copies of one channel; all must have read it before one overwrites it.
    tl.debug_barrier()
    store_row(running, old + (value - old) * MOMENTUM, 0, channel, C)


@triton.jit
def forward_write(
    x,
    weight,
    bias,
    skip,
    running_mean,
    running_var,
    partials,
    out,
    stats,
    pixels,
    H: tl.constexpr,
    W: tl.constexpr,
    PAD: tl.constexpr,
    HALO: tl.constexpr,
    RELU: tl.constexpr,
    EPS: tl.constexpr,
    MOMENTUM: tl.constexpr,
    C: tl.constexpr,
    TILE_P: tl.constexpr,
    TILE_C: tl.constexpr,
):
    group, channel, groups = _place(C, TILE_C)
    pivot = _pivot(x, group, pixels, channel, C, TILE_P)
    if partials is None:
        total, squares = _moments(x, pivot, group, pixels, channel, C, TILE_P, TILE_C)
    else:
        total, squares = _add_partials(partials, group, groups, channel, C, TILE_P)
    drift = total / pixels
    mean = pivot + drift
    variance = squares / pixels - drift * drift
    variance = tl.where(variance < 0, 0.0, variance)
    rstd = 1 / tl.sqrt(variance + EPS)
    if tl.program_id(1) == 0:
        store_row(stats, mean, group, channel, C)
        store_row(stats, rstd, groups + group, channel, C)
        if running_mean is not None:
            _track(running_mean, mean, channel, C, MOMENTUM)
            _track(running_var, variance * pixels / (pixels - 1), channel, C, MOMENTUM)

    scale, shift = rstd * load_row(weight, 0, channel, C), load_row(bias, 0, channel, C)
    start, stop = _share(group, pixels // (H * W) * ((H + 2 * PAD) * (W + 2 * PAD)))
    while start < stop:
        pixel = start + tl.arange(0, TILE_P)
        n, h, w = _locate(pixel, H, W, PAD)
        h, w = _reflected(h, H), _reflected(w, W)
        values = load_tile(x, _pixel(n, h, w, H, W, 0), pixel < stop, channel, C)
        y = _affine(values - mean[None, :], scale, shift)
        if RELU:
            # Not tl.maximum, which would turn NaN into 0 and hide a diverged run.
            y = tl.where(y < 0, 0.0, y)
        if skip is not None:
            y += load_tile(skip, _pixel(n, h, w, H, W, HALO), pixel < stop, channel, C)
        store_tile(out, y, pixel, pixel < stop, channel, C)
        start += TILE_P


@triton.jit
def _copy_of(index, COPY: tl.constexpr, SIZE: tl.constexpr, PAD: tl.constexpr):
    """Where padding put a row or column, and whether it did: itself, then up to two mirrors."""
    near = (index >= 1) & (index <= PAD)
    far = (index <= SIZE - 2) & (index >= SIZE - 1 - PAD)
    if COPY == 0:
        position, exists = index, index >= 0
    elif COPY == 1:
        position, exists = tl.where(near, -index, 2 * (SIZE - 1) - index), near | far
    else:
        position, exists = 2 * (SIZE - 1) - index, near & far
    return position, exists


@triton.jit
def _gather_halo(
    grad,
    n,
    h,
    w,
    valid,
    channel,
    H: tl.constexpr,
    W: tl.constexpr,
    PAD: tl.constexpr,
    C: tl.constexpr,
):
    """The adjoint of reflection padding. Only tiny maps mirror one row into both halos."""
    total = load_tile(grad, _pixel(n, h, w, H, W, PAD), valid, channel, C)
    if PAD > 0:
        for i in tl.static_range(3 if H <= 2 * PAD + 1 else 2):
            row, has_row = _copy_of(h, i, H, PAD)
            for j in tl.static_range(3 if W <= 2 * PAD + 1 else 2):
                if i + j > 0:
                    column, has_column = _copy_of(w, j, W, PAD)
                    mirror = _pixel(n, row, column, H, W, PAD)
                    total += load_tile(grad, mirror, valid & has_row & has_column, channel, C)
    return total


@triton.jit
def _saved(weight, bias, stats, group, groups, channel, C: tl.constexpr):
    mean, rstd = load_row(stats, group, channel, C), load_row(stats, groups + group, channel, C)
    return mean, rstd, rstd * load_row(weight, 0, channel, C), load_row(bias, 0, channel, C)


@triton.jit
def _through_relu(upstream, centred, scale, shift, RELU: tl.constexpr):
    if RELU:
        upstream = tl.where(_affine(centred, scale, shift) <= 0, 0.0, upstream)
    return upstream


@triton.jit
def _affine_grads(
    x,
    grad,
    saved,
    group,
    pixels,
    channel,
    H: tl.constexpr,
    W: tl.constexpr,
    PAD: tl.constexpr,
    RELU: tl.constexpr,
    C: tl.constexpr,
    TILE_P: tl.constexpr,
    TILE_C: tl.constexpr,
):
    mean, rstd, scale, shift = saved
    products = tl.zeros((TILE_P, TILE_C), mean.dtype)
    total = tl.zeros((TILE_P, TILE_C), mean.dtype)
    start, stop = _share(group, pixels)
    while start < stop:
        pixel = start + tl.arange(0, TILE_P)
        n, h, w = _locate(pixel, H, W, 0)
        centred = load_tile(x, pixel, pixel < stop, channel, C) - mean[None, :]
        upstream = _gather_halo(grad, n, h, w, pixel < stop, channel, H, W, PAD, C)
        upstream = _through_relu(upstream, centred, scale, shift, RELU)
        products += upstream * centred
        total += upstream
        start += TILE_P
    return tl.sum(products, 0) * rstd, tl.sum(total, 0)


@triton.jit
def backward_sums(
    x,
    grad,
    weight,
    bias,
    stats,
    partials,
    pixels,
    H: tl.constexpr,
    W: tl.constexpr,
    PAD: tl.constexpr,
    RELU: tl.constexpr,
    C: tl.constexpr,
    TILE_P: tl.constexpr,
    TILE_C: tl.constexpr,
):
    group, channel, groups = _place(C, TILE_C)
    saved = _saved(weight, bias, stats, group, groups, channel, C)
    weight_grad, bias_grad = _affine_grads(
        x, grad, saved, group, pixels, channel, H, W, PAD, RELU, C, TILE_P, TILE_C
    )
    _store_partials(partials, weight_grad, bias_grad, group, groups, channel, C)


@triton.jit
def backward_write(
    x,
    grad,
    weight,
    bias,
    stats,
    partials,
    pixels,
    x_grad,
    affine_grad,
    skip_grad,
    HALO: tl.constexpr,
    H: tl.constexpr,
    W: tl.constexpr,
    PAD: tl.constexpr,
    RELU: tl.constexpr,
    C: tl.constexpr,
    TILE_P: tl.constexpr,
    TILE_C: tl.constexpr,
):
    group, channel, groups = _place(C, TILE_C)
    saved = _saved(weight, bias, stats, group, groups, channel, C)
    if partials is None:
        weight_grad, bias_grad = _affine_grads(
            x, grad, saved, group, pixels, channel, H, W, PAD, RELU, C, TILE_P, TILE_C
        )
    else:
        weight_grad, bias_grad = _add_partials(partials, group, groups, channel, C, TILE_P)
    if tl.program_id(1) == 0:
        store_row(affine_grad, weight_grad, group, channel, C)
        store_row(affine_grad, bias_grad, groups + group, channel, C)

    mean, rstd, scale, shift = saved
    via_variance, via_mean = weight_grad * rstd / pixels, bias_grad / pixels
    # Walk the skip's pixels, so that the same loop writes the zeros of its halo.
    start, stop = _share(group, pixels // (H * W) * ((H + 2 * HALO) * (W + 2 * HALO)))
    while start < stop:
        padded = start + tl.arange(0, TILE_P)
        n, h, w = _locate(padded, H, W, HALO)
        inside = (padded < stop) & (h >= 0) & (h < H) & (w >= 0) & (w < W)
        pixel = _pixel(n, h, w, H, W, 0)
        centred = load_tile(x, pixel, inside, channel, C) - mean[None, :]
        upstream = _gather_halo(grad, n, h, w, inside, channel, H, W, PAD, C)
        if skip_grad is not None:
            store_tile(skip_grad, upstream, padded, padded < stop, channel, C)
        upstream = _through_relu(upstream, centred, scale, shift, RELU)
        direct = upstream - via_mean[None, :] - centred * via_variance[None, :]
        store_tile(x_grad, direct * scale[None, :], pixel, inside, channel, C)
        start += TILE_P
