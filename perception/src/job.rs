//! What the player asks of vision, and what it is told. Towers are in the platter frame.

use serde::{Deserialize, Serialize};
use tower::{Cuboid, Identities, Pose, Slot, Tower, Variant};

use crate::Frame;
use crate::calibrate::SeenMarker;

/// The layers above a pushed block are moving once [`Motion::layers_above_m`] exceeds this: two thirds of the
/// 0.3 mm that must be caught, and well above what noise and the tool's shadow produce.
pub const LAYERS_MOVED_M: f64 = 0.0002;
/// A block is riding along once [`Rider::travel_m`] exceeds this either way. A shadow's edge can feign half as much.
pub const RIDING_M: f64 = 0.0015;

/// A printed square from ArUco's 4x4_50 dictionary.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Marker {
    pub id: u32,
    /// The side of the black square.
    pub side_m: f64,
    /// The square's centre, with x to its right, y to its top and z out of the paper.
    pub tool_from_marker: Pose,
    /// Whether it rides on a spring, along the tool's y axis.
    pub slides: bool,
}

/// A frame, with what the player believed when it was taken.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct View {
    pub frame: Frame,
    /// By the turntable's encoder, so off by its backlash.
    pub table_angle_rad: f64,
    /// Boxes around the arm, the tool and any block that it holds, in the table frame and up to 10 mm off.
    pub occluders: Vec<Cuboid>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Job {
    /// Finds the tower from nothing in whole frames taken as the table turned, and corrects the
    /// camera's pose against the turntable's axis for all later jobs.
    Survey { views: Vec<View> },
    /// Measures the tower again from one or more views. `expected` may be wrong about any block;
    /// those in `unsure` have been touched since they were last seen and may be 30 mm along or 5 mm aside.
    Look { views: Vec<View>, expected: Tower, unsure: Vec<Slot> },
    /// The same for a tower that a look could make no sense of. It takes several times as long.
    LookAfresh { views: Vec<View>, expected: Tower },
    /// Finds the tool by its markers, within about 20 mm and 5° of `expected` (table frame).
    FindTool { frame: Frame, expected: Pose },
    /// Takes the reference for [`Job::Track`], before `pushed` is pushed or pulled. `tower` must still hold it.
    StartTracking {
        view: View,
        tower: Tower,
        pushed: Slot,
        /// Of the push, from the table's x axis.
        #[serde(default)]
        heading_rad: f64,
    },
    /// Measures what has moved since the reference; the table has not turned.
    Track { view: View },
    /// Looks for intruders and camera trouble in a small frame of the whole scene.
    /// It goes by how the scene has looked so far, unless it starts `afresh`.
    Watch { view: View, watched: Watched, afresh: bool },
    /// Finds every whole marker from nothing, whatever the camera's calibration.
    FindMarkers { frame: Frame },
    /// Reads the colours and marks of a tower's blocks in whole frames.
    Identify { views: Vec<View>, tower: Tower, variant: Variant },
}

impl Job {
    /// As logs and benchmarks call it.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Survey { .. } => "survey",
            Self::Look { .. } | Self::LookAfresh { .. } => "look",
            Self::FindTool { .. } => "find_tool",
            Self::FindMarkers { .. } => "find_markers",
            Self::StartTracking { .. } => "start_tracking",
            Self::Identify { .. } => "identify",
            Self::Track { .. } => "track",
            Self::Watch { .. } => "watch",
        }
    }
}

/// What stands on the platter.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Watched {
    Tower(Tower),
    /// Nothing has been found yet, but whatever turns with the table stays inside this box in the table frame.
    Space(Cuboid),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Answer {
    /// To [`Job::Survey`] and [`Job::Look`].
    Tower(Sighting),
    /// To [`Job::FindTool`].
    Tool(ToolSighting),
    /// To [`Job::StartTracking`], with zeros, and to [`Job::Track`].
    Motion(Motion),
    /// To [`Job::Watch`].
    Scene(SceneState),
    /// The job could not be done; the text tells a person why, and what to do.
    Unable(String),
    /// To [`Job::FindMarkers`].
    Markers(Vec<SeenMarker>),
    /// To [`Job::Identify`].
    Blocks(Identities),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sighting {
    /// With the thickness as measured. Blocks that could not be seen stay as expected.
    pub tower: Tower,
    /// The turntable's angle in the last view, as the picture shows it.
    pub table_angle_rad: f64,
    pub table_from_camera: Pose,
    /// How the tower differs from the one expected.
    pub change: Change,
    /// Blocks that a look found in their slots, but over 2 mm or 2° from where they were expected within their layers.
    #[serde(default)]
    pub moved: Vec<Slot>,
    /// Slots that a look could not be sure of. Look again from another side before acting on `change`.
    #[serde(default)]
    pub doubtful: Vec<Slot>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Change {
    None,
    /// Slots were emptied or filled. More emptied than filled means a block is in a hand or has fallen.
    Blocks {
        emptied: Vec<Slot>,
        filled: Vec<Slot>,
    },
    Collapsed,
}

impl Change {
    /// How many slots differ.
    pub fn size(&self) -> usize {
        match self {
            Self::None => 0,
            Self::Blocks { emptied, filled } => emptied.len() + filled.len(),
            Self::Collapsed => usize::MAX,
        }
    }

    /// Whether it is more than one move, or the start of one, can do.
    pub fn exceeds_a_move(&self) -> bool {
        self.size() > 2 || matches!(self, Self::Blocks { emptied, .. } if emptied.len() > 1)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct ToolSighting {
    pub table_from_tool: Pose,
    pub markers: usize,
    pub residual_px: f64,
    /// How far the markers that slide have done so.
    #[serde(default)]
    pub slide_m: f64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Motion {
    /// The largest sideways shift of the layers above it. Compare it with [`LAYERS_MOVED_M`].
    pub layers_above_m: f64,
    /// Of the blocks that lie on it or beside it and can be seen, the one that has gone farthest.
    #[serde(default)]
    pub rider: Option<Rider>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rider {
    pub slot: Slot,
    /// Along the push, at the face that the camera sees. Compare its size with [`RIDING_M`].
    /// A block that falls or is hidden keeps its last value.
    pub travel_m: f64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SceneState {
    /// Something that is neither arm nor tower is near the tower.
    pub intruder: bool,
    /// The tower looks as it did in the previous frame. Before it has been found: every place near it has kept still
    /// for three seconds, at some time since the watch began or an intruder was last seen.
    pub at_rest: bool,
    /// A block lies still on the platter or the baseboard, where there was none when watching began.
    pub fallen_block: bool,
    /// [`CameraTrouble::Bumped`] lasts until the camera is put back, or until the next [`Job::Survey`] or a watch
    /// that starts afresh.
    pub trouble: Option<CameraTrouble>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum CameraTrouble {
    Bumped,
    Covered,
    Frozen,
}
