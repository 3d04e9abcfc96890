# Triton gives annotations a meaning of its own, so kernels annotate only their constants.
# mypy: disable-error-code="no-untyped-def, no-untyped-call, untyped-decorator"
"""Triton kernels for the warp. Backward gathers, so it needs no atomic operations.

An image is H by W pixels, and a cell of the flow is CELL pixels on a side. LIMIT_X and LIMIT_Y
bound the shift, in pixels.
"""

import triton
import triton.language as tl


@triton.jit
def _pixels(H: tl.constexpr, W: tl.constexpr, BLOCK: tl.constexpr):
    """This program's sample, and its pixels in that sample."""
    blocks: tl.constexpr = (H * W + BLOCK - 1) // BLOCK
    pixel = (tl.program_id(0) % blocks) * BLOCK + tl.arange(0, BLOCK)
    return (tl.program_id(0) // blocks).to(tl.int64), pixel


@triton.jit
def _read(image, row, column, H: tl.constexpr, W: tl.constexpr):
    """Zero beyond the edges."""
    inside = (row >= 0) & (row < H) & (column >= 0) & (column < W)
    return tl.load(image + row * W + column, inside, 0.0)


@triton.jit
def _bicubic_tap(pixel, TAP: tl.constexpr, CELL: tl.constexpr, CELLS: tl.constexpr, like):
    """One of the four cells that a pixel is interpolated from, and its weight (Keys, a = -0.75)."""
    halves = 2 * pixel + 1 + CELL  # from the middle of the cell before the first
    cell = halves // (2 * CELL) + TAP - 2
    d = tl.abs((halves % (2 * CELL)).to(like.dtype.element_ty) / (2 * CELL) + 1 - TAP)
    near = (1.25 * d - 2.25) * d * d + 1
    far = ((3.75 - 0.75 * d) * d - 6) * d + 3
    return tl.minimum(tl.maximum(cell, 0), CELLS - 1), tl.where(d <= 1, near, far)


@triton.jit
def _bounded(value, H: tl.constexpr, LIMIT: tl.constexpr):
    """LIMIT * tanh(H * value / LIMIT). Near zero, the series keeps the digits that exp loses."""
    x = value * H / LIMIT
    decay = tl.exp(-2 * tl.abs(x))
    size = (1 - decay) / (1 + decay)
    series = x * (1 - x * x / 3 * (1 - x * x * 2 / 5))
    return tl.where(tl.abs(x) < 0.02, series, tl.where(x < 0, -size, size)) * LIMIT


@triton.jit
def _corners(ink, row, column, x, y, H: tl.constexpr, W: tl.constexpr, NUDGE: tl.constexpr):
    """The four pixels around a shifted one, and how far to the right and down it lies in them."""
    whole_x, whole_y = tl.floor(x + NUDGE), tl.floor(y + NUDGE)
    top, left = row + whole_y.to(tl.int32), column + whole_x.to(tl.int32)
    top_left, top_right = _read(ink, top, left, H, W), _read(ink, top, left + 1, H, W)
    low_left, low_right = _read(ink, top + 1, left, H, W), _read(ink, top + 1, left + 1, H, W)
    return top_left, top_right, low_left, low_right, x - whole_x, y - whole_y


@triton.jit
def warp_forward(
    ink,
    flow,
    warped,
    shift,
    H: tl.constexpr,
    W: tl.constexpr,
    CELL: tl.constexpr,
    LIMIT_X: tl.constexpr,
    LIMIT_Y: tl.constexpr,
    BLOCK: tl.constexpr,
):
    sample, pixel = _pixels(H, W, BLOCK)
    row, column, valid = pixel // W, pixel % W, pixel < H * W
    ROWS: tl.constexpr = H // CELL
    COLUMNS: tl.constexpr = W // CELL
    flow += sample * 2 * ROWS * COLUMNS
    x = tl.zeros((BLOCK,), flow.dtype.element_ty)
    y = tl.zeros((BLOCK,), flow.dtype.element_ty)
    for down in tl.static_range(4):
        cell_row, row_weight = _bicubic_tap(row, down, CELL, ROWS, flow)
        for across in tl.static_range(4):
            cell_column, weight = _bicubic_tap(column, across, CELL, COLUMNS, flow)
            cell = flow + cell_row * COLUMNS + cell_column
            x += row_weight * weight * tl.load(cell)
            y += row_weight * weight * tl.load(cell + ROWS * COLUMNS)
    x, y = _bounded(x, H, LIMIT_X), _bounded(y, H, LIMIT_Y)
    tl.store(shift + sample * 2 * H * W + pixel, x, valid)
    tl.store(shift + (sample * 2 + 1) * H * W + pixel, y, valid)
    top_left, top_right, low_left, low_right, right, low = _corners(
        ink + sample * H * W, row, column, x, y, H, W, 0.0
    )
    above = top_left + right * (top_right - top_left)
    below = low_left + right * (low_right - low_left)
    tl.store(warped + sample * H * W + pixel, above + low * (below - above), valid)


@triton.jit
def _reached_by(cell, CELL: tl.constexpr, CELLS: tl.constexpr, SIDE: tl.constexpr, like):
    """Along one axis, the pixels around a cell, and the cell's weight in each."""
    pixel = (2 * cell + 1) * CELL // 2 - 2 * CELL + tl.arange(0, SIDE)
    total = tl.zeros((SIDE,), like.dtype.element_ty)
    for tap in tl.static_range(4):
        tapped, weight = _bicubic_tap(tl.maximum(pixel, 0), tap, CELL, CELLS, like)
        total += tl.where(tapped == cell, weight, 0.0)
    return pixel, total


@triton.jit
def flow_gradient(
    grad,
    ink,
    shift,
    flow_grad,
    H: tl.constexpr,
    W: tl.constexpr,
    CELL: tl.constexpr,
    LIMIT_X: tl.constexpr,
    LIMIT_Y: tl.constexpr,
    NUDGE: tl.constexpr,
    SIDE: tl.constexpr,
):
    """A program sums over the pixels that one cell moves."""
    ROWS: tl.constexpr = H // CELL
    COLUMNS: tl.constexpr = W // CELL
    sample = (tl.program_id(0) // (ROWS * COLUMNS)).to(tl.int64)
    cell = tl.program_id(0) % (ROWS * COLUMNS)
    rows, row_weights = _reached_by(cell // COLUMNS, CELL, ROWS, SIDE, grad)
    columns, column_weights = _reached_by(cell % COLUMNS, CELL, COLUMNS, SIDE, grad)
    row, column = rows[:, None], columns[None, :]
    x = _read(shift + sample * 2 * H * W, row, column, H, W)
    y = _read(shift + (sample * 2 + 1) * H * W, row, column, H, W)
    top_left, top_right, low_left, low_right, right, low = _corners(
        ink + sample * H * W, row, column, x, y, H, W, NUDGE
    )
    slope_x = (1 - low) * (top_right - top_left) + low * (low_right - low_left)
    slope_y = (1 - right) * (low_left - top_left) + right * (low_right - top_right)
    weights = _read(grad + sample * H * W, row, column, H, W) * H
    weights *= row_weights[:, None] * column_weights[None, :]
    x, y = x / LIMIT_X, y / LIMIT_Y
    flow_grad += sample * 2 * ROWS * COLUMNS + cell
    tl.store(flow_grad, tl.sum(weights * slope_x * (1 - x * x)))
    tl.store(flow_grad + ROWS * COLUMNS, tl.sum(weights * slope_y * (1 - y * y)))


@triton.jit
def ink_gradient(
    grad,
    shift,
    ink_grad,
    H: tl.constexpr,
    W: tl.constexpr,
    RADIUS_X: tl.constexpr,
    RADIUS_Y: tl.constexpr,
    BLOCK: tl.constexpr,
):
    """The shift is bounded, so only the pixels within the radii can have read a given one."""
    sample, pixel = _pixels(H, W, BLOCK)
    row, column = pixel // W, pixel % W
    total = tl.zeros((BLOCK,), grad.dtype.element_ty)
    for down in range(-RADIUS_Y, RADIUS_Y + 1):
        for across in range(-RADIUS_X, RADIUS_X + 1):
            at_row, at_column = row + down, column + across
            x = _read(shift + sample * 2 * H * W, at_row, at_column, H, W) + across
            y = _read(shift + (sample * 2 + 1) * H * W, at_row, at_column, H, W) + down
            share = tl.maximum(1 - tl.abs(x), 0.0) * tl.maximum(1 - tl.abs(y), 0.0)
            total += share * _read(grad + sample * H * W, at_row, at_column, H, W)
    tl.store(ink_grad + sample * H * W + pixel, total, pixel < H * W)
