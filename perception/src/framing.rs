//! Whether a camera stands where it should, and whether its focus and the light will do, from its view of the tower.

use std::f64::consts::{FRAC_PI_2, FRAC_PI_4};
use std::fmt;
use std::path::Path;

use nalgebra::{Point2, Point3};
use tower::geometry::{wrap_to, yaw_rad};

use crate::input::Picture;
use crate::jpeg::decode_grey;
use crate::see::{Known, see};
use crate::{Camera, Frame};

/// What calibration copes with. A webcam's box may be a tenth out on its focal length, and so on every distance.
const AIM_RAD: f64 = 0.08;
const BEARING_RAD: f64 = 0.1;
const HEIGHT_M: f64 = 0.04;
const DISTANCE_SHARE: f64 = 0.15;
/// Of the wood's grey level: its median, and the share that may be burnt out.
const DARKEST: u8 = 60;
const BURNT: u8 = 250;
const MOST_BURNT_SHARE: f64 = 0.1;
/// The tower's seams are compared with the same seams averaged over this many rows to each side.
const BLUR_ROWS: usize = 3;
/// A sharp picture then has several times the contrast from row to row, and one that is blurred already has little more.
const LEAST_SHARPNESS: f64 = 1.7;

#[derive(Clone, Debug, PartialEq)]
pub enum Advice {
    /// With the cause, and what to do.
    NoTower(String),
    /// Each is positive for the first way that it names: left, up, clockwise and away.
    Pan {
        rad: f64,
    },
    Tilt {
        rad: f64,
    },
    Roll {
        rad: f64,
    },
    Sideways {
        m: f64,
    },
    Height {
        m: f64,
    },
    Distance {
        m: f64,
    },
    TooDark,
    TooBright,
    Blurred,
}

/// What to change, if anything. `is_corner_on` says that the tower cannot turn, and so tells from which side it is seen.
pub fn advise(frame: &Frame, wanted: &Camera, is_corner_on: bool) -> Vec<Advice> {
    let known = Known { intrinsics: Some(wanted.intrinsics), table_from_camera: None };
    let picture = Picture::decode(&frame.jpeg, Path::new("the camera")).map_err(|error| error.to_string());
    let seen = match picture.and_then(|picture| see(&picture, &known).map_err(|error| error.to_string())) {
        Ok(seen) => seen,
        Err(cause) => return vec![Advice::NoTower(cause)],
    };
    let base = seen.tower.layer_pose(0).unwrap_or_default();
    let (foot_m, top_m) = (base.translation.vector.xy().push(0.0), seen.tower.top_m());
    let ends_px = [0.0, top_m].map(|z_m| seen.camera.project(&Point3::new(foot_m.x, foot_m.y, z_m)));
    let wanted_px = [0.0, top_m].map(|z_m| wanted.project(&Point3::new(0.0, 0.0, z_m)));
    let ([Some(foot_px), Some(top_px)], [Some(wanted_foot_px), Some(wanted_top_px)]) = (ends_px, wanted_px) else {
        return vec![Advice::NoTower(
            "the rig file's camera does not face the tower. Correct `camera.orientation`.".into(),
        )];
    };
    let (at_m, wanted_m) =
        (seen.camera.table_from_camera.translation.vector - foot_m, wanted.table_from_camera.translation.vector);
    let bearing_rad =
        wrap_to(at_m.y.atan2(at_m.x) - yaw_rad(&base) + FRAC_PI_4 - wanted_m.y.atan2(wanted_m.x), FRAC_PI_2);
    let (distance_m, off_px) = (wanted_m.xy().norm(), (foot_px - wanted_foot_px + (top_px - wanted_top_px)) / 2.0);
    let off_rad = off_px / wanted.intrinsics.focal_px[0];
    let lean_rad = |foot: Point2<f64>, top: Point2<f64>| (top.x - foot.x).atan2(foot.y - top.y);
    let roll_rad = lean_rad(foot_px, top_px) - lean_rad(wanted_foot_px, wanted_top_px);
    let (lower_m, nearer_m) = (wanted_m.z - at_m.z, distance_m - at_m.xy().norm());
    let mut advice = Vec::from_iter(
        [
            (nearer_m.abs() > DISTANCE_SHARE * distance_m).then_some(Advice::Distance { m: nearer_m }),
            (is_corner_on && bearing_rad.abs() > BEARING_RAD)
                .then_some(Advice::Sideways { m: bearing_rad * distance_m }),
            (lower_m.abs() > HEIGHT_M).then_some(Advice::Height { m: lower_m }),
            (off_rad.x.abs() > AIM_RAD).then_some(Advice::Pan { rad: -off_rad.x }),
            (off_rad.y.abs() > AIM_RAD).then_some(Advice::Tilt { rad: -off_rad.y }),
            (roll_rad.abs() > AIM_RAD).then_some(Advice::Roll { rad: roll_rad }),
        ]
        .into_iter()
        .flatten(),
    );
    let half_width_px = (foot_px - top_px).norm() * seen.tower.size.width_m / top_m;
    advice.extend(judge_picture(&strip(frame, [top_px, foot_px], half_width_px)));
    advice
}

/// The grey levels of each row of the tower, from the middle of its top to that of its foot.
fn strip(frame: &Frame, [top_px, foot_px]: [Point2<f64>; 2], half_width_px: f64) -> Vec<Vec<u8>> {
    let (grey, width) = (decode_grey(frame).unwrap_or_default(), frame.region.width_px as usize);
    let middle_px = (top_px.x + foot_px.x) / 2.0;
    let columns = (middle_px - half_width_px) as usize..(middle_px + half_width_px) as usize;
    let rows = grey.chunks_exact(width.max(1)).take(foot_px.y as usize).skip(top_px.y as usize);
    rows.filter_map(|row| row.get(columns.clone()).map(Vec::from)).collect()
}

fn judge_picture(rows: &[Vec<u8>]) -> Option<Advice> {
    let mut levels = rows.concat();
    levels.sort_unstable();
    if *levels.get(levels.len() / 2)? < DARKEST {
        return Some(Advice::TooDark);
    }
    if levels[((1.0 - MOST_BURNT_SHARE) * (levels.len() - 1) as f64) as usize] >= BURNT {
        return Some(Advice::TooBright);
    }
    // The step between rows that lie some way apart is that of a picture which was averaged over those rows.
    let contrast = |apart: usize| {
        let pairs = rows.iter().zip(&rows[apart.min(rows.len())..]).flat_map(|(above, below)| above.iter().zip(below));
        pairs.map(|(&above, &below)| f64::from(above.abs_diff(below)).powi(2)).sum::<f64>().sqrt() / apart as f64
    };
    (contrast(1) < LEAST_SHARPNESS * contrast(2 * BLUR_ROWS + 1)).then_some(Advice::Blurred)
}

impl fmt::Display for Advice {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let way = |by: f64, [positive, negative]: [&'static str; 2]| if by > 0.0 { positive } else { negative };
        let (cm, deg) = (|m: f64| (m * 100.0).abs().round(), |rad: f64| rad.to_degrees().abs().round());
        match *self {
            Self::NoTower(ref cause) => write!(out, "So far {cause}"),
            Self::Pan { rad } => write!(out, "Turn the camera {}° to the {}.", deg(rad), way(rad, ["left", "right"])),
            Self::Tilt { rad } => write!(out, "Tilt the camera {}° {}.", deg(rad), way(rad, ["up", "down"])),
            Self::Roll { rad } => write!(
                out,
                "Roll the camera {}° {}, as seen from behind.",
                deg(rad),
                way(rad, ["clockwise", "anticlockwise"])
            ),
            Self::Sideways { m } => write!(out, "Move the camera {} cm to its {}.", cm(m), way(m, ["left", "right"])),
            Self::Height { m } => write!(out, "{} the camera by {} cm.", way(m, ["Raise", "Lower"]), cm(m)),
            Self::Distance { m } => {
                write!(out, "Move the camera {} cm {} the tower.", cm(m), way(m, ["away from", "toward"]))
            }
            Self::TooDark => write!(out, "The tower is too dark: add a lamp behind the camera."),
            Self::TooBright => write!(out, "The tower is burnt out: dim the light, or turn it on a wall."),
            Self::Blurred => write!(out, "The tower is blurred: clean the lens, and focus it on the tower."),
        }
    }
}
