"""Trains the face finder on what `practice faces` drew, and writes the weights that `find/network.rs` reads.

usage: train_faces.py EXAMPLES WEIGHTS STEPS [EARLIER_WEIGHTS]

The encoder starts as the first three stages of timm's resnet18.a1_in1k (Apache-2.0), which is downloaded.
"""

import sys
from pathlib import Path
from typing import Any

import numpy as np
import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch.nn import functional

Tensor = Any

# These follow `faces.rs`.
WIDTH, HEIGHT, CELL, TRUTHS = 176, 192, 4, 10
EXAMPLE = np.dtype([("bgr", "u1", (HEIGHT, WIDTH, 3)), ("truth", "<f4", (HEIGHT // CELL, WIDTH // CELL, TRUTHS))])
CROP = (160, 128)
MEAN, SPREAD = 0.45, 0.225
# Each of the decoder's convolutions: its inputs, outputs and side.
DECODER = {
    "up8": (256, 4 * 96, 1),
    "skip8": (128, 96, 1),
    "mix8": (96, 96, 3),
    "refine8": (96, 96, 3),
    "up4": (96, 4 * 48, 1),
    "skip4": (64, 48, 1),
    "mix4": (48, 48, 3),
    "refine4": (48, 48, 3),
    "answer": (48, 3 + TRUTHS, 1),
}
BLOCKS = [f"layer{stage}.{block}" for stage in (1, 2, 3) for block in (0, 1)]
BATCH, HELD_OUT, ENOUGH_TOWER = 8, 96, 0.3
# The encoder's rate is a share of the size of its weights. Its first stage is left as photos taught it.
ENCODER_RATE, DECODER_RATE = 0.012, 0.01


class Convolution:
    """Its weights are learnt in units of `gain`, which holds what batch normalisation did."""

    def __init__(self, weight: Tensor, gain: Tensor, bias: Tensor, is_learnt: bool) -> None:
        self.weight, self.gain, self.bias = weight.requires_grad_(is_learnt), gain, bias.requires_grad_(is_learnt)

    def kernel(self) -> Tensor:
        return self.weight * self.gain.view(-1, 1, 1, 1)

    def __call__(self, values: Tensor, stride: int = 1) -> Tensor:
        return functional.conv2d(values, self.kernel(), self.bias, stride, self.weight.shape[-1] // 2)


Network = dict[str, Convolution]


def pretrained() -> Network:
    """In the order of the file."""
    saved, network = load_file(hf_hub_download("timm/resnet18.a1_in1k", "model.safetensors")), {}
    parts = {"conv1": "bn1", "conv2": "bn2", "downsample.0": "downsample.1"}
    names = [("conv1", "bn1")] + [(f"{at}.{part}", f"{at}.{norm}") for at in BLOCKS for part, norm in parts.items()]
    for name, norm in names:
        if f"{name}.weight" in saved:
            gain = saved[f"{norm}.weight"] / (saved[f"{norm}.running_var"] + 1e-5).sqrt()
            bias = saved[f"{norm}.bias"] - gain * saved[f"{norm}.running_mean"]
            network[name] = Convolution(saved[f"{name}.weight"].clone(), gain, bias, name > "layer2")
    for name, (inputs, outputs, side) in DECODER.items():
        weight = torch.randn(outputs, inputs, side, side) / side / inputs**0.5
        gain = torch.full([outputs], 0.3 if name in ("answer", "skip4") else 1.0)
        network[name] = Convolution(weight, gain, torch.zeros(outputs), True)
    return network


def answer(network: Network, rgb: Tensor) -> Tensor:
    found, stages = functional.max_pool2d(network["conv1"]((rgb - MEAN) / SPREAD, 2), 3, 2, 1).relu_(), []
    for block in BLOCKS:
        shortcut = network.get(f"{block}.downsample.0")
        inner = network[f"{block}.conv1"](found, 2 if shortcut else 1).relu_()
        found = (network[f"{block}.conv2"](inner) + (shortcut(found, 2) if shortcut else found)).relu_()
        stages.append(found)
    for cell, skipped in ((8, stages[3]), (4, stages[1])):
        found = functional.pixel_shuffle(network[f"up{cell}"](found), 2) + network[f"skip{cell}"](skipped)
        found = network[f"mix{cell}"](found.relu_()).relu_()
        found = found + network[f"refine{cell}"](found).relu_()
    return network["answer"](found)


def losses(answers: Tensor, truth: Tensor) -> Tensor:
    """Of the kind, the place across, the phase, the filling and the view."""
    kind = truth[:, 0].long()
    on_face = (kind == 1) | (kind == 2)
    said, meant = answers.permute(0, 2, 3, 1)[on_face][:, 4:], truth.permute(0, 2, 3, 1)[on_face][:, 1:]
    return torch.stack(
        [
            2.5 * functional.cross_entropy(answers[:, :4], kind),
            2.0 * functional.smooth_l1_loss(said[:, 0], meant[:, 0], beta=0.05),
            1.5 * functional.mse_loss(said[:, 1:3], meant[:, 1:3]),
            2.0 * functional.binary_cross_entropy_with_logits(said[:, 3], meant[:, 3]),
            2.0 * functional.smooth_l1_loss(said[:, 4:], meant[:, 4:], beta=0.05),
        ]
    )


def cropped(example: Any, rng: np.random.Generator) -> tuple[Any, Any]:
    top, left = (rng.integers((whole - side) // CELL + 1) for whole, side in zip((HEIGHT, WIDTH), CROP, strict=True))
    rgb = example["bgr"][CELL * top :, CELL * left :, ::-1][: CROP[0], : CROP[1]]
    return rgb, example["truth"][top:, left:][: CROP[0] // CELL, : CROP[1] // CELL]


def batch_of(examples: Any, count: int, rng: np.random.Generator) -> tuple[Tensor, Tensor]:
    """Crops, mostly with much of a tower in them, each perhaps mirrored and given other colours."""
    pictures, truths = [], []
    for _ in range(count):
        crops = [cropped(examples[rng.integers(len(examples))], rng) for _ in range(rng.integers(1, 4))]
        rgb, truth = max(crops, key=lambda crop: min(np.mean(crop[1][..., 0] > 0), ENOUGH_TOWER))
        rgb = rgb / np.float32(255)
        if rng.random() < 0.5:
            rgb, truth = rgb[:, ::-1], truth[:, ::-1] * np.float32([1, -1, 1, 1, 1, 1, 1, -1, 1, -1])
        mixing = np.eye(3) + rng.normal(0, 0.035, (3, 3))
        mixing = mixing[rng.permutation(3)] if rng.random() < 0.08 else mixing
        contrast = np.exp(rng.normal(-0.05, 0.2))
        rgb = rgb @ np.float32(contrast * mixing) + np.float32((1 - contrast) * rng.uniform(0.1, 0.9))
        pictures.append(rgb.clip(0, 1))
        truths.append(truth)
    rgb, truth = (torch.from_numpy(np.stack(arrays)).permute(0, 3, 1, 2) for arrays in (pictures, truths))
    return rgb, truth


def orthogonal(matrix: Tensor) -> Tensor:
    """Nearly the same singular vectors with all singular values one, by Newton and Schulz's iteration."""
    matrix = matrix / (matrix.norm() + 1e-9)
    for _ in range(5):
        square = matrix @ matrix.T
        matrix = 3.4445 * matrix + (-4.775 * square + 2.0315 * square @ square) @ matrix
    return matrix


def save(network: Network, path: Path) -> None:
    """For each convolution: its outputs, side and inputs; each output's step and bias; and the weights in steps."""
    with path.open("wb") as file:
        for convolution in network.values():
            kernel = convolution.kernel().detach().permute(0, 2, 3, 1).numpy()
            steps = np.abs(kernel).max((1, 2, 3), keepdims=True) / 127 + 1e-20
            file.write(np.array(kernel.shape, "<f4")[[0, 1, 3]].tobytes() + steps.astype("<f4").tobytes())
            file.write(convolution.bias.detach().numpy().astype("<f4").tobytes())
            file.write(np.round(kernel / steps).astype("i1").tobytes())


def load(network: Network, path: Path) -> None:
    with path.open("rb") as file, torch.no_grad():
        for convolution in network.values():
            outputs, side, inputs = np.fromfile(file, "<f4", 3).astype(int)
            steps, bias = torch.from_numpy(np.fromfile(file, "<f4", 2 * outputs)).view(2, -1)
            kernel = torch.from_numpy(np.fromfile(file, "i1", outputs * side * side * inputs))
            kernel = kernel.view(outputs, side, side, inputs).permute(0, 3, 1, 2)
            convolution.weight.copy_(kernel * (steps / convolution.gain).nan_to_num(0, 0, 0).view(-1, 1, 1, 1))
            convolution.bias.copy_(bias)


def main(examples_path: str, weights_path: str, steps_word: str, earlier_path: str | None = None) -> None:
    torch.manual_seed(0)
    torch.set_flush_denormal(True)
    rng, steps, network = np.random.default_rng(int(steps_word)), int(steps_word), pretrained()
    if earlier_path:
        load(network, Path(earlier_path))
    learnt = {name: part for name, part in network.items() if part.weight.requires_grad}
    by_muon = [part.weight for name, part in learnt.items() if name in DECODER and name != "answer"]
    groups = [{"params": [part.bias for part in learnt.values()] + [network["answer"].weight], "lr": 0.003}]
    for name, part in learnt.items():
        if name not in DECODER:
            groups.append({"params": [part.weight], "lr": ENCODER_RATE * part.weight.std().item()})
    adam, speeds = torch.optim.Adam(groups, betas=(0.9, 0.98), fused=True), [torch.zeros_like(it) for it in by_muon]
    rates = [group["lr"] for group in adam.param_groups]
    for done in range(1, steps + 1):
        # Examples may still be being drawn.
        examples = np.memmap(examples_path, EXAMPLE, "r", shape=Path(examples_path).stat().st_size // EXAMPLE.itemsize)
        rgb, truth = batch_of(examples[HELD_OUT:], BATCH, rng)
        losses(answer(network, rgb), truth).sum().backward()
        torch.nn.utils.clip_grad_norm_([it for part in learnt.values() for it in (part.weight, part.bias)], 3.0)
        share = min(done / 60, 1, 1.6 * (1.005 - done / steps)) * (0.5 if earlier_path else 1)
        for group, rate in zip(adam.param_groups, rates, strict=True):
            group["lr"] = rate * share
        adam.step()
        adam.zero_grad()
        with torch.no_grad():
            for weight, speed in zip(by_muon, speeds, strict=True):
                move = orthogonal((0.9 * speed.mul_(0.9).add_(weight.grad) + weight.grad).flatten(1))
                weight.mul_(1 - 0.03 * DECODER_RATE * share).sub_(DECODER_RATE * share * move.view_as(weight))
                weight.grad = None
            if done % 250 == 0 or done == steps:
                rgb, truth = batch_of(examples[:HELD_OUT], HELD_OUT, np.random.default_rng(0))
                print(done, "held out:", losses(answer(network, rgb), truth).numpy().round(3), flush=True)
                save(network, Path(weights_path))


if __name__ == "__main__":
    main(*sys.argv[1:]) if len(sys.argv) in (4, 5) else sys.exit(__doc__)
