//! A rig without physics, posed by hand in front of the simulated camera so that the truth is exact.

use std::f64::consts::{FRAC_PI_2, PI, TAU};

use arm::{Tool, ToolEnd};
use nalgebra::{Point3, UnitQuaternion, Vector3};
use perception::live::{Marker, View};
use perception::{Camera, Intrinsics, Region};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::{Distribution, StandardNormal, UnitSphere};
use sim::render::{Disc, Look, Material, Part, PlacedMarker, Renderer, Scene};
use tower::geometry::{table_from_platter, upright, yaw_rad};
use tower::{BlockSet, BlockSize, Cuboid, Layout, Move, Pose, Slot, Tower, Variant};

pub const BASEBOARD_Z_M: f64 = -0.13;
pub const PLATTER_RADIUS_M: f64 = 0.06;
const SHOULDER_M: Point3<f64> = Point3::new(-0.4, 0.0, -0.02);
const LINK_M: f64 = 0.26;
/// How far the rig file's camera pose, and the arm's idea of its own, are from the truth.
const CAMERA_ERROR: (f64, f64) = (0.002, 0.5 * PI / 180.0);
const ARM_ERROR_M: f64 = 0.008;
const LAYERS_TRACKED: f64 = 6.0;
const TABLE_PLAY_RAD: f64 = 0.25 * PI / 180.0;

pub struct Studio {
    pub rng: ChaCha8Rng,
    pub camera: Camera,
    /// As the rig file has it.
    pub believed_camera: Camera,
    pub renderer: Renderer,
    pub look: Look,
    /// In the platter frame. A block keeps its index, and so its grain, when it moves.
    pub tower: Tower,
    pub table_angle_rad: f64,
    pub end: ToolEnd,
    /// The working tip, in the table frame.
    pub tip: Pose,
    /// The jaws are shut on a block's sides.
    pub gripping: bool,
    /// People and other things in the way.
    pub extras: Vec<Part>,
    arm_error: Pose,
}

/// A shift and a turn of exactly these sizes, in random directions.
pub fn nudge(rng: &mut impl Rng, shift_m: f64, turn_rad: f64) -> Pose {
    let [shift, turn] = [shift_m, turn_rad].map(|size| Vector3::from(UnitSphere.sample(rng)) * size);
    Pose::new(shift, turn)
}

/// A box from one point to another.
pub fn rod(from: Point3<f64>, to: Point3<f64>, half_width_m: f64, half_height_m: f64) -> Cuboid {
    let along = to - from;
    let turn = UnitQuaternion::from_euler_angles(0.0, -along.z.atan2(along.xy().norm()), along.y.atan2(along.x));
    let pose = Pose::from_parts((from + along / 2.0).into(), turn);
    Cuboid { pose, half_extents_m: Vector3::new(along.norm() / 2.0, half_width_m, half_height_m) }
}

pub fn markers() -> Vec<Marker> {
    Tool::DRAWN
        .markers()
        .map(|(id, tool_from_marker)| Marker { id, side_m: Tool::DRAWN.marker_side_m, tool_from_marker, slides: false })
        .collect()
}

fn any_camera(rng: &mut impl Rng) -> Camera {
    let focal_px = rng.random_range(920.0..980.0);
    let mut near = |middle: f64, reach: f64| middle + rng.random_range(-reach..reach);
    let intrinsics = Intrinsics {
        width_px: 720,
        height_px: 1280,
        focal_px: [focal_px; 2],
        centre_px: [near(360.0, 10.0), near(640.0, 10.0)],
        distortion: [near(-0.03, 0.08), near(0.02, 0.02), near(0.0, 0.001), near(0.0, 0.001), 0.0],
    };
    let eye = Point3::new(near(-0.39, 0.02), near(-0.35, 0.02), near(0.25, 0.01));
    Camera { intrinsics, table_from_camera: Pose::face_towards(&eye, &Point3::new(-0.03, 0.02, 0.22), &-Vector3::z()) }
}

/// A tower some way into a game, as sloppy as people build them.
fn any_tower(rng: &mut impl Rng, moves: usize) -> Tower {
    let mut layout = Layout::full(BlockSet::CLASSIC.layers());
    for _ in 0..moves {
        let takes: Vec<_> = tower::Rules::PRINTED.viable_takes(&layout).collect();
        let places = layout.legal_places();
        let (from, to) = (takes[rng.random_range(0..takes.len())], places[rng.random_range(0..places.len())]);
        tower::Rules::PRINTED.play(&mut layout, Move { from, to }).expect("the move was chosen from the legal ones");
    }
    let size = BlockSize { thickness_m: rng.random_range(0.0146..0.0149), ..BlockSize::CLASSIC };
    let centre = Vector3::new(rng.random_range(-0.002..0.002), rng.random_range(-0.002..0.002), 0.0);
    let mut tower = Tower::ideal(size, &layout, &upright(centre, rng.random_range(0.0..TAU)));
    for block in &mut tower.blocks {
        let mut normal = |sd: f64| sd * rng.sample::<f64, _>(StandardNormal);
        // Side blocks stray outward only, since the centre one is in the way.
        let aside_m = block.slot.side() * (0.0002 + normal(0.0005).abs());
        block.pose *= upright(Vector3::new(normal(0.0005), aside_m, 0.0), normal(0.3_f64.to_radians()));
    }
    tower
}

impl Studio {
    pub fn new(seed: u64) -> Self {
        Self::with_set(seed, Variant::Classic)
    }

    pub fn with_set(seed: u64, variant: Variant) -> Self {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        let camera = any_camera(&mut rng);
        let believed = camera.table_from_camera * nudge(&mut rng, CAMERA_ERROR.0, CAMERA_ERROR.1);
        // What a careful calibration of the lens leaves.
        let mut intrinsics = camera.intrinsics;
        let [zoom, right, down, bulge] = [0.001, 1.0, 1.0, 0.002].map(|sd| sd * rng.sample::<f64, _>(StandardNormal));
        intrinsics.focal_px = intrinsics.focal_px.map(|focal_px| focal_px * (1.0 + zoom));
        intrinsics.centre_px = [intrinsics.centre_px[0] + right, intrinsics.centre_px[1] + down];
        intrinsics.distortion[0] += bulge;
        let BlockSet { count: block_count, size: block_size, .. } = BlockSet::CLASSIC;
        let look =
            Look { seed, noise: 1.0, light: 1.0, baseboard_z_m: BASEBOARD_Z_M, block_size, variant, block_count };
        let moves = rng.random_range(0..25);
        let mut studio = Self {
            camera,
            believed_camera: Camera { table_from_camera: believed, intrinsics },
            renderer: Renderer::new(camera, look),
            look,
            tower: any_tower(&mut rng, moves),
            table_angle_rad: 0.0,
            end: ToolEnd::Probe,
            tip: Pose::identity(),
            gripping: false,
            extras: Vec::new(),
            arm_error: nudge(&mut rng, ARM_ERROR_M, 0.0),
            rng,
        };
        studio.withdraw();
        studio
    }

    pub fn withdraw(&mut self) {
        self.tip = Pose::translation(-0.12, 0.0, 0.12);
    }

    pub fn tool(&self) -> Pose {
        self.tip * Tool::DRAWN.tool_from_tip(self.end).inverse()
    }

    /// A block that the rules and gravity allow to be taken.
    pub fn any_take(&mut self) -> Slot {
        let layout = self.tower.layout();
        let takes: Vec<_> = tower::Rules::PRINTED.viable_takes(&layout).collect();
        takes[self.rng.random_range(0..takes.len())]
    }

    /// Turns the table until the block lies along x, and returns the middle of its near end.
    pub fn line_up(&mut self, slot: Slot) -> Point3<f64> {
        let pose = self.tower.block(slot).map_or(Pose::identity(), |block| block.pose);
        self.table_angle_rad = -yaw_rad(&pose);
        table_from_platter(self.table_angle_rad) * pose * Point3::new(-self.tower.size.length_m / 2.0, 0.0, 0.0)
    }

    fn links(&self) -> [Cuboid; 4] {
        let flange = self.tool() * Tool::DRAWN.flange_from_tool().inverse();
        let wrist = flange * Point3::new(-0.065, 0.0, 0.0);
        let reach = wrist - SHOULDER_M;
        let bend = Vector3::new(-reach.z, 0.0, reach.x).normalize();
        let elbow = SHOULDER_M + reach / 2.0 + bend * (LINK_M.powi(2) - reach.norm_squared() / 4.0).max(0.0).sqrt();
        [
            rod(SHOULDER_M, elbow, 0.018, 0.012),
            rod(elbow, wrist, 0.018, 0.012),
            rod(wrist, flange * Point3::origin(), 0.02, 0.018),
            rod(flange * Point3::origin(), self.tool() * Point3::origin(), 0.018, 0.014),
        ]
    }

    pub fn scene(&self) -> Scene {
        let (platter, tool) = (table_from_platter(self.table_angle_rad), self.tool());
        let part = |material| move |cuboid| Part { cuboid, material };
        let pedestal = Cuboid::between([-0.03, -0.03, BASEBOARD_Z_M], [0.03, 0.03, -0.008]);
        let jaws = tool * Tool::DRAWN.tool_from_tip(ToolEnd::Jaws);
        let pad = Cuboid { pose: Pose::identity(), half_extents_m: Tool::DRAWN.jaws.pad_half_extents_m };
        let gap_m = if self.gripping { self.tower.size.width_m } else { Tool::DRAWN.jaws.open_m };
        let fingers = [-1.0, 1.0].into_iter().flat_map(|side| {
            let at = jaws * Pose::translation(0.0, side * (gap_m / 2.0 + pad.half_extents_m.y), 0.0);
            [Tool::DRAWN.pad_arm().moved(&at), pad.moved(&at)]
        });
        let body = Tool::DRAWN.body().map(|body| body.moved(&tool));
        let plastic = [pedestal].into_iter().chain(self.links()).chain(body).chain(fingers);
        let mut parts: Vec<_> = plastic.map(part(Material::Plastic)).collect();
        parts.push(part(Material::Metal)(Tool::DRAWN.rod().moved(&(tool * Tool::DRAWN.tool_from_tip(ToolEnd::Probe)))));
        parts.extend(Tool::DRAWN.cards().map(|card| card.moved(&tool)).map(part(Material::Paper)));
        parts.extend(&self.extras);
        let placed = |Marker { id, side_m, tool_from_marker, .. }| PlacedMarker {
            id,
            side_m,
            table_from_marker: tool * tool_from_marker,
        };
        Scene {
            slants_m: Vec::new(),
            blocks: self.tower.blocks.iter().map(|block| self.tower.cuboid(block).moved(&platter)).collect(),
            platter: Some(Disc { pose: platter, radius_m: PLATTER_RADIUS_M, thickness_m: 0.008 }),
            parts,
            markers: markers().into_iter().map(placed).collect(),
        }
    }

    /// The next frame, with the player's flawed idea of the table and the arm.
    pub fn view(&mut self, region: Region) -> View {
        let tool = self.tool();
        let boxes = self.links().into_iter().chain(Tool::DRAWN.envelope().map(|part| part.moved(&tool)));
        View {
            occluders: boxes.map(|part| part.moved(&self.arm_error)).collect(),
            frame: self.renderer.frame(&self.scene(), region),
            table_angle_rad: self.table_angle_rad + self.rng.random_range(-0.5..0.5) * TABLE_PLAY_RAD,
        }
    }

    pub fn whole(&self) -> Region {
        Region::whole(&self.camera.intrinsics)
    }

    /// The part of the picture in which the robot expects these points, with a margin.
    pub fn region_around(&self, points: impl Iterator<Item = Point3<f64>>, margin_m: f64) -> Region {
        let (mut low, mut high) = ([u32::MAX; 2], [0; 2]);
        let boxes = points.map(|point| Cuboid { pose: point.coords.into(), half_extents_m: Vector3::repeat(margin_m) });
        for pixel in boxes.flat_map(|around| around.corners()).filter_map(|at| self.believed_camera.project(&at)) {
            for axis in 0..2 {
                (low[axis], high[axis]) = (low[axis].min(pixel[axis] as u32), high[axis].max(pixel[axis] as u32));
            }
        }
        Region { x_px: low[0], y_px: low[1], width_px: high[0] - low[0], height_px: high[1] - low[1], shrink: 1 }
    }

    /// The crop in which a block at this height, and the layers above it, are tracked.
    pub fn tracking_region(&self, z_m: f64) -> Region {
        let corners = [-0.05, 0.05].into_iter().flat_map(|x_m| [-0.05, 0.05].map(|y_m| Point3::new(x_m, y_m, z_m)));
        let top = Vector3::z() * LAYERS_TRACKED * self.tower.size.thickness_m;
        self.region_around(corners.flat_map(|corner| [corner, corner + top]), 0.01)
    }

    /// Whole frames a quarter turn apart, from the table's present angle.
    pub fn views_around(&mut self, count: usize) -> Vec<View> {
        let start_rad = self.table_angle_rad;
        let view = |quarter: usize| {
            self.table_angle_rad = start_rad + quarter as f64 * FRAC_PI_2;
            self.view(self.whole())
        };
        (0..count).map(view).collect()
    }
}
