"""Fourier and Winograd transforms."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from dispatchlens.interpreter.elements import Array, round_to
from dispatchlens.interpreter.errors import UnsupportedError
from dispatchlens.interpreter.step import Step, runs

_POINTS = np.array([0, 1, -1, 2, -2, 0.5, -0.5])  # With infinity, the nodes of Winograd's F(6, 3).
_OUTPUT_TILE, _FILTER_SIZE, _INPUT_TILE = 6, 3, 8


@runs("iree_linalg_ext.fft")
def _fft_stage(step: Step) -> list[Array]:
    """One round of butterflies."""
    (stage, *coefficients), parts = step.of(step.op.inputs), step.of(step.op.inits)
    half = 1 << int(stage) >> 1
    angles = -np.pi * np.arange(half) / half
    cosine, sine = coefficients or [each.astype(parts[0].dtype) for each in (np.cos(angles), np.sin(angles))]
    real, imaginary = (np.moveaxis(each.reshape(*each.shape[:-1], -1, 2, half), -2, 0) for each in parts)
    turned = (cosine * real[1] - sine * imaginary[1], cosine * imaginary[1] + sine * real[1])
    return [
        round_to(
            np.stack([kept + added, kept - added], -2).reshape(parts[0].shape), step.op.result.type.element
        )
        for kept, added in zip((real[0], imaginary[0]), turned, strict=True)
    ]


def _evaluation_matrix(terms: int) -> Array:
    """Evaluates a polynomial with that many coefficients at each node."""
    return np.vstack([np.vander(_POINTS, terms, increasing=True), np.eye(terms)[-1]])


def _filter_matrix() -> Array:
    """Each node's row is divided by its Lagrange denominator; that of node 0 is made positive."""
    denominators = (_POINTS[:, None] - _POINTS + np.eye(len(_POINTS))).prod(1)
    denominators[0] = abs(denominators[0])
    return np.asarray(_evaluation_matrix(_FILTER_SIZE) / np.append(denominators, 1)[:, None])


def _input_matrix() -> Array:
    """Each row is the polynomial that is zero at all other nodes."""
    rows = [np.append(np.poly(np.delete(_POINTS, node))[::-1], 0) for node in range(len(_POINTS))]
    return np.vstack([-rows[0], *rows[1:], np.poly(_POINTS)[::-1]])


def _spatial_axes(step: Step, name: str) -> tuple[int, ...]:
    attrs = step.op.attrs
    if (attrs.integer("output_tile_size"), attrs.integer("kernel_size")) != (_OUTPUT_TILE, _FILTER_SIZE):
        raise UnsupportedError(
            "like IREE, the interpreter has Winograd transforms only for 6x6 tiles and 3x3 filters"
        )
    return attrs.integers(name)


def _on_both_sides(step: Step, matrix: Array, tiles: Array) -> Array:
    """`matrix @ tile @ matrix.T` for tiles that lie along the first two axes."""
    return round_to(
        np.einsum("ia,jb,ab...->ij...", matrix, matrix, tiles, optimize=True), step.op.result.type.element
    )


@runs("iree_linalg_ext.winograd.input_transform")
def _winograd_input(step: Step) -> Array:
    image = np.moveaxis(step.values[0], _spatial_axes(step, "image_dimensions"), (1, 2))
    needed = [(count - 1) * _OUTPUT_TILE + _INPUT_TILE for count in step.values[1].shape[3:5]]
    extra = [(0, max(size - held, 0)) for size, held in zip(needed, image.shape[1:3], strict=True)]
    padded = np.pad(image, [(0, 0), *extra, (0, 0)])[:, : needed[0], : needed[1]]
    tiles = sliding_window_view(padded, (_INPUT_TILE,) * 2, (1, 2))[:, ::_OUTPUT_TILE, ::_OUTPUT_TILE]
    return _on_both_sides(step, _input_matrix(), np.moveaxis(tiles, (-2, -1), (0, 1)))


@runs("iree_linalg_ext.winograd.filter_transform")
def _winograd_filter(step: Step) -> Array:
    filters = (
        step.values[0]
        if _spatial_axes(step, "kernel_dimensions") == (0, 1)
        else step.values[0].transpose(2, 3, 1, 0)
    )
    return _on_both_sides(step, _filter_matrix(), filters)


@runs("iree_linalg_ext.winograd.output_transform")
def _winograd_output(step: Step) -> Array:
    axes = _spatial_axes(step, "image_dimensions")
    tiles = _on_both_sides(step, _evaluation_matrix(_OUTPUT_TILE).T, step.values[0]).transpose(
        2, 3, 0, 4, 1, 5
    )
    batch, rows, _, columns, _, channels = tiles.shape
    return np.moveaxis(
        tiles.reshape(batch, rows * _OUTPUT_TILE, columns * _OUTPUT_TILE, channels), (1, 2), axes
    )
