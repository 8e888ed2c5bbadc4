//! Where the tower's faces lie along a block's axis.

use tower::Tower;

use crate::robot::ApproachAxis;

/// The length of the jaws' way in that must be free of other blocks, to each side and up and down.
const JAWS_ROOM_M: [f64; 2] = [0.035, 0.02];

/// How far ahead of an axis's block the middle of the layer above it lies.
pub fn middle_m(tower: &Tower, axis: &ApproachAxis) -> f64 {
    tower.layer_pose(axis.slot.layer + 1).map_or(0.0, |above| axis.local_m(&above.translation.vector).x)
}

/// How far ahead of an axis's block the tower's far face lies, taking in all that the jaws could hit there.
pub fn far_face_m(tower: &Tower, axis: &ApproachAxis) -> f64 {
    let others = tower.blocks.iter().filter(|block| block.slot != axis.slot);
    let near = others.filter(|block| axis.local_m(&block.pose.translation.vector).z.abs() < JAWS_ROOM_M[1]);
    let in_the_way = near.filter(|block| axis.local_m(&block.pose.translation.vector).y.abs() < JAWS_ROOM_M[0]);
    let corners = in_the_way.flat_map(|block| tower.cuboid(block).corners());
    // Neighbours that are missing leave more room, but the grip must still be outside the layer below.

    corners
        .map(|corner| axis.local_m(&corner.coords).x)
        .fold(middle_m(tower, axis) + tower.size.length_m / 2.0, f64::max)
}

/// How far in from the tower's near face an axis's block begins.
pub fn sunk_m(tower: &Tower, axis: &ApproachAxis) -> f64 {
    (far_face_m(tower, &axis.reversed()) - tower.size.length_m / 2.0).max(0.0)
}
