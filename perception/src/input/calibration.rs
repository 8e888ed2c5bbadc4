//! Intrinsics from the calibration files of ROS, OpenCV and Kalibr.

use std::path::{Path, PathBuf};

use tower::files::{FileError, read_text};
use yaml_rust2::Yaml;

use super::document::{self, number, numbers};
use crate::Intrinsics;

/// OpenCV's calibration sample also saves every corner that it found.
const LIMIT_BYTES: u64 = 4_000_000;
const LONGEST_SIDE_PX: f64 = 65_535.0;
/// Less than this moves no pixel by as much as a corner can be found to.
const NEGLIGIBLE_SKEW_PX: f64 = 0.5;

const GIVE_THE_ORIGINAL: &str = "Give the file as ROS, OpenCV or Kalibr wrote it";

const MODEL_KEYS: [&str; 6] =
    ["distortion_model", "camera_model", "model", "model_type", "lens_model", "distortion_type"];
const FISHEYE_FLAGS: [&str; 3] = ["fisheye_model", "fisheye", "is_fisheye"];
/// The names of OpenCV's usual lens model, in lower case. The rational one is the same while k4 to k6 are zero.
const USUAL_MODELS: [&str; 8] = [
    "plumb_bob",
    "radtan",
    "radial-tangential",
    "radial_tangential",
    "brown_conrady",
    "opencv",
    "rational_polynomial",
    "none",
];
const MATRIX_KEYS: [&str; 5] = ["camera_matrix", "cameraMatrix", "K", "k", "mtx"];
const DISTORTION_KEYS: [&str; 8] =
    ["distortion_coefficients", "distortion_coeffs", "dist_coeffs", "distCoeffs", "dist_coeff", "dist", "D", "d"];
const SIZE_KEYS: [&str; 4] = ["resolution", "image_size", "imageSize", "cameraResolution"];

#[derive(Debug, thiserror::Error)]
pub enum CalibrationError {
    #[error(transparent)]
    File(#[from] FileError),
    #[error("{} is not a usable calibration: {problem}.", path.display())]
    Content { path: PathBuf, problem: String },
}

/// Reads a ROS calibration file or printed `CameraInfo`, OpenCV's YAML, XML or JSON, or a Kalibr camera chain.
pub fn load_calibration(path: &Path) -> Result<Intrinsics, CalibrationError> {
    let text = read_text(path, LIMIT_BYTES)?;
    parse(&text).map_err(|problem| CalibrationError::Content { path: path.to_owned(), problem })
}

fn parse(text: &str) -> Result<Intrinsics, String> {
    let root = document::parse(text).map_err(|problem| format!("{problem}. {GIVE_THE_ORIGINAL}"))?;
    if has(&root, "cam0") && has(&root, "cam1") {
        return Err("it describes several cameras. Keep only the one that took the picture, as `cam0`".into());
    }
    let camera = if has(&root, "cam0") { &root["cam0"] } else { &root };
    let distortion = distortion(camera)?;
    let ([width_px, height_px], [fx, fy, cx, cy]) = (size_px(camera)?, pinhole(camera)?);
    if fx < 1.0 || !(0.5..2.0).contains(&(fy / fx)) {
        return Err(format!("its focal lengths are {fx} and {fy} pixels, so the camera was probably never calibrated"));
    }
    let sensor = Intrinsics { width_px, height_px, focal_px: [fx, fy], centre_px: [cx, cy], distortion };
    if !holds_its_centre(&sensor) {
        return Err(format!(
            "its centre ({cx}, {cy}) is not inside its {width_px} x {height_px} picture. {GIVE_THE_ORIGINAL}"
        ));
    }
    binned(cropped(sensor, &camera["roi"])?, camera)
}

fn size_px(camera: &Yaml) -> Result<[u32; 2], String> {
    let side =
        |key: &str, value: Option<f64>| whole(value, 2.0).ok_or_else(|| format!("`{key}` is not a number of pixels"));
    if let Ok((key, pair)) = field(camera, &SIZE_KEYS)
        && !has(camera, "image_width")
        && let Some(&[width, height]) = numbers(pair).as_deref()
    {
        return Ok([side(key, Some(width))?, side(key, Some(height))?]);
    }
    let named = |keys| field(camera, keys).and_then(|(key, value)| side(key, number(value)));
    Ok([named(&["image_width", "width"])?, named(&["image_height", "height"])?])
}

/// fx, fy, cx, cy.
fn pinhole(camera: &Yaml) -> Result<[f64; 4], String> {
    if has(camera, "intrinsics") && field(camera, &MATRIX_KEYS).is_err() {
        let four = list(camera, &["intrinsics"])?.try_into();
        return four.map_err(|_| "`intrinsics` does not have the four numbers of a pinhole camera".into());
    }
    match list(camera, &MATRIX_KEYS)?[..] {
        [_, _, _, below, _, _, left, right, _] if [below, left, right] != [0.0; 3] => {
            Err("`camera_matrix` is transposed, as MATLAB writes it. \
             Give it row by row, as fx 0 cx, 0 fy cy, 0 0 1, with pixels counted from 0"
                .into())
        }
        [_, skew, _, _, _, _, _, _, _] if skew.abs() > NEGLIGIBLE_SKEW_PX => Err(format!(
            "its pixels have a skew of {skew}, which is not supported. Calibrate again with the skew fixed at 0"
        )),
        [fx, _, cx, _, fy, cy, _, _, _] => Ok([fx, fy, cx, cy]),
        _ => Err("`camera_matrix` does not have nine numbers".into()),
    }
}

/// k1, k2, p1, p2, k3.
fn distortion(camera: &Yaml) -> Result<[f64; 5], String> {
    let unsupported = |model: &str| {
        format!(
            "its lens model is {model}, which is not supported. \
             Calibrate again as a pinhole camera with plumb_bob (radtan) distortion, of at most five coefficients"
        )
    };
    // `pinhole` says nothing of the distortion: Kalibr also gives it to a fisheye.
    let models = MODEL_KEYS.iter().filter_map(|&key| camera[key].as_str()).map(|model| model.trim().to_lowercase());
    let models: Vec<_> = models.filter(|model| !model.is_empty() && model != "pinhole").collect();
    if let Some(other) = models.iter().find(|model| !USUAL_MODELS.contains(&model.as_str())) {
        return Err(unsupported(&format!("`{}`", other.escape_debug().take(40).collect::<String>())));
    }
    let is_set = |flag: &Yaml| flag.as_bool().or(number(flag).map(|flag| flag != 0.0));
    let is_fisheye = FISHEYE_FLAGS.iter().filter_map(|&key| is_set(&camera[key])).max();
    if is_fisheye == Some(true) || has(camera, "xi") {
        return Err(unsupported(if has(camera, "xi") { "omnidirectional" } else { "fisheye" }));
    }
    if models.iter().any(|model| model == "none") {
        return Ok([0.0; 5]);
    }
    let terms = list(camera, &DISTORTION_KEYS)?;
    let uses = |from: usize| terms.iter().skip(from).any(|&term| term != 0.0);
    if uses(5) {
        return Err(unsupported(if uses(8) { "thin prism or tilted" } else { "rational_polynomial" }));
    }
    if terms.len() == 3 && uses(2) {
        return Err("it has three distortion coefficients. Give all five, as k1, k2, p1, p2, k3".into());
    }
    if terms.len() == 4 && uses(0) && models.is_empty() && is_fisheye.is_none() {
        return Err("it names no lens model, and has four distortion coefficients, as OpenCV writes for a fisheye. \
                    A fisheye is not supported. If they are k1, k2, p1 and p2, add a fifth that is 0"
            .into());
    }
    Ok(std::array::from_fn(|index| terms.get(index).copied().unwrap_or(0.0)))
}

/// ROS calibrates the whole sensor, and says in `roi` which part of it the pictures show. All zeros is all of it.
fn cropped(sensor: Intrinsics, roi: &Yaml) -> Result<Intrinsics, String> {
    if roi.is_badvalue() || roi.is_null() {
        return Ok(sensor);
    }
    let [Some(x_px), Some(y_px), Some(width_px), Some(height_px)] =
        ["x_offset", "y_offset", "width", "height"].map(|key| whole(number(&roi[key]), 0.0))
    else {
        // OpenCV's scripts keep such a list for the undistorted picture, and it may or may not have been cut to it.
        return Err("its `roi` is not a crop as ROS writes it, with x_offset, y_offset, width and height. \
                    Remove `roi` if the pictures are as the camera gave them"
            .into());
    };
    if [x_px, y_px, width_px, height_px] == [0; 4] {
        return Ok(sensor);
    }
    let centre_px = [sensor.centre_px[0] - f64::from(x_px), sensor.centre_px[1] - f64::from(y_px)];
    let crop = Intrinsics { width_px, height_px, centre_px, ..sensor };
    if x_px + width_px > sensor.width_px || y_px + height_px > sensor.height_px {
        Err(format!(
            "its crop (`roi`) is not inside its {} x {} sensor. {GIVE_THE_ORIGINAL}",
            sensor.width_px, sensor.height_px
        ))
    } else if !holds_its_centre(&crop) {
        Err("its crop (`roi`) leaves out the centre of the lens, which is not supported. Use a wider crop".into())
    } else {
        Ok(crop)
    }
}

/// Binning joins whole squares of pixels, and drops what is left over at the right and the bottom. 0 means 1.
fn binned(crop: Intrinsics, camera: &Yaml) -> Result<Intrinsics, String> {
    let factor = |key: &str, side_px: u32| {
        let factor = if has(camera, key) { whole(number(&camera[key]), 0.0) } else { Some(1) };
        let factor = factor.map(|factor| factor.max(1)).filter(|factor| side_px / factor >= 2);
        factor.ok_or_else(|| format!("`{key}` is not a small whole number"))
    };
    let (x, y) = (factor("binning_x", crop.width_px)?, factor("binning_y", crop.height_px)?);
    let (width_px, height_px) = (crop.width_px / x, crop.height_px / y);
    let used = Intrinsics { width_px: width_px * x, height_px: height_px * y, ..crop };
    Ok(if (x, y) == (1, 1) { crop } else { used.resized(width_px, height_px) })
}

fn holds_its_centre(&Intrinsics { width_px, height_px, centre_px: [cx, cy], .. }: &Intrinsics) -> bool {
    (1.0..f64::from(width_px)).contains(&cx) && (1.0..f64::from(height_px)).contains(&cy)
}

fn has(camera: &Yaml, key: &str) -> bool {
    !camera[key].is_badvalue()
}

/// The first of the keys that the file has, with its value.
fn field<'a>(camera: &'a Yaml, keys: &[&'static str]) -> Result<(&'static str, &'a Yaml), String> {
    let key = keys.iter().find(|key| has(camera, key));
    key.map(|&key| (key, &camera[key])).ok_or_else(|| format!("`{}` is missing. {GIVE_THE_ORIGINAL}", keys[0]))
}

fn list(camera: &Yaml, keys: &[&'static str]) -> Result<Vec<f64>, String> {
    let (key, value) = field(camera, keys)?;
    numbers(value).ok_or_else(|| format!("`{key}` is not a list of finite numbers"))
}

fn whole(pixels: Option<f64>, least: f64) -> Option<u32> {
    pixels
        .filter(|pixels| pixels.fract() == 0.0 && (least..=LONGEST_SIDE_PX).contains(pixels))
        .map(|pixels| pixels as u32)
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
            distortion_coefficients: !!opencv-matrix\n   rows: 5\n   cols: 1\n   dt: d\n   data: [ -1.0e-01, 2.0e-02, 0., 0., 0. ]\n";
        let message =
            "height: 480\nwidth: 640\nd: [-0.1, 0.02, 0, 0, 0]\nk: [500, 0, 320.5, 0, 501, 240, 0, 0, 1]\n---\n";
        let json = "{\n\t\"image_size\":[640,480],\n\t// flags: 0\n\t\"camera_matrix\": {\"type_id\": \"opencv-matrix\", \
            \"data\": [500.0, 0.0, 320.5, 0.0, 501.0, 240.0, 0.0, 0.0, 1.0]},\n\t\"dist\": [[-1e-1, 0.02, 0, 0, 0]]\n}\n";
        let binned = "height: 1000\nwidth: 1400\nD: [-0.1, 0.02, 0, 0, 0]\nK: [1000, 0, 741.5, 0, 1002, 500.5, 0, 0, 1]\n\
            binning_x: 2\nbinning_y: 2\nroi: {x_offset: 100, y_offset: 20, width: 1280, height: 961}\n";
        let wanted = Intrinsics {
            width_px: 640,
            height_px: 480,
            focal_px: [500.0, 501.0],
            centre_px: [320.5, 240.0],
            distortion: [-0.1, 0.02, 0.0, 0.0, 0.0],
        };
        for text in [ROS, opencv, message, json, binned] {
            assert_eq!(parse(text), Ok(wanted));
        }
    }

    #[test]
    fn one_camera_reads_the_same_from_opencv_kalibr_and_a_cropped_sensor() {
        for text in [
            include_str!("../../../tests/cases/camera-opencv.xml"),
            include_str!("../../../tests/cases/camera-kalibr.yaml"),
            include_str!("../../../tests/cases/camera-roi.yaml"),
        ] {
            let Intrinsics { width_px, height_px, focal_px, centre_px: [cx, cy], distortion } = parse(text).unwrap();
            assert_eq!((width_px, height_px, focal_px), (720, 1280, [941.248482; 2]));
            assert!((cx - 363.285921).hypot(cy - 639.727988) < 1e-9, "{cx}, {cy}");
            assert_eq!(distortion, [-0.040356, -0.012854, 0.0, 0.0, 0.0]);
        }
    }

    #[test]
    fn what_is_not_supported_is_refused_by_name() {
        let fisheye = include_str!("../../../tests/cases/camera-fisheye.yaml");
        let kalibr = include_str!("../../../tests/cases/camera-kalibr.yaml");
        let crop = include_str!("../../../tests/cases/camera-roi.yaml");
        let xml = include_str!("../../../tests/cases/camera-opencv.xml");
        for (text, named) in [
            (fisheye.to_owned(), "lens model is `fisheye`"),
            (fisheye.replace("camera_model: fisheye", ""), "as OpenCV writes for a fisheye"),
            (xml.replace("<image_width>", "<fisheye_model>1</fisheye_model><image_width>"), "lens model is fisheye"),
            (kalibr.replace("radtan", "equidistant"), "`equidistant`"),
            (kalibr.replace("pinhole", "omni"), "`omni`"),
            (kalibr.to_owned() + &kalibr.replace("cam0", "cam1"), "several cameras"),
            (crop.replace("x_offset: 200", "x_offset: 300"), "not inside its 1000 x 1480 sensor"),
            (crop.replace("width: 720", "width: 300"), "leaves out the centre"),
            (ROS.replace("[500, 0,", "[500, 3,"), "skew"),
            (ROS.replace("320.5, 0, 501, 240, 0, 0", "0, 0, 501, 0, 320.5, 240"), "transposed"),
            ("<a>".repeat(100_000), "not XML"),
        ] {
            let problem = parse(&text).unwrap_err();
            assert!(problem.contains(named), "{problem}");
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
        assert!(parse("").unwrap_err().starts_with("it has no keys"));
    }
}
