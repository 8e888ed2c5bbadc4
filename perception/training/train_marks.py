"""Draws block ends that bear numbers and symbols, trains their reader, and writes the weights that `identify/mark.rs` reads.

usage: train_marks.py WEIGHTS STEPS FONT...

The simulator's own lettering is no font, so the reader never meets it here.
"""

import sys
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image, ImageDraw, ImageFont
from torch.nn import functional

Tensor = Any

WIDTH, HEIGHT = 40, 24
# After the numbers 0 to 99.
REVERSE, SKIP, DRAW_TWO, WILD, BLANK = range(100, 105)
# Inputs, outputs, side and stride. The last two take the whole picture as one place.
STAGES = [
    (3, 16, 3, 2),
    (16, 24, 3, 1),
    (24, 32, 3, 2),
    (32, 48, 3, 1),
    (48, 64, 3, 2),
    (960, 128, 1, 1),
    (128, 25, 1, 1),
]
BATCH, STENCILS, SIDE, RATE = 96, 9000, 64, 0.004
# Keeps the noise on a plain end from being blown up into strokes. It follows `mark.rs`.
LEAST_SPREAD = 0.03


def symbol(label: int, rng: np.random.Generator) -> Image.Image:
    image = Image.new("L", (200, 200))
    pen, stroke = ImageDraw.Draw(image), int(rng.integers(14, 32))
    if label == SKIP:
        pen.ellipse((20, 20, 180, 180), outline=255, width=stroke)
        pen.line((46, 154, 154, 46), fill=255, width=stroke)
        return image.rotate(rng.choice([0, 0, 90]) + rng.normal(0, 8))
    gap, head, tail = rng.uniform(18, 42), rng.uniform(24, 42), rng.uniform(15, 100)
    pen.line((tail, 100 - gap, 165, 100 - gap), fill=255, width=stroke)
    barbs = [(175 - 1.3 * head, 100 - gap - head), (180, 100 - gap), (175 - 1.3 * head, 100 - gap + head)]
    if rng.random() < 0.5:
        pen.polygon(barbs, fill=255)
    else:
        pen.line(barbs, fill=255, width=stroke, joint="curve")
    both = Image.fromarray(np.maximum(np.asarray(image), np.asarray(image.rotate(180))))
    return both.rotate(rng.choice([0, 0, 45, 90]), expand=True)


def lettering(text: str, font: ImageFont.FreeTypeFont, rng: np.random.Generator) -> Image.Image:
    image = Image.new("L", (300, 200))
    pen, x, bolder, spacing = ImageDraw.Draw(image), 20.0, int(rng.choice([0, 0, 1, 2, 3])), rng.uniform(0.9, 1.25)
    for letter in text:
        pen.text((x, 10), letter, fill=255, font=font, stroke_width=bolder)
        x += spacing * font.getlength(letter) + bolder
    box = image.getbbox()
    if box and text in ("6", "9") and rng.random() < 0.5:
        pen.line((box[0], box[3] + 13, box[2], box[3] + 13), fill=255, width=int(rng.integers(7, 13)))
    return image


def stencil(label: int, font: ImageFont.FreeTypeFont, rng: np.random.Generator) -> Any:
    """The mark in the middle of a square whose side is twice its height."""
    square = Image.new("L", (SIDE, SIDE))
    if label != BLANK:
        text = {DRAW_TWO: "+2", WILD: "W"}.get(label, str(label))
        drawn = symbol(label, rng) if label in (REVERSE, SKIP) else lettering(text, font, rng)
        drawn = drawn.crop(drawn.getbbox())
        width = min(SIDE - 4, round(drawn.width * SIDE / 2 / drawn.height))
        square.paste(drawn.resize((width, SIDE // 2), Image.Resampling.LANCZOS), ((SIDE - width) // 2, SIDE // 4))
    return np.asarray(square)


def between(low: float, high: float, channels: int = 1) -> Tensor:
    return low + (high - low) * torch.rand(BATCH, channels, 1, 1)


def smooth_noise(rows: int, columns: int) -> Tensor:
    return functional.interpolate(torch.randn(BATCH, 1, rows, columns), (HEIGHT, WIDTH), mode="bilinear")


def photographed(stencils: Tensor) -> Tensor:
    """Upright ends, as a camera gives them once they have been squared up by a pose that is a little off."""
    y, x = torch.meshgrid(torch.linspace(-1, 1, HEIGHT), torch.linspace(-5 / 3, 5 / 3, WIDTH), indexing="ij")
    x, y = x + 0.17 * torch.randn(BATCH, 1, 1, 1), y + 0.1 * torch.randn(BATCH, 1, 1, 1)
    height, turn = between(0.9, 1.55), 0.05 * torch.randn(BATCH, 1, 1, 1)
    across = (x + (turn + between(-0.12, 0.12)) * y + between(-0.1, 0.1)) / (height * between(0.7, 1.25))
    places = torch.cat([across, (y - turn * x) / height], 1).permute(0, 2, 3, 1)
    ink = functional.grid_sample(stencils, places, align_corners=False)
    ground, print_colour = between(0.05, 0.95, 3), between(0, 1, 3)
    is_pale = ground.mean(1, keepdim=True) > between(0.3, 0.7)
    print_colour = torch.where(is_pale, print_colour * between(0, 0.7), 1 - print_colour * between(0, 0.5))
    rings = torch.sin(between(4, 25) * torch.hypot(x - between(-5, 5), y - between(-5, 5)))
    picture = (ground + ink * between(0.5, 1) * (print_colour - ground)) * (1 + between(0, 1) ** 3 * 0.15 * rings)
    for beyond in (x - 5 / 3, -x - 5 / 3, y - 1, -y - 1):
        neighbour = torch.where(between(0, 1) < 0.5, ground * between(0.2, 1.1), between(0, 1, 3))
        picture = picture + torch.sigmoid(25 * beyond) * (neighbour - picture)
        picture = picture * (1 - between(0, 0.7) * torch.exp(-((beyond / between(0.04, 0.14)) ** 2)))
    shadow = torch.sigmoid(between(2, 12) * (between(-1, 1) * x + between(-1, 1) * y + between(-1, 1)))
    picture = picture * (1 - between(0, 1) ** 3 * 0.6 * shadow) * (1 + 0.04 * smooth_noise(3, 4))
    for axis, widest in ((2, 1.2), (3, 2.0)):
        at = torch.arange(picture.shape[axis])
        blur = torch.softmax(-0.5 * ((at[:, None] - at) / between(0.3, widest)) ** 2, -1)
        picture = blur @ picture if axis == 2 else picture @ blur.transpose(2, 3)
    picture = picture * between(0.3, 1.1) + between(0, 0.02) * smooth_noise(14, 16)
    return (picture + between(0, 0.015) * torch.randn_like(picture)).clamp(0, 1)


def scores(network: torch.nn.ModuleList, ends: Tensor) -> Tensor:
    """For each mark upright, and then for each upside down."""
    ends = ends - ends.mean((2, 3), keepdim=True)
    ends = ends / (ends.square().mean((1, 2, 3), keepdim=True).sqrt() + LEAST_SPREAD)
    found = torch.cat([ends, ends.flip(2, 3)]).contiguous(memory_format=torch.channels_last)
    for stage in network:
        if stage[0].in_channels != found.shape[1]:
            found = found.permute(0, 2, 3, 1).reshape(len(found), -1, 1, 1)
        found = stage(found)
    tens, units, others = found.flatten(1).split([10, 10, 5], 1)
    return torch.cat(torch.cat([(tens[:, :, None] + units[:, None]).flatten(1), others], 1).chunk(2), 1)


def save(network: torch.nn.ModuleList, path: Path) -> None:
    """In the form that `convolution.rs` reads."""
    with path.open("wb") as file:
        for stage in network.eval():
            convolution = torch.nn.utils.fuse_conv_bn_eval(stage[0], stage[1]) if len(stage) > 1 else stage[0]
            kernel = convolution.weight.detach().permute(0, 2, 3, 1).numpy()
            steps = np.abs(kernel).max((1, 2, 3), keepdims=True) / 127 + 1e-20
            file.write(np.array(kernel.shape, "<f4")[[0, 1, 3]].tobytes() + steps.astype("<f4").tobytes())
            file.write(convolution.bias.detach().numpy().astype("<f4").tobytes())
            file.write(np.round(kernel / steps).astype("i1").tobytes())


def main(weights_path: str, steps_word: str, *font_paths: str) -> None:
    torch.manual_seed(0)
    torch.set_flush_denormal(True)
    rng, steps = np.random.default_rng(0), int(steps_word)
    fonts = [ImageFont.truetype(path, 100) for path in font_paths]
    labels = rng.choice([*range(100), *[*range(10)] * 3, *[*range(REVERSE, BLANK + 1)] * 5, *[BLANK] * 8], STENCILS)
    drawn = [stencil(int(label), fonts[rng.integers(len(fonts))], rng) for label in labels]
    stencils, network = torch.from_numpy(np.array(drawn))[:, None], torch.nn.ModuleList()
    for inputs, outputs, side, stride in STAGES:
        after = [torch.nn.BatchNorm2d(outputs), torch.nn.ReLU()] if len(network) + 1 < len(STAGES) else []
        network.append(torch.nn.Sequential(torch.nn.Conv2d(inputs, outputs, side, stride, side // 2), *after))
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.05)
    schedule, recent = torch.optim.lr_scheduler.OneCycleLR(optimiser, RATE, steps, pct_start=0.1), 0.0
    for step in range(steps):
        chosen = rng.integers(STENCILS, size=BATCH)
        found = scores(network, photographed(stencils[chosen] / 255))
        loss = functional.cross_entropy(found, torch.from_numpy(labels[chosen]))
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
        recent += 0.02 * (loss.item() - recent)
        if (step + 1) % 200 == 0:
            print(f"step {step + 1}: loss {recent:.3f}", flush=True)
    save(network, Path(weights_path))


if __name__ == "__main__":
    main(*sys.argv[1:])
