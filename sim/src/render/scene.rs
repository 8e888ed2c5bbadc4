//! What the simulated camera is shown. Everything is in the table frame.

use tower::{BlockSize, Cuboid, Pose, Variant};

/// All that moves. The renderer adds the baseboard, the room and the light.
#[derive(Clone, Debug, PartialEq)]
pub struct Scene {
    /// A block's index is its identity, and so its grain.
    pub blocks: Vec<Cuboid>,
    /// Of each block, as in [`tower::BlockSet`]. Any that are missing are zero.
    pub slants_m: Vec<f64>,
    pub platter: Option<Disc>,
    /// Keep their order from frame to frame: a part that changes place in the list is drawn again.
    pub parts: Vec<Part>,
    pub markers: Vec<PlacedMarker>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Disc {
    /// The centre of the top face, with z up.
    pub pose: Pose,
    pub radius_m: f64,
    pub thickness_m: f64,
}

/// A piece of the arm, the tool, the pedestal or a person.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Part {
    pub cuboid: Cuboid,
    pub material: Material,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Material {
    /// Dark, and 3D-printed.
    Plastic,
    Metal,
    /// White.
    Paper,
    Skin,
    Sleeve,
}

/// An ArUco marker on paper, whose white margin is a sixth of its side. It may lie exactly on a part's face.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PlacedMarker {
    pub id: u32,
    /// The side of the black square.
    pub side_m: f64,
    /// The square's centre, with x to its right, y to its top and z out of the paper.
    pub table_from_marker: Pose,
}

/// What stays the same through a game.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Look {
    /// Chooses the wood, the room, the light and the camera's flaws.
    pub seed: u64,
    /// Scales the camera's flaws: 0 for none, 1 for typical, 2 for harsh.
    pub noise: f64,
    /// The same for changes of the light.
    pub light: f64,
    pub baseboard_z_m: f64,
    pub block_size: BlockSize,
    /// Which kind of set it is.
    pub variant: Variant,
    pub block_count: usize,
}
