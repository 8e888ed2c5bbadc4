//! What a routine finds wrong with a rig, with the remedy. The arm is still free to move after one.

use tower::Slot;

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Diagnosis {
    #[error(
        "the {joint} reads {:.0}°, where the rest holds it at {:.0}°. Lay the arm at rest as its layout is drawn, by hand or \
         with `jenga park`. If it lies so already, {suspect}.",
        angle_rad.to_degrees(), rest_rad.to_degrees()
    )]
    OffRest { joint: String, angle_rad: f64, rest_rad: f64, suspect: Suspect },
    #[error(
        "the camera sees none of the tool's markers while the arm is beside its rest. Aim it as docs/rig.md shows, check the \
         `#rotate` in `camera.source` and the light, and glue on the cards from `jenga print`. On the rest a probe must point \
         level and forward, and a finger's cards away from the tower."
    )]
    NoMarkers,
    #[error(
        "the camera sees the tool rolled some other way than it was to be set. A finger's cards must lie square across the arm, away from the tower. On the rest a probe must point level and \
         away from the arm, with the jaws straight down. If it did, check that markers 4–7 are on the arm's right."
    )]
    ToolRolled,
    #[error(
        "the tool hardly moved when the {joint} did. Check that servo's id, and that its horn and the tool are tight."
    )]
    ToolStayed { joint: String },
    #[error("the {joint} turns the wrong way: the joint is reversed. Set `reversed = {reversed}` in its `servo`.")]
    JointReversed { joint: String, reversed: bool },
    #[error(
        "the {joint} (id {id}) did not move the tool as it should; it looked most like the {likest}. Check the servos' ids, and \
         that the camera is tight and stands as the rig file says."
    )]
    WrongJoint { joint: String, id: u8, likest: String },
    #[error(
        "the camera is loose: what stood still moved {shift_px:.1} pixels in its picture. Tighten its mount, tie its cable down, \
         and switch its autofocus off."
    )]
    LooseCamera { shift_px: f64 },
    #[error(
        "the load cell felt no push in a minute. Check that the rod slides freely and that its spring bears on the cell."
    )]
    NoPushFelt,
    #[error("the stop button did nothing for a minute. It must open the circuit between D4 and GND.")]
    DeadButton,
    #[error("the servos still answered after a minute. Put a switch in their supply, within your reach.")]
    NoSwitch,
    #[error(
        "the camera cannot make out the board. Lay it flat and face up where the tower stands, and check the light, the focus, and that \
         all of it is in the picture."
    )]
    BoardUnseen,
    #[error("the turntable turns the wrong way. Set `reversed = {reversed}` in its `servo`.")]
    TableReversed { reversed: bool },
    #[error(
        "the camera saw the tool's markers in only {seen} of {poses} poses. Check the light and the focus, and with `jenga doctor \
         --plan` that the arm and the camera stand as docs/rig.md shows."
    )]
    TooFewPoses { seen: usize, poses: usize },
    #[error(
        "the pictures do not fit any one rig: {residual_px:.1} pixels are left over. Check that the board and the cards lie flat \
         and the right way up, that the camera, the tool and the arm's base are tight, and that autofocus is off."
    )]
    NoFit { residual_px: f64 },
    #[error("the result cannot be right: {cause}")]
    Impossible { cause: String },
    #[error(
        "the arm still misses by {:.1} mm, where {:.1} mm would do. Tighten its base, its servos' horns and the tool, check that \
         no cable pulls on it, and run the whole of `jenga calibrate`.",
        error_m * 1e3, worst_m * 1e3
    )]
    StillMisses { error_m: f64, worst_m: f64 },
    #[error("the arm cannot hold the probe over the platter's edge. Move its base nearer, as docs/rig.md shows.")]
    PlatterOutOfReach,
    #[error(
        "a weight of {weight_n:.2} N read as {felt_n:.2} N, and left the zero {shift_n:.2} N from where it was. Check that it hangs \
         free from the rod, that the rod slides freely, and `force.newtons_per_unit`."
    )]
    WeightMisread { weight_n: f64, felt_n: f64, shift_n: f64 },
    #[error(
        "the probe did not meet the platter where the board put it. Check that the board was printed at the same size as the \
         tool's cards, and that the rod slides freely."
    )]
    PlatterNotMet,
    #[error(
        "the probe met the platter {:.1} mm from where the board put it, as if the board were printed at {:.0}% of its size. Print \
         `jenga print` again at 100%, and use the board and the cards of one print. If they are right, set the probe to reach \
         {:.0} mm.",
        off_m * 1e3, scale * 100.0, reach_m * 1e3
    )]
    BoardMisprinted { off_m: f64, scale: f64, reach_m: f64 },
    #[error("the camera sees no block at {slot}, in a tower of {layers} layers.")]
    NoBlock { slot: Slot, layers: usize },
    #[error("the probe felt nothing at {slot}. Try `jenga force`, and `jenga probe --air`.")]
    NothingFelt { slot: Slot },
}

/// Why a joint may misread its angle.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub enum Suspect {
    #[error("the joint is reversed: set `reversed = {0}` in its `servo`")]
    Reversed(bool),
    #[error("check that `arm.calibration` is this arm's latest LeRobot file")]
    LeRobotFile,
    #[error("check that servo's id, and its `zero_counts`")]
    Zero,
}
