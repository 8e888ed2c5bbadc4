//! The same game again in forms that a standard viewer can draw and plot. A replay reads none of it.

use std::time::Duration;

use controller::event::{Input, Output, Report, State};
use foxglove::messages as fox;
use mcap::McapResult;
use nalgebra::Vector3;
use perception::Camera;
use perception::live::Answer;
use serde_json::{Value, json};
use tower::geometry::table_from_platter;
use tower::{Cuboid, Pose};

use super::schemas;
use super::sink::{CAMERA_FRAME, Sink, timestamp};
use crate::Header;
use crate::format::{joint_name, to_json};

const TABLE_FRAME: &str = "table";
const PLATTER_FRAME: &str = "platter";

const WOOD: fox::Color = fox::Color { r: 0.85, g: 0.68, b: 0.42, a: 1.0 };
const ARM_GREY: fox::Color = fox::Color { r: 0.45, g: 0.47, b: 0.5, a: 1.0 };
const TRUTH_GREEN: fox::Color = fox::Color { r: 0.2, g: 0.8, b: 0.4, a: 0.4 };

/// The truth is stored again once a block's corner has moved this far, which is well below what the camera sees.
const TRUTH_STEP_M: f64 = 20e-6;

pub(super) struct Views {
    joints: Vec<String>,
    stored_truth: Vec<Cuboid>,
}

impl Views {
    pub fn new(header: &Header) -> Self {
        Self { joints: header.joint_names(), stored_truth: Vec::new() }
    }

    pub fn tick(&self, sink: &mut Sink, inputs: &[Input], outputs: &[Output]) -> McapResult<()> {
        for input in inputs {
            match input {
                Input::Vision { answer: Answer::Tower(seen), .. } => {
                    transform(sink, CAMERA_FRAME, &seen.table_from_camera)?
                }
                Input::Vision { answer: Answer::Tool(seen), .. } => {
                    let (timestamp, pose) = (timestamp(sink.now), Some(pose(&seen.table_from_tool)));
                    let tool = fox::PoseInFrame { timestamp, frame_id: TABLE_FRAME.into(), pose };
                    sink.standard("/tool/seen", sink.now, &tool)?;
                }
                _ => {}
            }
        }
        for output in outputs {
            match output {
                Output::Report(Report::State(measured)) => state(sink, &self.joints, measured)?,
                Output::Report(Report::Saw(tower)) => {
                    let blocks: Vec<_> = tower.blocks.iter().map(|block| tower.cuboid(block)).collect();
                    boxes(sink, "/scene/tower", sink.now, PLATTER_FRAME, &blocks, WOOD)?;
                }
                Output::Report(report) => sink.json("/reports", schemas::REPORT, &report_json(report))?,
                _ => {}
            }
        }
        Ok(())
    }

    pub fn truth(&mut self, sink: &mut Sink, now: Duration, blocks: Vec<Cuboid>) -> McapResult<()> {
        let moved = |(old, new): (&Cuboid, &Cuboid)| {
            old.corners().iter().zip(new.corners()).any(|(old, new)| (old - new).norm() > TRUTH_STEP_M)
        };
        if blocks.len() != self.stored_truth.len() || self.stored_truth.iter().zip(&blocks).any(moved) {
            boxes(sink, "/scene/truth", now, TABLE_FRAME, &blocks, TRUTH_GREEN)?;
            self.stored_truth = blocks;
        }
        Ok(())
    }
}

pub(super) fn camera(sink: &mut Sink, Camera { intrinsics, table_from_camera }: &Camera) -> McapResult<()> {
    let ([fx, fy], [cx, cy]) = (intrinsics.focal_px, intrinsics.centre_px);
    let calibration = fox::CameraCalibration {
        timestamp: timestamp(sink.now),
        frame_id: CAMERA_FRAME.into(),
        width: intrinsics.width_px,
        height: intrinsics.height_px,
        distortion_model: "plumb_bob".into(),
        d: intrinsics.distortion.to_vec(),
        k: vec![fx, 0.0, cx, 0.0, fy, cy, 0.0, 0.0, 1.0],
        r: vec![1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0],
        p: vec![fx, 0.0, cx, 0.0, 0.0, fy, cy, 0.0, 0.0, 0.0, 1.0, 0.0],
    };
    sink.standard("/camera/calibration", sink.now, &calibration)?;
    transform(sink, CAMERA_FRAME, table_from_camera)
}

/// Always an object, as its schema says: serde writes a report that has no content as a bare name.
fn report_json(report: &Report) -> Value {
    match to_json(report) {
        Value::String(kind) => json!({ kind: {} }),
        object => object,
    }
}

fn state(sink: &mut Sink, names: &[String], state: &State) -> McapResult<()> {
    let joint = |(index, &angle_rad): (usize, &f64)| fox::JointState {
        name: joint_name(names, index),
        position: Some(angle_rad),
        ..Default::default()
    };
    for (topic, angles_rad) in [("/joints", &state.joints_rad), ("/joint_goals", &state.goals_rad)] {
        if !angles_rad.is_empty() {
            let joints = angles_rad.iter().enumerate().map(joint).collect();
            sink.standard(topic, sink.now, &fox::JointStates { timestamp: timestamp(sink.now), joints })?;
        }
    }
    let sensors = json!({
        "force_n": state.force_n,
        "table_angle_rad": state.table_angle_rad,
        "temperatures_c": state.temperatures_c,
        "voltages_v": state.voltages_v,
    });
    sink.json("/sensors", schemas::SENSORS, &sensors)?;
    transform(sink, PLATTER_FRAME, &table_from_platter(state.table_angle_rad))?;
    boxes(sink, "/scene/arm", sink.now, TABLE_FRAME, &state.arm, ARM_GREY)
}

fn transform(sink: &mut Sink, child: &str, table_from_child: &Pose) -> McapResult<()> {
    let fox::Pose { position, orientation } = pose(table_from_child);
    let transform = fox::FrameTransform {
        timestamp: timestamp(sink.now),
        parent_frame_id: TABLE_FRAME.into(),
        child_frame_id: child.into(),
        translation: position,
        rotation: orientation,
    };
    sink.standard("/tf", sink.now, &transform)
}

fn boxes(
    sink: &mut Sink,
    topic: &'static str,
    time: Duration,
    frame: &str,
    boxes: &[Cuboid],
    colour: fox::Color,
) -> McapResult<()> {
    let cube = |cuboid: &Cuboid| fox::CubePrimitive {
        pose: Some(pose(&cuboid.pose)),
        size: Some(vector(cuboid.half_extents_m * 2.0)),
        color: Some(colour),
    };
    let entity = fox::SceneEntity {
        timestamp: timestamp(time),
        frame_id: frame.into(),
        id: topic.into(),
        frame_locked: true,
        cubes: boxes.iter().map(cube).collect(),
        ..Default::default()
    };
    sink.standard(topic, time, &fox::SceneUpdate { deletions: Vec::new(), entities: vec![entity] })
}

fn pose(pose: &Pose) -> fox::Pose {
    let [x, y, z, w] = pose.rotation.coords.into();
    fox::Pose { position: Some(vector(pose.translation.vector)), orientation: Some(fox::Quaternion { x, y, z, w }) }
}

fn vector(vector: Vector3<f64>) -> fox::Vector3 {
    fox::Vector3 { x: vector.x, y: vector.y, z: vector.z }
}
