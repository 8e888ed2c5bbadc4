//! A picture file as 8-bit colour, with what its EXIF data says about the camera. libvips reads every format.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use opencv::core::{Mat, Vec3b};
use opencv::imgproc;
use rs_vips::enums::{BandFormat, Interpretation};
use rs_vips::voption::{Setter, VOption};
use rs_vips::{Vips, VipsImage};
use tower::files::{FileError, read_bytes};

const LIMIT_BYTES: u64 = 400_000_000;
const LIMIT_PIXELS: u64 = 100_000_000;
/// Too few pixels to show a tower's layers.
const SHORTEST_SIDE_PX: usize = 32;
/// A picture is shrunk to a half, a quarter or an eighth of its size while that leaves it this long.
const AMPLE_PX: usize = 1900;
/// The diagonal of the film to which EXIF's "35 mm" focal length refers.
const FILM_DIAGONAL_MM: f64 = 43.267;
/// What shows through a transparent background: a grey against which both pale and dark blocks have edges.
const BACKDROP: f64 = 110.0;

static VIPS: LazyLock<bool> = LazyLock::new(|| {
    let started = Vips::init("jenga").is_ok();
    // No picture is read twice, and the other cores have work of their own.
    Vips::cache_set_max(0);
    Vips::concurrency_set(1);
    started
});

#[derive(Debug, thiserror::Error)]
pub enum PictureError {
    #[error(transparent)]
    File(#[from] FileError),
    #[error("{} is not a picture that can be read, such as a JPEG, PNG, WebP, HEIC or AVIF. Check that it is the right file, or convert it.", .0.display())]
    Format(PathBuf),
    #[error("{} is damaged or incomplete, or its codec is not installed. Copy it again, or save it as a JPEG.", .0.display())]
    Damaged(PathBuf),
    #[error("libvips, which reads pictures, could not be started. Install it again.")]
    Library,
    #[error("{} is {width} x {height} pixels, over the limit of 100 megapixels. Scale it down.", path.display())]
    TooLarge { path: PathBuf, width: usize, height: usize },
    #[error("{} is only {width} x {height} pixels, too few to show a tower. Give the full-size picture.", path.display())]
    TooSmall { path: PathBuf, width: usize, height: usize },
}

/// A picture, turned as its EXIF data asks.
pub struct Picture {
    /// Smaller than `size_px` where the file has far more pixels than are of use.
    pub(crate) bgr: Mat,
    pub(crate) size_px: [u32; 2],
    /// As a share of the diagonal.
    pub(crate) focal: Option<f64>,
    /// The clockwise quarter turns that were applied to the stored pixels.
    pub(crate) turns: usize,
}

impl Picture {
    /// Reads a picture by its content, whatever its name: grey, colour or with transparency, of 8 or 16 bits.
    pub fn load(path: &Path) -> Result<Self, PictureError> {
        Self::decode(&read_bytes(path, LIMIT_BYTES)?, path)
    }

    /// The same from memory; `name` is for messages.
    pub fn decode(bytes: &[u8], name: &Path) -> Result<Self, PictureError> {
        if !*VIPS {
            return Err(PictureError::Library);
        }
        let damaged = || PictureError::Damaged(name.to_owned());
        // Without `fail_on`, the rest of a cut file would be filled with grey.
        let stored = VipsImage::new_from_buffer(bytes, "access=sequential,fail_on=truncated").map_err(|_| {
            if imagesize::image_type(bytes).is_ok() { damaged() } else { PictureError::Format(name.to_owned()) }
        })?;
        let [width, height] = [stored.get_width(), stored.get_height()].map(|side| side as usize);
        if width as u64 * height as u64 > LIMIT_PIXELS {
            return Err(PictureError::TooLarge { path: name.to_owned(), width, height });
        }
        if width.min(height) < SHORTEST_SIDE_PX {
            return Err(PictureError::TooSmall { path: name.to_owned(), width, height });
        }
        let has_room =
            |factor: &usize| width.max(height) / factor >= AMPLE_PX && width.min(height) >= 8 * SHORTEST_SIDE_PX;
        let upright = upright_rgb(&stored, [8, 4, 2].into_iter().find(has_room)).map_err(|_| damaged())?;
        let bgr = bgr(&upright).map_err(|_| damaged())?;
        let turns = match stored.get_orientation() {
            3 | 4 => 2,
            5 | 8 => 3,
            6 | 7 => 1,
            _ => 0,
        };
        // libvips gives a tag as its value and then a description.
        let film = stored.get_string("exif-ifd2-FocalLengthIn35mmFilm").unwrap_or_default();
        let film_mm = film.split_whitespace().next().and_then(|mm| mm.parse::<u32>().ok());
        Ok(Self {
            bgr,
            size_px: if turns % 2 == 0 { [width, height] } else { [height, width] }.map(|side| side as u32),
            focal: film_mm.filter(|mm| (10..=400).contains(mm)).map(|mm| f64::from(mm) / FILM_DIAGONAL_MM),
            turns,
        })
    }

    /// Width and height, as a viewer shows it.
    pub fn size_px(&self) -> [u32; 2] {
        self.size_px
    }
}

/// Three bands of 8 bits, in memory.
fn upright_rgb(stored: &VipsImage, shrink: Option<usize>) -> rs_vips::Result<VipsImage> {
    let shrunk = shrink.map_or(Ok(stored.clone()), |factor| stored.shrink(factor as f64, factor as f64))?;
    let mut image = shrunk.copy_memory()?;
    if matches!(image.get_format()?, BandFormat::Ushort) {
        // Cameras of 10 to 14 bits often leave the upper bits empty.
        let levels = (image.max()? as u32 + 1).next_power_of_two().max(256);
        image = image.linear(&[65536.0 / f64::from(levels)], &[0.0])?.cast(BandFormat::Ushort)?;
    }
    image = image.colourspace(Interpretation::Srgb)?;
    if image.hasalpha() {
        image = image.flatten_with_opts(VOption::new().set("background", &[BACKDROP][..]))?;
    }
    image.cast(BandFormat::Uchar)?.autorot()?.copy_memory()
}

fn bgr(rgb: &VipsImage) -> opencv::Result<Mat> {
    let (bytes, mut bgr) = (rgb.write_to_memory(), Mat::default());
    let pixels = Mat::new_rows_cols_with_bytes::<Vec3b>(rgb.get_height(), rgb.get_width(), &bytes)?;
    imgproc::cvt_color_def(&pixels, &mut bgr, imgproc::COLOR_RGB2BGR)?;
    Ok(bgr)
}

#[cfg(test)]
mod tests {
    use opencv::core::{CV_8UC1, CV_8UC3, CV_8UC4, CV_16UC1, CV_16UC3, Rect, Scalar, Vector};
    use opencv::imgcodecs;
    use opencv::prelude::*;

    use super::*;

    /// A black picture of 64 x 48 whose top left corner is at `level`.
    fn encoded(extension: &str, kind: i32, level: f64) -> Vec<u8> {
        let mut picture = Mat::new_rows_cols_with_default(48, 64, kind, Scalar::all(0.0)).unwrap();
        imgproc::rectangle(&mut picture, Rect::new(0, 0, 16, 16), Scalar::new(level, level, level, 255.0), -1, 8, 0)
            .unwrap();
        let mut bytes = Vector::new();
        imgcodecs::imencode_def(extension, &picture, &mut bytes).unwrap();
        bytes.to_vec()
    }

    fn decode(bytes: &[u8]) -> Result<Picture, PictureError> {
        Picture::decode(bytes, Path::new("picture"))
    }

    #[test]
    fn every_depth_and_number_of_channels_reads_the_same() {
        for (kind, level) in
            [(CV_8UC1, 200.0), (CV_8UC3, 200.0), (CV_8UC4, 200.0), (CV_16UC3, 51200.0), (CV_16UC1, 3200.0)]
        {
            let picture = decode(&encoded(".png", kind, level)).unwrap();
            assert_eq!(picture.bgr.at_2d::<Vec3b>(4, 4).unwrap().0, [200; 3]);
        }
        let cut_out = decode(&encoded(".png", CV_8UC4, 200.0)).unwrap();
        assert_eq!(cut_out.bgr.at_2d::<Vec3b>(40, 40).unwrap().0, [BACKDROP as u8; 3]);
    }

    /// Each was taken at 26 mm with the camera on its side: upright it is 48 x 64, and red at the top right.
    const FROM_PHONES: [(&str, &[u8]); 5] = [
        ("jpg", include_bytes!("../../../tests/cases/sideways.jpg")),
        ("png", include_bytes!("../../../tests/cases/sideways.png")),
        ("webp", include_bytes!("../../../tests/cases/sideways.webp")),
        ("heic", include_bytes!("../../../tests/cases/sideways.heic")),
        ("avif", include_bytes!("../../../tests/cases/sideways.avif")),
    ];

    #[test]
    fn every_format_gives_the_same_upright_picture_and_focal_length() {
        for (format, bytes) in FROM_PHONES {
            let picture = decode(bytes).unwrap();
            assert_eq!((picture.size_px(), picture.focal), ([48, 64], Some(26.0 / FILM_DIAGONAL_MM)), "{format}");
            let [blue, green, red] = picture.bgr.at_2d::<Vec3b>(4, 43).unwrap().0;
            assert!(red > 180 && green < 60 && blue < 60, "{format}: {red}, {green}, {blue}");
            assert!(decode(&bytes[..bytes.len() - 20]).is_err(), "{format}");
        }
    }

    #[test]
    fn exif_turns_and_mirrors_the_picture() {
        let plain = encoded(".jpg", CV_8UC3, 255.0);
        // Whether the first stored pixel is shown at the right and at the bottom, for orientations 1 to 8.
        let corners = [[0, 0], [1, 0], [1, 1], [0, 1], [0, 0], [1, 0], [1, 1], [0, 1]];
        for (orientation, [right, bottom]) in (1..).zip(corners) {
            let header = b"\xFF\xE1\0\x22Exif\0\0MM\0\x2A\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0";
            let picture =
                decode(&[&plain[..2], header, &[orientation, 0, 0, 0, 0, 0, 0], &plain[2..]].concat()).unwrap();
            assert_eq!(picture.size_px(), if orientation < 5 { [64, 48] } else { [48, 64] });
            let corner =
                picture.bgr.at_2d::<Vec3b>(bottom * (picture.bgr.rows() - 1), right * (picture.bgr.cols() - 1));
            assert!(corner.unwrap()[0] > 200, "orientation {orientation}");
        }
    }

    #[test]
    fn cut_huge_and_foreign_files_are_refused() {
        for whole in [encoded(".jpg", CV_8UC3, 255.0), encoded(".png", CV_8UC3, 255.0)] {
            // The last bytes only close the file.
            for cut in (16..whole.len() - 24).step_by(5) {
                assert!(matches!(decode(&whole[..cut]), Err(PictureError::Damaged(_))), "{cut} of {}", whole.len());
            }
        }
        let mut jpeg = encoded(".jpg", CV_8UC3, 255.0);
        let size_at = jpeg.windows(2).position(|marker| marker == b"\xFF\xC0").unwrap() + 5;
        jpeg[size_at..][..4].copy_from_slice(&[10_001_u16.to_be_bytes(), 10_000_u16.to_be_bytes()].concat());
        assert!(matches!(decode(&jpeg), Err(PictureError::TooLarge { .. })));
        assert!(matches!(decode(b"###\n#.#\n"), Err(PictureError::Format(_))));
        assert!(matches!(decode(b""), Err(PictureError::Format(_))));
    }
}
