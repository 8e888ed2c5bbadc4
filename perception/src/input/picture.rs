//! A JPEG or PNG file as 8-bit colour, with what its EXIF data says about the camera.

use std::io::Cursor;
use std::path::{Path, PathBuf};

use exif::{Exif, In, Tag};
use opencv::core::{self, CV_8U, Mat};
use opencv::imgcodecs;
use opencv::prelude::*;
use tower::files::{FileError, read_bytes};

const LIMIT_BYTES: u64 = 400_000_000;
const LIMIT_PIXELS: u64 = 100_000_000;
/// Too few pixels to show a tower's layers.
const SHORTEST_SIDE_PX: usize = 32;
/// A JPEG is decoded at a half, a quarter or an eighth of its size while that leaves it this long.
const AMPLE_PX: usize = 1900;
/// The diagonal of the film to which EXIF's "35 mm" focal length refers.
const FILM_DIAGONAL_MM: f64 = 43.267;
const JPEG_START: &[u8] = b"\xFF\xD8\xFF";
const PNG_START: &[u8] = b"\x89PNG\r\n\x1A\n";

#[derive(Debug, thiserror::Error)]
pub enum PictureError {
    #[error(transparent)]
    File(#[from] FileError),
    #[error("{} is not a JPEG or PNG picture. Check that it is the right file, or convert it.", .0.display())]
    Format(PathBuf),
    #[error("{} is damaged or incomplete. Copy or take the picture again.", .0.display())]
    Damaged(PathBuf),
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
    /// Reads a JPEG or PNG: grey, colour or with transparency, of 8 or 16 bits.
    pub fn load(path: &Path) -> Result<Self, PictureError> {
        Self::decode(&read_bytes(path, LIMIT_BYTES)?, path)
    }

    /// The same from memory; `name` is for messages.
    pub fn decode(bytes: &[u8], name: &Path) -> Result<Self, PictureError> {
        let damaged = || PictureError::Damaged(name.to_owned());
        let is_jpeg = bytes.starts_with(JPEG_START);
        if !is_jpeg && !bytes.starts_with(PNG_START) {
            return Err(PictureError::Format(name.to_owned()));
        }
        let imagesize::ImageSize { width, height } = imagesize::blob_size(bytes).map_err(|_| damaged())?;
        if width as u64 * height as u64 > LIMIT_PIXELS {
            return Err(PictureError::TooLarge { path: name.to_owned(), width, height });
        }
        if width.min(height) < SHORTEST_SIDE_PX {
            return Err(PictureError::TooSmall { path: name.to_owned(), width, height });
        }
        if !if is_jpeg { jpeg_is_whole(bytes) } else { bytes.windows(4).rev().any(|name| name == b"IEND") } {
            return Err(damaged());
        }
        let exif = exif::Reader::new().read_from_container(&mut Cursor::new(bytes)).ok();
        let (mirrored, turns) = match exif.as_ref().and_then(|exif| whole_number(exif, Tag::Orientation)) {
            Some(2) => (true, 0),
            Some(3) => (false, 2),
            Some(4) => (true, 2),
            Some(5) => (true, 3),
            Some(6) => (false, 1),
            Some(7) => (true, 1),
            Some(8) => (false, 3),
            _ => (false, 0),
        };
        let flags =
            if is_jpeg { jpeg_flags(width, height) } else { imgcodecs::IMREAD_COLOR | imgcodecs::IMREAD_ANYDEPTH };
        let bgr = pixels(bytes, flags, mirrored, turns).ok().filter(|bgr| !bgr.empty()).ok_or_else(damaged)?;
        let film_mm = exif.and_then(|exif| whole_number(&exif, Tag::FocalLengthIn35mmFilm));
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

fn whole_number(exif: &Exif, tag: Tag) -> Option<u32> {
    exif.get_field(tag, In::PRIMARY)?.value.get_uint(0)
}

fn jpeg_flags(width: usize, height: usize) -> i32 {
    match width.max(height) / AMPLE_PX {
        _ if width.min(height) < 8 * SHORTEST_SIDE_PX => imgcodecs::IMREAD_COLOR,
        0..2 => imgcodecs::IMREAD_COLOR,
        2..4 => imgcodecs::IMREAD_REDUCED_COLOR_2,
        4..8 => imgcodecs::IMREAD_REDUCED_COLOR_4,
        _ => imgcodecs::IMREAD_REDUCED_COLOR_8,
    }
}

fn pixels(bytes: &[u8], flags: i32, mirrored: bool, turns: usize) -> opencv::Result<Mat> {
    let mut bgr = imgcodecs::imdecode(&bytes, flags | imgcodecs::IMREAD_IGNORE_ORIENTATION)?;
    if bgr.depth() != CV_8U {
        // Cameras of 10 to 14 bits often leave the upper bits empty.
        let highest = core::norm(&bgr, core::NORM_INF, &core::no_array())? as u32;
        let deep = std::mem::take(&mut bgr);
        deep.convert_to(&mut bgr, CV_8U, 256.0 / f64::from((highest + 1).next_power_of_two().max(256)), 0.0)?;
    }
    if mirrored {
        core::flip(&std::mem::take(&mut bgr), &mut bgr, 1)?;
    }
    if turns == 0 { Ok(bgr) } else { crate::raster::turned(&bgr, turns) }
}

/// Whether the end marker follows the picture's data. The decoder would fill a cut file with grey and say nothing.
fn jpeg_is_whole(bytes: &[u8]) -> bool {
    const START_OF_SCAN: u8 = 0xDA;
    // Headers are stepped over, since a thumbnail in one has an end marker of its own.
    let mut rest = &bytes[2..];
    loop {
        rest = match *rest {
            [0xFF, START_OF_SCAN, ..] => return rest.windows(2).any(|pair| pair == b"\xFF\xD9"),
            [0xFF, marker, high, low, ..] if marker != 0xFF => {
                rest.get(2 + usize::from(u16::from_be_bytes([high, low]))..).unwrap_or_default()
            }
            [_, ..] => &rest[1..],
            [] => return false,
        };
    }
}

#[cfg(test)]
mod tests {
    use opencv::core::{CV_8UC1, CV_8UC3, CV_8UC4, CV_16UC1, CV_16UC3, Rect, Scalar, Vec3b, Vector};

    use super::*;

    /// A black picture of 64 x 48 whose top left corner is at `level`.
    fn encoded(extension: &str, kind: i32, level: f64) -> Vec<u8> {
        let mut picture = Mat::new_rows_cols_with_default(48, 64, kind, Scalar::all(0.0)).unwrap();
        opencv::imgproc::rectangle(&mut picture, Rect::new(0, 0, 16, 16), Scalar::all(level), -1, 8, 0).unwrap();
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
        let mut png = encoded(".png", CV_8UC3, 255.0);
        for whole in [&encoded(".jpg", CV_8UC3, 255.0), &png] {
            assert!((8..whole.len() - 4).all(|cut| matches!(decode(&whole[..cut]), Err(PictureError::Damaged(_)))));
        }
        png[16..24].copy_from_slice(&[10_001_u32.to_be_bytes(), 10_000_u32.to_be_bytes()].concat());
        assert!(matches!(decode(&png), Err(PictureError::TooLarge { .. })));
        assert!(matches!(decode(b""), Err(PictureError::Format(_))));
    }
}
