//! Intrinsics from ROS's `camera_info` YAML and from OpenCV's.

use std::path::{Path, PathBuf};

use tower::files::{FileError, read_text};
use yaml_rust2::{Yaml, YamlLoader};

use crate::Intrinsics;

/// OpenCV's calibration sample also saves every corner that it found.
const LIMIT_BYTES: u64 = 4_000_000;
const LONGEST_SIDE_PX: f64 = 65_535.0;

#[derive(Debug, thiserror::Error)]
pub enum CalibrationError {
    #[error(transparent)]
    File(#[from] FileError),
    #[error(
        "{} is not a usable calibration: {problem}. Give the YAML file that ROS's camera_calibration or OpenCV wrote.",
        path.display()
    )]
    Content { path: PathBuf, problem: String },
}

/// Reads a ROS calibration file, a printed `CameraInfo` message, or OpenCV's `FileStorage` YAML.
pub fn load_calibration(path: &Path) -> Result<Intrinsics, CalibrationError> {
    let text = read_text(path, LIMIT_BYTES)?;
    parse(&text).map_err(|problem| CalibrationError::Content { path: path.to_owned(), problem })
}

fn parse(text: &str) -> Result<Intrinsics, String> {
    // OpenCV's first line, `%YAML:1.0`, is not YAML, and old versions leave out the space after a colon.
    let lines: Vec<_> = text.lines().map(|line| if line.starts_with('%') { "" } else { line }).collect();
    let text = lines.join("\n").replace(":[", ": [");
    // Aliases of aliases can fill memory, and no calibration tool nests them.
    if text.matches('*').count() > 8 && text.matches('&').count() > 2 {
        return Err("it has too many YAML aliases".into());
    }
    let documents = YamlLoader::load_from_str(&text).map_err(|error| format!("it is not YAML ({error})"))?;
    let root = documents.iter().find(|document| document.is_hash()).ok_or("it has no keys")?;
    let field = |names: &[&'static str]| {
        let mut values = names.iter().map(|&name| &root[name]);
        values.find(|value| !value.is_badvalue()).ok_or_else(|| format!("`{}` is missing", names[0]))
    };
    let side = |names: &[&'static str]| {
        let whole = number(field(names)?).filter(|side| side.fract() == 0.0 && (2.0..=LONGEST_SIDE_PX).contains(side));
        whole.map(|side| side as u32).ok_or_else(|| format!("`{}` is not a number of pixels", names[0]))
    };
    let list = |names: &[&'static str]| {
        numbers(field(names)?).ok_or_else(|| format!("`{}` is not a list of finite numbers", names[0]))
    };

    let (width_px, height_px) = (side(&["image_width", "width"])?, side(&["image_height", "height"])?);
    let [fx, _, cx, _, fy, cy, _, _, _] = list(&["camera_matrix", "cameraMatrix", "K", "k"])?[..] else {
        return Err("`camera_matrix` does not have nine numbers".into());
    };
    if fx < 1.0 || !(0.5..2.0).contains(&(fy / fx)) {
        return Err(format!("its focal lengths are {fx} and {fy} pixels, so the camera was probably never calibrated"));
    }
    if !(1.0..f64::from(width_px)).contains(&cx) || !(1.0..f64::from(height_px)).contains(&cy) {
        return Err(format!("its centre ({cx}, {cy}) is not inside its {width_px} x {height_px} picture"));
    }
    let model = root["distortion_model"].as_str().unwrap_or_default();
    let is_fisheye = number(&root["fisheye_model"]).is_some_and(|flag| flag != 0.0);
    let terms = list(&["distortion_coefficients", "dist_coeffs", "distCoeffs", "dist_coeff", "D", "d"])?;
    let has_more_terms = terms.iter().skip(5).any(|&term| term != 0.0);
    if is_fisheye || has_more_terms || !["", "plumb_bob", "rational_polynomial"].contains(&model) {
        return Err("its lens model is not plumb_bob, with at most five coefficients".into());
    }
    let distortion = std::array::from_fn(|index| terms.get(index).copied().unwrap_or(0.0));
    Ok(Intrinsics { width_px, height_px, focal_px: [fx, fy], centre_px: [cx, cy], distortion })
}

fn number(value: &Yaml) -> Option<f64> {
    value.as_f64().or(value.as_i64().map(|whole| whole as f64)).filter(|number| number.is_finite())
}

/// A list, a list of rows, or a matrix with its `data`.
fn numbers(value: &Yaml) -> Option<Vec<f64>> {
    let items = value.as_vec().or(value["data"].as_vec())?;
    items.iter().flat_map(|item| item.as_vec().map_or(std::slice::from_ref(item), Vec::as_slice)).map(number).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const ROS: &str = "image_width: 640\nimage_height: 480\ncamera_matrix:\n  rows: 3\n  cols: 3\n  \
        data: [500, 0, 320.5, 0, 501, 240, 0, 0, 1]\ndistortion_model: plumb_bob\n\
        distortion_coefficients:\n  rows: 1\n  cols: 5\n  data: [-0.1, 0.02, 0, 0, 0]\n";

    #[test]
    fn every_format_gives_the_same_intrinsics() {
        let opencv = "%YAML:1.0\n---\nimage_width: 640\nimage_height: 480\ncamera_matrix: !!opencv-matrix\n   rows: 3\n   \
            cols: 3\n   dt: d\n   data: [ 5.0e+02, 0., 3.205e+02, 0.,\n       501., 240., 0., 0., 1. ]\n\
            distortion_coefficients: !!opencv-matrix\n   rows: 4\n   cols: 1\n   dt: d\n   data: [ -1.0e-01, 2.0e-02, 0., 0. ]\n";
        let message =
            "height: 480\nwidth: 640\nd: [-0.1, 0.02, 0, 0, 0]\nk: [500, 0, 320.5, 0, 501, 240, 0, 0, 1]\n---\n";
        let wanted = Intrinsics {
            width_px: 640,
            height_px: 480,
            focal_px: [500.0, 501.0],
            centre_px: [320.5, 240.0],
            distortion: [-0.1, 0.02, 0.0, 0.0, 0.0],
        };
        for text in [ROS, opencv, message] {
            assert_eq!(parse(text), Ok(wanted));
        }
    }

    #[test]
    fn a_fault_is_named() {
        for (good, bad, named) in [
            ("image_width", "image_wdth", "`image_width` is missing"),
            ("480", "-480", "`image_height`"),
            ("[500,", "[0,", "never calibrated"),
            ("[500,", "[.nan,", "finite"),
            ("[500,", "[", "nine"),
            ("320.5", "960", "centre"),
            ("plumb_bob", "equidistant", "lens model"),
            ("0.02, 0, 0, 0", "0.02, 0, 0, 0, 0.3, 0, 0", "lens model"),
            ("0, 1]", "0, 1", "not YAML"),
        ] {
            let problem = parse(&ROS.replace(good, bad)).unwrap_err();
            assert!(problem.contains(named), "{problem}");
        }
        assert_eq!(parse(""), Err("it has no keys".into()));
    }
}
