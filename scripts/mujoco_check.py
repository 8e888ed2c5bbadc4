#!/usr/bin/env python3
"""Builds the towers of `jenga bench tower` again in MuJoCo, and compares loose blocks, and speed during a push.

Not part of CI. Needs `pip install mujoco`. Exits with 1 if under 95% of the loose labels agree.
"""

import argparse
import copy
import json
import math
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any, NoReturn


def fail(message: str) -> NoReturn:
    print(f"mujoco_check: {message}", file=sys.stderr)
    sys.exit(2)


try:
    import mujoco
    import numpy as np
except ImportError:
    fail("MuJoCo is not installed. Run `pip install mujoco`, best in a virtual environment.")

Tower = dict[str, Any]

GRAVITY_M_S2 = 9.80665
# The same definition and limit as in the benchmark.
LOOSE_LOAD_SHARE = 0.1
DRIFT_LIMIT_M = 0.02e-3
NEEDED_AGREEMENT = 0.95
# MuJoCo gets whichever of these is fastest and still holds the first tower.
STEPS_S = (0.01, 0.005, 0.002, 0.001)
CONES = ("pyramidal", "elliptic")
SETTLE_S = 0.6
SETTLING_DAMPING_PER_S = 15.0
STAND_S = 0.5
# The benchmark's pushes, through a spring as soft as the probe's, which MuJoCo can take at any step.
PUSH_M = 0.002
PUSH_M_S = 0.003
SPRING_N_M = 100.0


@dataclass(frozen=True)
class Settings:
    step_s: float
    cone: str
    softness: float  # 1 - impedance. Contacts overlap in proportion to it.


@dataclass(frozen=True)
class Result:
    loose: list[bool]
    mean_overlap_m: float
    drift_m: float
    real_time_factor: float


def numbers(*values: float) -> str:
    return " ".join(f"{value:.12g}" for value in values)


def corners(block: dict[str, Any]) -> list[float]:
    size, halves = block["size"], (-0.5, 0.5)
    points: list[float] = []
    for x, y, z in ((x, y, z) for x in halves for y in halves for z in halves):
        thickness_m = size["thickness_m"] + x * block["taper_along_m"] + y * block["taper_across_m"]
        points += [x * size["length_m"], y * size["width_m"], z * thickness_m]
    return points


def model_xml(tower: Tower, settings: Settings) -> str:
    """Only the view from above is taken over. Blocks start level and apart, and MuJoCo finds what rests on what."""
    meshes, bodies, floor_m = [], [], 0.0
    for first in range(0, len(tower["blocks"]), 3):
        layer = range(first, first + 3)
        height_m = 2 * max(max(corners(tower["blocks"][index])[2::3]) for index in layer)
        for index in layer:
            block, pose = tower["blocks"][index], tower["poses"][index]
            x_m, y_m, _ = pose["translation"]
            _, _, z, w = pose["rotation"]
            meshes.append(f'<mesh name="{index}" vertex="{numbers(*corners(block))}"/>')
            bodies.append(
                f'<body pos="{numbers(x_m, y_m, floor_m + height_m / 2)}" quat="{numbers(w, 0, 0, z)}"><freejoint/>'
                f'<geom type="mesh" mesh="{index}" mass="{block["mass_kg"]}" friction="{block["friction"]}"/></body>'
            )
        floor_m += height_m
    impedance = 1 - settings.softness
    return f"""<mujoco>
        <option timestep="{settings.step_s}" gravity="0 0 {-GRAVITY_M_S2}" cone="{settings.cone}"
            integrator="implicitfast" ccd_tolerance="1e-9"><flag multiccd="enable"/></option>
        <size memory="64M"/>
        <default><geom solref="{2 * settings.step_s} 1" solimp="{impedance} {impedance} 0.001"/></default>
        <asset>{"".join(meshes)}</asset>
        <worldbody><geom type="plane" size="1 1 1" friction="0.4"/>{"".join(bodies)}</worldbody>
    </mujoco>"""


def settled(tower: Tower, settings: Settings) -> tuple[Any, Any]:
    model = mujoco.MjModel.from_xml_string(model_xml(tower, settings))
    data = mujoco.MjData(model)
    model.dof_damping[:] = SETTLING_DAMPING_PER_S * model.dof_M0
    mujoco.mj_step(model, data, round(SETTLE_S / settings.step_s))
    model.dof_damping[:] = 0
    return model, data


def pushing_real_time_factor(tower: Tower, settings: Settings) -> float:
    """Pushes the blocks that the benchmark did. Only MuJoCo's own steps are timed."""
    model, start = settled(tower, settings)
    steps, cpu_s = round(PUSH_M / PUSH_M_S / settings.step_s), 0.0
    for block in tower["pushed"]:
        data, body = copy.copy(start), block + 1
        along = data.xmat[body].reshape(3, 3)[:, 0].copy()
        for step in range(steps):
            stretch_m = PUSH_M * step / steps - along @ (data.xpos[body] - start.xpos[body])
            data.xfrc_applied[body, :3] = along * SPRING_N_M * max(stretch_m, 0.0)
            began_s = time.thread_time()
            mujoco.mj_step(model, data)
            cpu_s += time.thread_time() - began_s
    return len(tower["pushed"]) * steps * settings.step_s / cpu_s


def simulate(tower: Tower, settings: Settings) -> Result:
    model, data = settled(tower, settings)
    before, began_s = data.xpos.copy(), time.thread_time()
    mujoco.mj_step(model, data, round(STAND_S / settings.step_s))
    cpu_s = time.thread_time() - began_s

    loads_n, overlaps_m, force = np.zeros(model.nbody), [], np.zeros(6)
    for index, contact in enumerate(data.contact):
        mujoco.mj_contactForce(model, data, index, force)
        upward = contact.frame[2]
        if abs(upward) > 0.7:
            loads_n[model.geom_bodyid[contact.geom[0 if upward > 0 else 1]]] += force[0]
        if contact.dist < 0:
            overlaps_m.append(-contact.dist)
    loose = loads_n < LOOSE_LOAD_SHARE * GRAVITY_M_S2 * model.body_mass
    return Result(
        loose=loose[1:-3].tolist(),  # Body 0 is the floor, and nothing could load the top layer.
        mean_overlap_m=float(np.mean(overlaps_m)) if overlaps_m else math.inf,
        drift_m=float(np.linalg.norm(data.xpos - before, axis=1).max()),
        real_time_factor=STAND_S / cpu_s,
    )


def fastest_settings(tower: Tower) -> Settings:
    """Among those whose contacts overlap as ours do, within a factor of 1.5, and that hold the tower still."""
    wanted_m, holding = tower["stand"]["mean_overlap_m"], []
    for step_s, cone in ((step_s, cone) for step_s in STEPS_S for cone in CONES):
        # MuJoCo allows no softness under 0.0001.
        guess = Settings(step_s, cone, max(1e-4, 4e-9 / step_s**2))
        softness = guess.softness * wanted_m / simulate(tower, guess).mean_overlap_m
        settings = Settings(step_s, cone, min(max(softness, 1e-4), 0.1))
        result = simulate(tower, settings)
        print(
            f"  {step_s * 1e3:g} ms, {cone}: overlap {result.mean_overlap_m * 1e6:.1f} µm against {wanted_m * 1e6:.1f}, "
            f"drift {result.drift_m * 1e3:.4f} mm, {result.real_time_factor:.2f} times real time",
            file=sys.stderr,
        )
        if result.mean_overlap_m < 1.5 * wanted_m and result.drift_m < DRIFT_LIMIT_M:
            holding.append((result.real_time_factor, settings))
    if not holding:
        fail("no setting held the first tower in MuJoCo. Try other seeds.")
    return max(holding, key=lambda pair: pair[0])[1]


def our_towers(program: str, seeds: str) -> list[Tower]:
    with tempfile.TemporaryDirectory() as folder:
        export = Path(folder, "towers.json")
        options = ["--seeds", seeds, "--jobs", "1", "--long-stands", "0", "--results", folder, "--export", str(export)]
        try:
            subprocess.run([program, "bench", "tower", *options], stdout=subprocess.DEVNULL, check=True)
        except OSError as error:
            fail(f"cannot run {program}: {error.strerror}. Build it first, or name it with --jenga.")
        except subprocess.CalledProcessError as error:
            sys.exit(error.returncode)
        towers: list[Tower] = json.loads(export.read_text())
        return towers


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", default="1..10", metavar="A..B")
    parser.add_argument(
        "--jenga", default=str(Path(__file__).parent.parent / "target/release/jenga"), metavar="PROGRAM"
    )
    args = parser.parse_args()

    # Settings that blow up are expected, and MuJoCo would write a log file about each.
    mujoco.set_mju_user_warning(lambda _: None)
    towers = our_towers(args.jenga, args.seeds)
    print("Finding MuJoCo's fastest settings:", file=sys.stderr)
    settings = fastest_settings(towers[0])
    results = [simulate(tower, settings) for tower in towers]

    ours = [label for tower in towers for layer in tower["loose"] for label in layer]
    theirs = [label for result in results for label in result.loose]
    agreeing = sum(our == their for our, their in zip(ours, theirs, strict=True))
    our_speed = median(tower["pushing_real_time_factor"] for tower in towers)
    their_speed = median(pushing_real_time_factor(tower, settings) for tower in towers)
    our_overlap_m = median(tower["stand"]["mean_overlap_m"] for tower in towers)
    their_overlap_m = median(result.mean_overlap_m for result in results)
    print(
        f"MuJoCo {mujoco.__version__}: steps of {settings.step_s * 1e3:g} ms, {settings.cone} cones, impedance {1 - settings.softness:.5f}"
    )
    print(f"Loose labels that agree: {agreeing} of {len(ours)} ({agreeing / len(ours):.1%})")
    print(f"Mean overlap: {our_overlap_m * 1e6:.2f} µm here, {their_overlap_m * 1e6:.2f} µm in MuJoCo")
    print(
        f"Times real time in a push: {our_speed:.1f} here, {their_speed:.1f} in MuJoCo, a ratio of {our_speed / their_speed:.1f}"
    )
    sys.exit(0 if agreeing >= NEEDED_AGREEMENT * len(ours) else 1)


if __name__ == "__main__":
    main()
