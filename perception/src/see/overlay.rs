//! Draws what was seen over the picture.

use nalgebra::{Point2, Point3};
use opencv::core::{Mat, Point, Scalar, Vector};
use opencv::prelude::*;
use opencv::{imgcodecs, imgproc};
use tower::{Cuboid, Slot};

use super::seen::{SeeError, Seen};
use crate::Camera;
use crate::fit::{Scene, Shot, bit};
use crate::input::Picture;
use crate::raster::{Raster, scaled, turned};

/// Overlays are drawn so that a layer is at least this high, within the limit of their longer side.
const LAYER_PX: f64 = 30.0;
/// Lettering is sized for blocks of the usual proportions.
const LAYERS_TO_A_LENGTH: f64 = 5.0;
const LONGEST_PX: f64 = 2600.0;
/// Blue, green, red.
const BLOCK: [f64; 3] = [60.0, 255.0, 0.0];
const UNKNOWN: [f64; 3] = [0.0, 200.0, 255.0];
const MARKED: [f64; 3] = [255.0, 0.0, 255.0];
const PLACE: [f64; 3] = [255.0, 200.0, 0.0];
const TEXT: [f64; 3] = [255.0; 3];
/// OpenCV draws between pixels when given this many binary places.
const PLACES: i32 = 4;
/// A PNG's magic number and its `IHDR` chunk, which must come first.
const PNG_HEADER_BYTES: usize = 33;
const PNG_CRC: crc::Crc<u32> = crc::Crc::<u32>::new(&crc::CRC_32_ISO_HDLC);

#[derive(Clone, Copy, Default)]
pub struct Advised {
    pub take: Option<Slot>,
    pub place: Option<Slot>,
}

impl Seen {
    /// A PNG of the picture with the blocks' edges in green, or amber for `?`, and each layer's number and slots.
    /// The block to take is drawn in magenta and its place in blue, even where other blocks hide them.
    pub fn overlay(&self, picture: &Picture, advised: Advised) -> Result<Vec<u8>, SeeError> {
        let mut model = self.model.clone();
        let upright = turned(&picture.bgr, self.picture_turns)?;
        let fit = |picture: &Mat| self.camera.intrinsics.resized(picture.cols() as u32, picture.rows() as u32);
        let distance_m = (model.middle_m().coords - self.camera.table_from_camera.translation.vector).norm();
        let layer_px = fit(&upright).focal_px[0] * model.size.length_m / LAYERS_TO_A_LENGTH / distance_m;
        let scale = (LAYER_PX / layer_px).max(1.0).min(LONGEST_PX / f64::from(upright.cols().max(upright.rows())));
        let mut canvas = scaled(&upright, scale)?;
        model.camera.intrinsics = fit(&canvas);
        let pen = Pen { camera: model.camera, layer_px: layer_px * scale };

        let shots = [Shot::new(Raster::from_bgr(&canvas)?, Vec::new())];
        let unknown: u128 = self.unknown_slots().map(bit).sum();
        for piece in Scene::new(&model, &shots, 0).pieces(model.filled() | unknown, model.filled(), 0) {
            let half = piece.direction * piece.length_px / 2.0;
            let colour = if unknown & bit(piece.slot) == 0 { BLOCK } else { UNKNOWN };
            pen.line(&mut canvas, [piece.pixel - half, piece.pixel + half], colour, 1)?;
        }
        model.add_above(1);
        let marked = [(advised.take, MARKED, "take"), (advised.place, PLACE, "put")];
        for (index, layer) in model.layers.iter().enumerate() {
            let here = marked
                .iter()
                .find_map(|&(slot, colour, verb)| Some((slot.filter(|slot| slot.layer == index)?, colour, verb)));
            let row = self.layers.get(index).map_or(String::new(), |row| format!("{} {row} ", index + 1));
            if let Some((slot, colour, _)) = here {
                pen.cuboid(
                    &mut canvas,
                    &Cuboid { pose: model.block_pose(slot), half_extents_m: model.size.half_extents_m() },
                    colour,
                )?;
            }
            let (colour, verb) = here.map_or((TEXT, ""), |(_, colour, verb)| (colour, verb));
            pen.label(&mut canvas, &layer.centre_m.into(), &(row + verb), colour)?;
        }
        let mut png = Vector::new();
        imgcodecs::imencode_def(".png", &turned(&canvas, 4 - self.picture_turns)?, &mut png)?;
        Ok(signed(png.as_slice()))
    }
}

/// Whether a file is an overlay, just as [`Seen::overlay`] made it. One that has been edited since is its editor's.
pub fn is_overlay(file: &[u8]) -> bool {
    let Some((header, rest)) = file.split_at_checked(PNG_HEADER_BYTES) else { return false };
    rest.get(signature(&[]).len()..).is_some_and(|picture| signed(&[header, picture].concat()) == file)
}

fn signed(png: &[u8]) -> Vec<u8> {
    let (header, picture) = png.split_at(PNG_HEADER_BYTES.min(png.len()));
    [header, &signature(png), picture].concat()
}

/// A PNG text chunk that names this program and the picture's checksum.
fn signature(png: &[u8]) -> Vec<u8> {
    let text = format!("Software\0jenga overlay {:08x}", PNG_CRC.checksum(png));
    let chunk = [b"tEXt", text.as_bytes()].concat();
    [&(text.len() as u32).to_be_bytes()[..], &chunk, &PNG_CRC.checksum(&chunk).to_be_bytes()].concat()
}

struct Pen {
    camera: Camera,
    layer_px: f64,
}

impl Pen {
    fn thickness(&self) -> i32 {
        (self.layer_px / 40.0).round().max(1.0) as i32
    }

    fn line(&self, canvas: &mut Mat, ends: [Point2<f64>; 2], colour: [f64; 3], weight: i32) -> opencv::Result<()> {
        let [from, to] = ends.map(|end| end * f64::from(1 << PLACES)).map(|end| Point::new(end.x as i32, end.y as i32));
        imgproc::line(canvas, from, to, scalar(colour), weight * self.thickness(), imgproc::LINE_AA, PLACES)
    }

    fn cuboid(&self, canvas: &mut Mat, cuboid: &Cuboid, colour: [f64; 3]) -> opencv::Result<()> {
        let corners = cuboid.corners().map(|corner| self.camera.project(&corner));
        for (from, axis) in
            (0..8).flat_map(|from| [1, 2, 4].map(|axis| (from, axis))).filter(|(from, axis)| from & axis == 0)
        {
            if let (Some(start), Some(end)) = (corners[from], corners[from | axis]) {
                self.line(canvas, [start, end], colour, 3)?;
            }
        }
        Ok(())
    }

    /// Writes beside the tower, on the side with more room.
    fn label(&self, canvas: &mut Mat, beside_m: &Point3<f64>, text: &str, colour: [f64; 3]) -> opencv::Result<()> {
        let Some(pixel) = self.camera.project(beside_m) else { return Ok(()) };
        let layers_right = if pixel.x < 0.7 * f64::from(canvas.cols()) { 4.2 } else { -7.2 };
        let at = Point::new((pixel.x + layers_right * self.layer_px) as i32, (pixel.y + 0.2 * self.layer_px) as i32);
        for (colour, weight) in [([0.0; 3], 4), (colour, 1)] {
            let (font, size) = (imgproc::FONT_HERSHEY_SIMPLEX, self.layer_px / 55.0);
            imgproc::put_text(
                canvas,
                text,
                at,
                font,
                size,
                scalar(colour),
                weight * self.thickness(),
                imgproc::LINE_AA,
                false,
            )?;
        }
        Ok(())
    }
}

fn scalar([blue, green, red]: [f64; 3]) -> Scalar {
    Scalar::new(blue, green, red, 0.0)
}
