"""Trains the slot reader on what `practice` drew, and writes the weights that `reader/network.rs` reads.

usage: train_slots.py EXAMPLES WEIGHTS STEPS [EARLIER_WEIGHTS]
"""

import sys
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

Array = Any
Weights = dict[str, Array]

# These follow `slots.rs` and `reader/unfold.rs`.
LAYERS, ROWS, COLUMNS, CELL_STEPS = 10, 8, 56, 18
LAYER = np.dtype([("cells", "i1", (2, ROWS, COLUMNS, 4)), ("view", "<f4", (2, 4)), ("truth", "<f4", (3, 3))])
# The inputs and outputs of each stage, in the file's order. Each has one more row, of biases.
STAGES = {
    "edges": (4 * 4 * 4, 24),
    "view": (4, 24),
    "lines": (3 * 3 * 24, 24),
    "parts": (3 * 3 * 24, 40),
    "shapes": (3 * 3 * 40, 40),
    "columns": (2 * 2 * 40, 32),
    "layer": (2 * 7 * 32, 96),
    "context": (3 * 96, 96),
    "answer": (96, 8 + 3 * 4),
}
# Shifts are given in this unit.
SHIFT_M = 0.005
SHIFT_WEIGHT = 0.04
BATCH, HELD_OUT = 16, 480
RATE, DECAY, MOMENTUM = 0.006, 0.04, 0.92
# Neighbouring examples are prints of one picture, so any even number held out shares no tower with the rest.


def dense(weights: Array, values: Array) -> Array:
    return values @ weights[:-1] + weights[-1]


def convolve(weights: Array, values: Array, side: int, stride: int) -> Array:
    before = (side - 1) // 2
    padding = [(before, side - stride - before)] * 2
    kernel = weights[:-1].reshape(side, side, values.shape[-1], -1)
    names = ("NHWC", "HWIO", "NHWC")
    return (
        jax.lax.conv_general_dilated(values, kernel, (stride, stride), padding, dimension_numbers=names) + weights[-1]
    )


def alternate(values: Array) -> Array:
    """From each layer's ends and side to the tower's two faces, or back."""
    is_odd = (jnp.arange(LAYERS) % 2 == 1).reshape(LAYERS, *[1] * (values.ndim - 2))
    return jnp.where(is_odd, values[:, :, ::-1], values)


def answer(weights: Weights, cells: Array, view: Array) -> Array:
    relu = jax.nn.relu
    faces = alternate(cells).swapaxes(1, 2).reshape(-1, LAYERS * ROWS, COLUMNS, 4)
    views = dense(weights["view"], alternate(view).swapaxes(1, 2).reshape(-1, LAYERS, 1, 4))
    found = relu(convolve(weights["edges"], faces, 4, 2) + views.repeat(ROWS // 2, axis=1))
    found += relu(convolve(weights["lines"], found, 3, 1))
    found = relu(convolve(weights["parts"], found, 3, 2))
    found += relu(convolve(weights["shapes"], found, 3, 1))
    found = relu(convolve(weights["columns"], found, 2, 2))
    found = alternate(found.reshape(len(cells), 2, LAYERS, -1).swapaxes(1, 2)).reshape(len(cells), LAYERS, -1)
    found = relu(dense(weights["layer"], found))
    padded = jnp.pad(found, [(0, 0), (1, 1), (0, 0)])
    found += relu(dense(weights["context"], jnp.concatenate([padded[:, :-2], found, padded[:, 2:]], axis=-1)))
    return dense(weights["answer"], found)


def loss(weights: Weights, cells: Array, view: Array, truth: Array) -> tuple[Array, Array]:
    """Cross-entropy of each layer's pattern, and Laplace's for each block's shift. Also gives figures to print."""
    answers, has = answer(weights, cells, view), truth[..., 0]
    pattern = (has @ jnp.array([1.0, 2.0, 4.0])).astype(int)
    surprise = -(jax.nn.log_softmax(answers[..., :8]) * jax.nn.one_hot(pattern, 8)).sum(-1)
    shifts = answers[..., 8:].reshape(*has.shape, 2, 2)
    errors = jnp.abs(shifts[..., 0] - truth[..., 1:] / SHIFT_M)
    misfit = (errors * jnp.exp(-shifts[..., 1]) + shifts[..., 1]).sum(-1) + errors.sum(-1)
    is_plain = (cells[..., 3].mean((2, 3, 4)) > 0.9) & (view[..., 2].min(-1) > 0.3)
    wrong = ((answers[..., :8].argmax(-1) != pattern) * is_plain).sum() / is_plain.sum()
    figures = jnp.array([surprise.mean(), wrong, 1000 * SHIFT_M * (errors[..., 0] * has).sum() / has.sum()])
    return surprise.mean() + SHIFT_WEIGHT * (misfit * has).sum(-1).mean(), figures


def orthogonal(matrix: Array) -> Array:
    """Nearly the same singular vectors with all singular values one, by Newton and Schulz's iteration."""
    matrix /= jnp.linalg.norm(matrix) + 1e-9
    for _ in range(5):
        square = matrix.T @ matrix
        matrix = 3.4445 * matrix + matrix @ (-4.775 * square + 2.0315 * square @ square)
    return matrix


def step(weights: Weights, speeds: Weights, rate: float, batch: tuple[Array, ...]) -> tuple[Weights, Weights]:
    """The Muon optimiser, which needs about half of Adam's steps here."""
    slopes, _ = jax.grad(loss, has_aux=True)(weights, *batch)
    length = jnp.sqrt(sum((slope**2).sum() for slope in slopes.values()))
    slopes = {name: slope / jnp.maximum(length, 1.0) for name, slope in slopes.items()}
    speeds = {name: MOMENTUM * speeds[name] + slopes[name] for name in STAGES}
    moves = {name: orthogonal(MOMENTUM * speeds[name] + slopes[name]) for name in STAGES}
    return {name: weights[name] * (1 - rate * DECAY) - 2 * rate * moves[name] for name in STAGES}, speeds


def batch_of(examples: Array, rng: np.random.Generator | None = None) -> tuple[Array, ...]:
    """With `rng`, each example gets other contrast and hues."""
    cells = examples["cells"].astype(np.float32) / CELL_STEPS
    if rng:
        mixing = np.tile(np.eye(4, dtype=np.float32), (len(cells), 1, 1))
        mixing[:, 1:3, 1:3] += rng.normal(0, 0.2, (len(cells), 2, 2))
        mixing[:, 0, 1:3] += rng.normal(0, 0.15, (len(cells), 2))
        mixing[:, :3, :3] *= np.exp(rng.normal(0, 0.2, (len(cells), 1, 1)))
        cells = (cells.reshape(len(cells), -1, 4) @ mixing).reshape(cells.shape)
    return cells, np.array(examples["view"]), np.array(examples["truth"])


def save(weights: Weights, path: Path) -> None:
    """Each stage as a 32-bit scale and then its 16-bit multiples, row by row."""
    with path.open("wb") as file:
        for name in STAGES:
            values = np.asarray(weights[name])
            scale = np.abs(values).max() / np.iinfo(np.int16).max
            file.write(scale.astype("<f4").tobytes() + np.round(values / scale).astype("<i2").tobytes())


def load(path: Path) -> Weights:
    with path.open("rb") as file:
        return {
            name: np.fromfile(file, "<f4", 1) * np.fromfile(file, "<i2", (inputs + 1) * outputs).reshape(-1, outputs)
            for name, (inputs, outputs) in STAGES.items()
        }


def main(examples_path: str, weights_path: str, steps_word: str, earlier_path: str | None = None) -> None:
    rng, steps = np.random.default_rng(0), int(steps_word)
    examples = np.memmap(examples_path, LAYER, "r").reshape(-1, LAYERS)
    weights = {
        name: rng.normal(0, (ins + 20) ** -0.5, (ins + 1, outs)).astype("f4") for name, (ins, outs) in STAGES.items()
    }
    weights = load(Path(earlier_path)) if earlier_path else weights
    speeds = {name: np.zeros_like(values) for name, values in weights.items()}
    quick_step, quick_loss = jax.jit(step), jax.jit(loss)
    for done in range(1, steps + 1):
        batch = batch_of(examples[rng.integers(HELD_OUT, len(examples), BATCH)], rng)
        weights, speeds = quick_step(weights, speeds, RATE * min(done / 50, 1, 1.3 * (1.01 - done / steps)), batch)
        if done % 1000 == 0 or done == steps:
            held_out = [batch_of(examples[first : first + BATCH]) for first in range(0, HELD_OUT, BATCH)]
            surprise, wrong, along_mm = np.mean([quick_loss(weights, *batch)[1] for batch in held_out], axis=0)
            print(f"{done}: loss {surprise:.4f}, plain layers wrong {wrong:.2%}, along {along_mm:.2f} mm", flush=True)
            save(weights, Path(weights_path))


if __name__ == "__main__":
    main(*sys.argv[1:]) if len(sys.argv) in (4, 5) else sys.exit(__doc__)
