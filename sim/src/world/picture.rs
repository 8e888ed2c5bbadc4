//! The world as its camera is shown it.

use nalgebra::Vector3;
use physics::STEP_S;
use rig::BASEBOARD_Z_M;
use tower::{Cuboid, Pose};

use super::assembly::{Assembly, PAPER_M};
use super::state::World;
use crate::render::{Disc, Material, Part, PlacedMarker, Scene};

/// The riser under the arm.
const RISER_HALF_WIDTH_M: f64 = 0.06;
/// A loose camera nods this fast while anything moves, down to its stop.
const NOD_DEG_S: f64 = 0.05;
const MOST_NOD_DEG: f64 = 3.0;
const SHAKING_M_S: f64 = 0.005;

impl World {
    pub(super) fn shake_camera(&mut self) {
        // Nobody sits at the table while its owner sets it up.
        if let Some(nudge) = self.shutter.nudge().filter(|_| self.person.ears.game.routine.is_none()) {
            tracing::info!("{:.2} s: the simulated camera is nudged", self.now.as_secs_f64());
            self.camera.table_from_camera *= nudge;
        }
        let is_shaken = self.machine.turntable.is_turning() || self.tool_speed_m_s.abs() > SHAKING_M_S;
        if let Some(nod_rad) = self.assembly.nod_rad.as_mut().filter(|_| is_shaken) {
            *nod_rad = (*nod_rad + NOD_DEG_S.to_radians() * STEP_S).min(MOST_NOD_DEG.to_radians());
        }
    }

    pub(super) fn scene_now(&self) -> Scene {
        let (arm, table_from_platter, platter) =
            (self.machine.arm.pose(), self.machine.turntable.pose(), self.tower.platter());
        let (tool, drawn) = (arm.table_from_tool, self.assembly.built.tool());
        let stand = |top_m: Vector3<f64>, half_m: f64| {
            Cuboid::between(
                [top_m.x - half_m, top_m.y - half_m, BASEBOARD_Z_M],
                [top_m.x + half_m, top_m.y + half_m, top_m.z],
            )
        };
        let pedestal = stand(Vector3::z() * -platter.thickness_m, platter.pedestal_radius_m);
        let riser = stand(self.assembly.built.arm.base_position_m.into(), RISER_HALF_WIDTH_M);

        // A platform that people hold stands on a forearm.
        let is_held = self.carrier.is_some();
        let forearm = Cuboid::between([-0.03, -0.03, -0.045], [0.4, 0.04, -platter.thickness_m]);
        let held = self
            .person
            .parts()
            .into_iter()
            .chain(is_held.then_some(Part { cuboid: forearm, material: Material::Skin }));
        let held = held.map(|part| Part { cuboid: part.cuboid.moved(&self.carried()), ..part });

        let mut parts = Vec::new();
        let mut add = |material, cuboids: &mut dyn Iterator<Item = Cuboid>| {
            parts.extend(cuboids.map(|cuboid| Part { cuboid, material }))
        };
        let (has_platter, slide) = (self.rig.turntable.is_some(), self.bodies.slide(&self.tower));
        let [fixed_card, sliding_card] = self.assembly.tool.cards;
        add(
            Material::Plastic,
            &mut [pedestal, riser]
                .into_iter()
                .filter(|_| has_platter && !is_held)
                .chain(drawn.body().map(|part| part.moved(&tool))),
        );
        add(Material::Metal, &mut arm.links.iter().copied());
        add(Material::Paper, &mut [fixed_card, sliding_card.moved(&slide)].into_iter().map(|card| card.moved(&tool)));
        add(Material::Plastic, &mut self.bodies.sprung_parts(&self.tower).map(|part| part.moved(&table_from_platter)));
        parts.extend(held.chain(self.stray_hand()));
        let scene = Scene {
            blocks: self.blocks(),
            slants_m: (0..self.tower.count()).map(|block| self.tower.slant_m(block)).collect(),
            platter: has_platter.then_some(Disc {
                pose: self.carried() * table_from_platter,
                radius_m: platter.radius_m,
                thickness_m: platter.thickness_m,
            }),
            parts,
            markers: Vec::new(),
        };
        self.as_printed_and_seen(scene, &tool, &slide)
    }

    /// Adds all that was printed, and shows the scene as a camera that has nodded sees it.
    fn as_printed_and_seen(&self, mut scene: Scene, table_from_tool: &Pose, slide: &Pose) -> Scene {
        let Assembly { board_scale, platter_from_board, .. } = self.assembly;
        let on = |carrier: Pose| {
            move |marker: perception::live::Marker| PlacedMarker {
                id: marker.id,
                side_m: marker.side_m,
                table_from_marker: if marker.slides { carrier * slide } else { carrier } * marker.tool_from_marker,
            }
        };
        scene.markers.extend(self.assembly.tool.markers.iter().copied().map(on(*table_from_tool)));
        if self.assembly.board_is_laid || scene.platter.is_none() {
            let pose =
                scene.platter.map_or(Pose::translation(0.0, 0.0, PAPER_M), |platter| platter.pose * platter_from_board);
            let [x_m, y_m] = self.rig.board().half_m.map(|half_m| half_m * board_scale);
            let paper = Cuboid::between([-x_m, -y_m, -PAPER_M], [x_m, y_m, 0.0]).moved(&pose);
            scene.parts.push(Part { cuboid: paper, material: Material::Paper });
            scene.markers.extend(self.rig.board().markers(board_scale).map(on(pose)));
        }
        if let Some(nod_rad) = self.assembly.nod_rad {
            // The renderer's camera stands still, so the rig turns the other way about it.
            let camera = self.camera.table_from_camera;
            let turn = camera * Pose::rotation(Vector3::x() * nod_rad) * camera.inverse();
            let cuboids = scene.blocks.iter_mut().chain(scene.parts.iter_mut().map(|part| &mut part.cuboid));
            let markers = scene.markers.iter_mut().map(|marker| &mut marker.table_from_marker);
            let poses = cuboids
                .map(|cuboid| &mut cuboid.pose)
                .chain(markers)
                .chain(scene.platter.iter_mut().map(|platter| &mut platter.pose));
            poses.for_each(|pose| *pose = turn * *pose);
        }
        scene
    }
}
