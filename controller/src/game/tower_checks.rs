//! Keeping the measured tower in step with the rulings.

use std::f64::consts::{FRAC_PI_2, FRAC_PI_4};

use tower::geometry::{wrap_to, yaw_rad};
use tower::{Layout, PlacedBlock, Pose, SLOTS_PER_LAYER, Tower};

use crate::event::Flaw;

/// How far a new tower's farthest corner may lie outside a perfect one's, as a share of a block's length.
const UNTIDY_SHARE: f64 = 0.15;
/// Farther than this from a corner view, the ends of every other layer are too foreshortened to read.
const OFF_CORNER_RAD: f64 = 0.5;

/// The measured tower with just these slots filled. A block that was not measured is laid square.
pub fn conformed(mut tower: Tower, layout: &Layout) -> Tower {
    let missing: Vec<_> = layout.slots().filter(|&slot| tower.block(slot).is_none()).collect();
    for slot in missing {
        let across = Pose::translation(0.0, slot.side() * tower.size.slot_pitch_m(), 0.0);
        let pose = tower.layer_pose(slot.layer).map(|layer| layer * across).or_else(|| tower.pose_on_layer_below(slot));
        tower.put(PlacedBlock { slot, pose: pose.unwrap_or(Tower::ideal_pose(tower.size, slot)) });
    }
    tower.blocks.retain(|block| layout.has(block.slot));
    tower
}

/// Why this is not a newly built tower of `count` blocks.
pub fn flaw_in_new(tower: &Tower, count: usize) -> Option<Flaw> {
    let (seen, wanted) = (tower.layout(), Layout::full(count / SLOTS_PER_LAYER));
    if seen != wanted {
        return Some(Flaw::NotWhole { blocks: [tower.blocks.len(), count], layers: [seen.height(), wanted.height()] });
    }
    let beyond_m = tower.radius_m() - Tower::ideal(tower.size, &wanted, &Pose::identity()).radius_m();
    (beyond_m > UNTIDY_SHARE * tower.size.length_m).then_some(Flaw::OffCentre { by_m: beyond_m })
}

/// Whether the camera sees little but one face.
pub fn is_face_on(tower: &Tower, table_from_camera: &Pose) -> bool {
    let camera_m = table_from_camera.translation.vector;
    let off_corner_rad = |base: Pose| wrap_to(camera_m.y.atan2(camera_m.x) + FRAC_PI_4 - yaw_rad(&base), FRAC_PI_2);
    tower.layer_pose(0).is_some_and(|base| off_corner_rad(base).abs() > OFF_CORNER_RAD)
}

#[cfg(test)]
mod tests {
    use nalgebra::Vector3;

    use tower::geometry::upright;
    use tower::{BlockSize, Slot};

    use super::*;

    fn built(layout: &Layout, off_m: f64) -> Tower {
        Tower::ideal(BlockSize::CLASSIC, layout, &upright(Vector3::x() * off_m, 0.3))
    }

    #[test]
    fn corrected_blocks_are_laid_square_with_the_measured_ones() {
        let (mut seen, mut corrected) = (Layout::full(4), Layout::full(4));
        seen.set(Slot::new(1, 0), false);
        corrected.set(Slot::new(1, 2), false);
        corrected.set(Slot::new(4, 2), true);
        let (tower, ideal) = (conformed(built(&seen, 0.002), &corrected), built(&corrected, 0.002));
        assert_eq!(tower.layout(), corrected);
        for (block, wanted) in tower.blocks.iter().zip(&ideal.blocks) {
            assert!(block.pose.inv_mul(&wanted.pose).translation.vector.norm() < 1e-9, "{}", block.slot);
        }
    }

    #[test]
    fn a_new_tower_must_be_whole_and_near_the_middle() {
        assert_eq!(flaw_in_new(&built(&Layout::full(18), 0.004), 54), None);
        assert!(
            flaw_in_new(&built(&Layout::full(17), 0.0), 54).unwrap().to_string().contains("51 blocks in 17 layers")
        );
        assert!(flaw_in_new(&built(&Layout::full(18), 0.02), 54).unwrap().to_string().contains("off centre"));
    }

    #[test]
    fn a_corner_view_is_told_from_a_face() {
        let camera_at = |bearing_rad: f64| Pose::translation(bearing_rad.cos(), bearing_rad.sin(), 0.2);
        let tower = built(&Layout::full(3), 0.0);
        assert!(is_face_on(&tower, &camera_at(0.3 + FRAC_PI_2)));
        assert!(!is_face_on(&tower, &camera_at(0.3 - FRAC_PI_4)));
    }
}
