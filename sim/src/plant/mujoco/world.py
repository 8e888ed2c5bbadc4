"""Steps the arm, the tool and the blocks in MuJoCo, for the Rust module beside this file.

Body 0 is the platter and body 1 the baseboard. Poses are in the table frame.
"""

import json
import signal
import sys
from typing import Any

try:
    import mujoco
    import numpy as np
except ImportError:
    sys.exit(1)

Table = dict[str, Any]
Array = Any

TICK_S = 0.01
STEP_S = 0.002
# A person's grip is a stiff spring that is applied from outside, and needs shorter steps.
GRIPPED_STEP_S = 0.001
# Contacts then overlap by about 2 micrometres. Stops and dry friction are as stiff.
STIFF = [2 * STEP_S, 1]
HARD = [0.999, 0.999, 0.001, 0.5, 2]
# The tool's contacts, as a stiffness and a damping. Its light parts chatter on anything stiffer. With less damping MuJoCo's
# friction creeps, and a block sags in the jaws by degrees a second, at a fifth of the force that lets it slip.
TOOL_STIFF, TOOL_HARD = [-200, -400], [0.9998, 0.9998, 0.001, 0.5, 2]
SETTLING_S = 0.6
SETTLING_DAMPING_PER_S = 15.0
# Blocks are plain boxes here, so each starts this share of its height higher, and finds its own rest.
LIFTED_SHARE = 0.002
# A spring that is stiffer than this, along an axis or about one, gets no joint.
RIGID = [1e4, 1e2]
WOOD_FRICTION = 0.33
GYRATION_M = 0.04
# Hinges on one axis each need some inertia of their own.
GEAR_KG_M2 = 2e-4
# The solver's tolerance grows with the mean inertia, so a heavier platter would leave the tower trembling.
PLATTER_KG_M2 = 1.0
CORNERS = [[x, y, z] for x in (-1, 1) for y in (-1, 1) for z in (-1, 1)]
# Bits of what a shape is, and of what it collides with.
FIXED, BLOCK, ROBOT, FOR_BLOCKS, FOR_ROBOT = (1, 0), (2, 15), (4, 17), (8, 0), (16, 0)


def pose_of(pose: Table) -> Array:
    x, y, z, w = pose["rotation"]
    return np.array([*pose["translation"], w, x, y, z])


def times(first: Array, second: Array) -> Array:
    product = np.zeros(7)
    mujoco.mju_mulPose(product[:3], product[3:], first[:3], first[3:], second[:3], second[3:])
    return product


def seen_from(frame: Array, pose: Array) -> Array:
    inverse = np.zeros(7)
    mujoco.mju_negPose(inverse[:3], inverse[3:], frame[:3], frame[3:])
    return times(inverse, pose)


def add_body(parent: Any, pose: Array, mass_kg: float, centre_m: Array, inertia_kg_m2: Array) -> Any:
    inertial = {"mass": mass_kg, "ipos": centre_m, "inertia": inertia_kg_m2, "explicitinertial": True}
    return parent.add_body(pos=pose[:3], quat=pose[3:], **inertial)


def add_shapes(body: Any, described: Table, kind: tuple[int, int]) -> None:
    for shape in described["shapes"]:
        pose, (x_m, y_m, z_m) = pose_of(shape["pose"]), shape["half_extents_m"]
        # MuJoCo takes the larger of two coefficients, where the description means their mean.
        friction = shape["friction"] if kind == BLOCK else (shape["friction"] + WOOD_FRICTION) / 2
        geom = body.add_geom(pos=pose[:3], quat=pose[3:], size=[x_m, y_m, z_m], solref=STIFF, solimp=HARD, mass=0)
        geom.type, geom.friction[0], (geom.contype, geom.conaffinity) = mujoco.mjtGeom.mjGEOM_BOX, friction, kind
        if kind == ROBOT:
            geom.priority, geom.solref, geom.solimp = 1, TOOL_STIFF, TOOL_HARD
        if shape["is_round"]:
            # Blocks get a square of about the same area, since they rest less steadily on a cylinder.
            geom.size[:2], geom.contype = x_m * np.sqrt(np.pi) / 2, FOR_BLOCKS[0]
            drum = body.add_geom(pos=pose[:3], quat=pose[3:], size=[x_m, z_m, 0], mass=0)
            drum.type, (drum.contype, drum.conaffinity) = mujoco.mjtGeom.mjGEOM_CYLINDER, FOR_ROBOT


def add_joint(body: Any, name: str, axis: Array, stiffness: float = 0.0, damping: float = 0.0, **more: Any) -> None:
    stiff = {"solref_limit": STIFF, "solimp_limit": HARD, "solref_friction": STIFF, "solimp_friction": HARD}
    body.add_joint(name=name, axis=axis, stiffness=[stiffness, 0, 0], damping=[damping, 0, 0], **stiff, **more)


def add_arm(spec: Any, model: Table) -> list[tuple[Any, Array]]:
    """Returns the base and each link, with where it now is. Each joint is a motor, its backlash and its give."""
    base = pose_of(model["base"])
    links = [(spec.worldbody.add_body(pos=base[:3], quat=base[3:]), base)]
    for number, axis in enumerate(model["axes"]):
        gears, direction, mass_kg = axis["gears"], np.array(axis["direction"]), max(axis["mass_kg"], 0.001)
        link = add_body(links[-1][0], pose_of(axis["pose"]), mass_kg, axis["centre_m"], [mass_kg * GYRATION_M**2] * 3)
        play_rad = max(gears["half_backlash_rad"], 1e-5)
        add_joint(link, f"motor {number}", direction, 0.0, 1.0, armature=gears["rotor_kg_m2"], frictionloss=1.0)
        backlash = {"range": [-play_rad, play_rad], "frictionloss": gears["bearing_nm"]}
        add_joint(link, f"backlash {number}", direction, armature=GEAR_KG_M2, **backlash)
        # It gets the inertia that keeps so stiff a spring stable.
        inertia_kg_m2 = GEAR_KG_M2 + 2 * gears["stiffness"] * STEP_S**2
        add_joint(link, f"give {number}", direction, gears["stiffness"], gears["damping"], armature=inertia_kg_m2)
        motor = spec.add_actuator(target=f"motor {number}", trntype=mujoco.mjtTrn.mjTRN_JOINT, forcerange=[-1, 1])
        motor.biastype = mujoco.mjtBias.mjBIAS_AFFINE
        turn = np.array([0, 0, 0, np.cos(gears["link_rad"] / 2), *(direction * np.sin(gears["link_rad"] / 2))])
        links.append((link, times(times(links[-1][1], pose_of(axis["pose"])), turn)))
    return links


def add_sprung(parent: Any, number: int, spring: Table, described: Table) -> Any:
    anchor = pose_of(spring["first_from_anchor"])
    body = add_body(parent, anchor, described["mass_kg"], described["centre_m"], described["inertia_kg_m2"])
    for index, axis in enumerate(spring["axes"]):
        if axis["stiffness"] < RIGID[index // 3]:
            kind = mujoco.mjtJoint.mjJNT_SLIDE if index < 3 else mujoco.mjtJoint.mjJNT_HINGE
            more = {"type": kind, "range": axis["limits"] or [0, 0]}
            add_joint(
                body, f"spring {number} {index}", np.eye(3)[index % 3], axis["stiffness"], axis["damping"], **more
            )
    add_shapes(body, described, ROBOT)
    return body


def build(model: Table, springs: list[Table]) -> Any:
    spec, described = mujoco.MjSpec(), model["bodies"]
    spec.compiler.degree, spec.memory = False, 1 << 26
    spec.option.timestep, spec.option.cone = STEP_S, mujoco.mjtCone.mjCONE_ELLIPTIC
    spec.option.ccd_tolerance = 1e-9
    spec.option.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
    spec.option.enableflags |= int(mujoco.mjtEnableBit.mjENBL_SLEEP)
    links = add_arm(spec, model)
    bodies = {
        0: add_body(spec.worldbody, np.eye(7)[3], 1.0, [0, 0, 0], [PLATTER_KG_M2] * 3),
        1: spec.worldbody.add_body(pos=pose_of(described[1]["pose"])[:3]),
    }
    add_joint(bodies[0], "platter", [0, 0, 1])
    for index in (0, 1):
        add_shapes(bodies[index], described[index], FIXED)
    rigid_kg = max(model["tool_kg"] - sum(described[spring["bodies"][1]]["mass_kg"] for spring in springs), 0.001)
    for place, index in enumerate(model["carried"]):
        link, pose = links[min(place, len(links) - 1)]
        mass_kg = rigid_kg if index == model["carried"][-1] else 0.0
        where = seen_from(pose, pose_of(described[index]["pose"]))
        bodies[index] = add_body(link, where, mass_kg, [0, 0, 0], [mass_kg * GYRATION_M**2] * 3)
        add_shapes(bodies[index], described[index], ROBOT)
    for number, spring in enumerate(springs):
        first, second = spring["bodies"]
        bodies[second] = add_sprung(bodies[first], number, spring, described[second])
    for index, body in enumerate(described):
        pose = pose_of(body["pose"])
        if index not in bodies and body["is_driven"]:
            bodies[index] = spec.worldbody.add_body(pos=pose[:3], quat=pose[3:], mocap=True)
            add_shapes(bodies[index], body, FOR_BLOCKS)
        elif index not in bodies:
            pose[2] *= 1 + LIFTED_SHARE
            bodies[index] = add_body(spec.worldbody, pose, body["mass_kg"], body["centre_m"], body["inertia_kg_m2"])
            bodies[index].add_freejoint()
            add_shapes(bodies[index], body, BLOCK)
            # A tower of MuJoCo's own boxes never comes to rest.
            geom = bodies[index].geoms[0]
            spec.add_mesh(name=str(index), uservert=(CORNERS * geom.size).ravel())
            geom.type, geom.meshname = mujoco.mjtGeom.mjGEOM_MESH, str(index)
        bodies[index].name = str(index)
    return spec.compile()


class World:
    def __init__(self, request: Table) -> None:
        described = request["model"]
        self.model = model = build(described, request["springs"])
        self.data = data = mujoco.MjData(model)
        self.ids = [model.body(str(index)).id for index in range(len(described["bodies"]))]
        self.wrist: Array = None
        self.wrist_m_s = np.zeros(3)
        self.springs = len(request["springs"])
        # The arm's joints come first, so each has the same address among positions and among speeds.
        self.motors = 3 * np.arange(len(described["axes"]))
        self.platter = model.joint("platter").qposadr[0]
        self.sprung = [
            (number, index, model.joint(joint).qposadr[0])
            for number in range(self.springs)
            for index in range(6)
            if (joint := mujoco.mj_name2id(model, mujoco.mjtObj.mjOBJ_JOINT, f"spring {number} {index}")) >= 0
        ]
        for motor, axis in zip(self.motors, described["axes"], strict=True):
            data.qpos[motor] = axis["gears"]["motor_rad"]
        for number, index, address in self.sprung:
            data.qpos[address] = request["springs"][number]["axes"][index]["rest"]
        data.qpos[self.platter] = request["platter_rad"]
        self.take_orders(request)
        usual = model.dof_damping.copy()
        model.dof_damping[:] += SETTLING_DAMPING_PER_S * model.dof_M0
        mujoco.mj_step(model, data, round(SETTLING_S / STEP_S))
        model.dof_damping[:] = usual

    def take_orders(self, request: Table) -> None:
        model, data = self.model, self.data
        setpoints_rad, gains, most_nm, damping, friction_nm, turned_rad = np.array(request["drives"]).T
        data.ctrl[:], model.actuator_gainprm[:, 0], model.actuator_biasprm[:, 1] = setpoints_rad, gains, -gains
        model.actuator_forcerange[:] = np.stack([-most_nm, most_nm], axis=1)
        model.dof_damping[self.motors], model.dof_frictionloss[self.motors] = damping, friction_nm
        data.qpos[self.motors] += turned_rad
        for number, index, address in self.sprung:
            model.qpos_spring[address] = request["springs"][number]["axes"][index]["rest"]
        to_turn_rad = request["platter_rad"] - data.qpos[self.platter]
        data.qvel[self.platter] = to_turn_rad / TICK_S if abs(to_turn_rad) > 1e-6 else 0.0
        for index, pose in request["moved"]:
            if index < len(self.ids):
                self.put(self.ids[index], pose_of(pose))

    def put(self, body: int, pose: Array) -> None:
        model, data = self.model, self.data
        if (mocap := model.body_mocapid[body]) >= 0:
            data.mocap_pos[mocap], data.mocap_quat[mocap] = pose[:3], pose[3:]
        elif model.body_dofnum[body] == 6 and model.body_parentid[body] == 0:
            data.qpos[model.jnt_qposadr[model.body_jntadr[body]] :][:7] = pose
            data.qvel[model.body_dofadr[body] :][:6] = 0

    def pull(self, grip: Table, wrist: Array) -> Array:
        """Applies a person's grip for one step, and returns its force along the wrist's axes."""
        model, data, body = self.model, self.data, self.ids[grip["bodies"][1]]
        apart = seen_from(wrist, data.qpos[model.jnt_qposadr[model.body_jntadr[body]] :][:7])
        turned_rad, axes, speeds = np.zeros(3), np.zeros(9), data.qvel[model.body_dofadr[body] :][:6]
        mujoco.mju_quat2Vel(turned_rad, apart[3:], 1)
        mujoco.mju_quat2Mat(axes, wrist[3:])
        axes = axes.reshape(3, 3)
        stiffness, damping = np.array([[axis["stiffness"], axis["damping"]] for axis in grip["axes"]]).T
        # A free body's spin is in its own frame, which is nearly the wrist's.
        wrench = -stiffness * [*apart[:3], *turned_rad] - damping * [
            *(speeds[:3] @ axes - self.wrist_m_s @ axes),
            *speeds[3:],
        ]
        data.xfrc_applied[body] = [*(axes @ wrench[:3]), *(axes @ wrench[3:])]
        return wrench[:3]

    def step_gripped(self, grip: Table, moved: dict[int, Table]) -> Array:
        goal = pose_of(moved[grip["bodies"][0]])
        start = goal if self.wrist is None else self.wrist
        self.wrist, self.wrist_m_s, self.model.opt.timestep = goal, (goal - start)[:3] / TICK_S, GRIPPED_STEP_S
        steps = round(TICK_S / GRIPPED_STEP_S)
        for step in range(steps):
            wrist = np.array([*(start[:3] + self.wrist_m_s * step * GRIPPED_STEP_S), *goal[3:]])
            force_n = self.pull(grip, wrist)
            mujoco.mj_step(self.model, self.data)
        self.data.xfrc_applied[:], self.model.opt.timestep = 0, STEP_S
        return force_n

    def step(self, request: Table) -> Array:
        model, data, grip_n = self.model, self.data, np.zeros(3)
        self.take_orders(request)
        if len(request["springs"]) > self.springs:
            grip_n = self.step_gripped(request["springs"][-1], dict(request["moved"]))
        else:
            self.wrist = None
            mujoco.mj_step(model, data, round(TICK_S / STEP_S))
        if data.warning[mujoco.mjtWarning.mjWARN_BADQACC].number:
            sys.exit("MuJoCo's world became unstable.")
        mujoco.mj_kinematics(model, data)
        is_touching = (model.geom_contype[data.contact.geom] == ROBOT[0]).any()
        links_rad = data.qpos[: 3 * len(self.motors)].reshape(-1, 3).sum(axis=1)
        joints = np.stack([data.qpos[self.motors], data.qvel[self.motors], links_rad, data.actuator_force], axis=1)
        poses = np.hstack([data.xpos[self.ids], data.xquat[self.ids]])
        return np.concatenate([[is_touching], grip_n, joints.ravel(), poses.ravel()])


def answer(numbers: Array) -> None:
    sys.stdout.buffer.write(np.array([len(numbers), *numbers], dtype=float).tobytes())
    sys.stdout.buffer.flush()


def main() -> None:
    # Ctrl-C is for the game, which goes on until the arm has parked.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    mujoco.set_mju_user_warning(lambda warning: print(warning, file=sys.stderr))
    answer([])
    for line in sys.stdin:
        request = json.loads(line)
        if request["model"]:
            world = World(request)
        answer(world.step(request))


if __name__ == "__main__":
    main()
