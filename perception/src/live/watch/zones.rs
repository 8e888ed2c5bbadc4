//! Where the tower and its surroundings lie in the picture.

use nalgebra::{Point2, Point3, Vector3};
use tower::geometry::table_from_platter;
use tower::{BlockSize, Cuboid, Tower};

use super::mask::Mask;
use crate::plane::{Window, inflated};

/// Covers the error of the table's angle while it turns.
const TOWER_MARGIN_M: f64 = 0.006;
/// An intruder this near the tower's outline counts.
const NEAR_M: f64 = 0.08;
/// And one that is known only by its shape, this near.
const BESIDE_M: f64 = 0.03;
/// In block lengths: how far the platter reaches behind the axis, and how far a block is pushed out.
const PLATTER_LENGTHS: f64 = 0.9;
const PUSHED_LENGTHS: f64 = 0.7;
/// Rays that sink to the platter's level within this many times the tower's distance are taken to end on the desk.
const DESK_DISTANCES: f64 = 1.4;

/// What each pixel should show.
pub struct Zones {
    /// Perhaps tower, and surely tower.
    pub tower: Mask,
    pub core: Mask,
    /// The tower, and wherever a block may be put on it.
    pub built: Mask,
    /// Where the tower or its blocks may move in the picture.
    pub busy: Mask,
    pub near: Mask,
    pub beside: Mask,
    /// Where a block that is lined up with the arm may stick out.
    pub pushed: Mask,
    /// The platter and what lies below it.
    pub ground: Mask,
    /// Neither the tower nor the desk around it, where most shadows fall.
    pub aloft: Mask,
    desk: Mask,
    /// At the tower.
    pub px_per_m: f64,
    pub thickness_m: f64,
}

impl Zones {
    pub fn px(&self, size_m: f64) -> usize {
        ((size_m * self.px_per_m).round() as usize).min(self.tower.width)
    }

    /// `before` lends what the table's angle does not alter.
    pub fn of_tower(window: &Window, table_angle_rad: f64, tower: &Tower, before: Option<Self>) -> Self {
        let platter = table_from_platter(table_angle_rad);
        let blocks = || tower.blocks.iter().map(|block| tower.cuboid(block).moved(&platter));
        let stretched = |block: Cuboid| Cuboid {
            half_extents_m: block.half_extents_m + Vector3::x() * PUSHED_LENGTHS * tower.size.length_m,
            ..block
        };
        let lined_up = blocks().filter(|block| (block.pose * Vector3::x()).x.abs() > 0.99);
        let low = lined_up.filter(|block| block.pose.translation.z < 4.0 * tower.size.thickness_m);
        let places = tower.layout().legal_places().into_iter().filter_map(|slot| {
            let pose = platter * tower.pose_on_layer_below(slot)?;
            Some(inflated(&Cuboid { pose, half_extents_m: tower.size.half_extents_m() }, TOWER_MARGIN_M))
        });
        let outline = Mask::of_boxes(window, blocks());
        let zones = Self::around(window, &outline, tower.top_m(), tower.size, before);
        Self {
            built: Mask::of_boxes(window, places).with(&zones.tower, |place, tower| place | tower),
            core: outline.erode(1),
            pushed: Mask::of_boxes(window, low.map(|block| inflated(&stretched(block), TOWER_MARGIN_M / 2.0))),
            ..zones
        }
    }

    pub fn of_space(window: &Window, space: &Cuboid, size: BlockSize, before: Option<Self>) -> Self {
        Self::around(window, &Mask::of_boxes(window, [*space]), space.half_extents_m.z, size, before)
    }

    /// With no pixel known to be tower.
    fn around(window: &Window, outline: &Mask, height_m: f64, size: BlockSize, before: Option<Self>) -> Self {
        let px_per_m = window.scale_at(&Point3::new(0.0, 0.0, height_m / 2.0));
        let within = |size_m: f64| outline.clone().dilate(((size_m * px_per_m).round() as usize).min(window.width));
        let distance_m = window.eye().coords.xy().norm();
        let (desk, ground) = before.map(|before| (before.desk, before.ground)).unwrap_or_else(|| {
            let platter_m = PLATTER_LENGTHS * size.length_m;
            (below(window, DESK_DISTANCES * distance_m), below(window, distance_m + platter_m))
        });
        let tower = within(TOWER_MARGIN_M);
        Self {
            built: tower.clone(),
            busy: tower.clone().dilate(((size.thickness_m * px_per_m).round() as usize).min(window.width)),
            aloft: desk.clone().with(&tower, |desk, tower| !desk & !tower),
            tower,
            near: within(NEAR_M),
            beside: within(BESIDE_M),
            core: Mask::empty(window),
            pushed: Mask::empty(window),
            ground,
            desk,
            px_per_m,
            thickness_m: size.thickness_m,
        }
    }
}

/// The pixels whose rays sink to the platter's level within `reach_m` of the camera, toward the tower.
fn below(window: &Window, reach_m: f64) -> Mask {
    const STEP: usize = 32;
    let eye = window.eye();
    let ahead = -eye.coords.xy().normalize();
    let height_at = |x: usize, y: usize| {
        let ray = window.ray(&Point2::new(x, y).cast());
        eye.z * ray.xy().dot(&ahead) + ray.z * reach_m
    };
    let mut mask = Mask::empty(window);
    for (top, left) in
        (0..window.height).step_by(STEP).flat_map(|y| (0..window.width).step_by(STEP).map(move |x| (y, x)))
    {
        let height = height_at(left, top);
        let [right, down] =
            [height_at(left + STEP, top), height_at(left, top + STEP)].map(|far| (far - height) / STEP as f64);
        for y in top..window.height.min(top + STEP) {
            for (x, bit) in mask.bits[y * window.width..][left..window.width.min(left + STEP)].iter_mut().enumerate() {
                *bit = height + down * (y - top) as f64 + right * (x as f64) < 0.0;
            }
        }
    }
    mask
}
