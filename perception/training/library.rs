//! Photos and lettering from which surfaces are cut.

use std::error::Error;

use nalgebra::{Rotation2, Vector2};
use opencv::core::{CV_8UC3, Mat, Point, Scalar, Size};
use opencv::prelude::*;
use opencv::{imgcodecs, imgproc};
use perception::reader::Raster;

use crate::dice::{Dice, Vec3};

const PHOTO_PX: i32 = 900;
const WORD_PX: [i32; 2] = [192, 40];
const NUMBER_PX: [i32; 2] = [56, 40];
const LETTERINGS: usize = 300;

pub struct Image {
    raster: Raster,
    size_px: Vector2<f32>,
}

pub struct Library {
    photos: Vec<Image>,
    /// White on black.
    pub words: Vec<Image>,
    pub numbers: Vec<Image>,
}

/// A part of a photo, which is mirrored at its borders so as to fill the plane.
#[derive(Clone, Copy)]
pub struct Cutting<'a> {
    image: &'a Image,
    origin: Vector2<f32>,
    turn: Rotation2<f32>,
    zoom: f32,
}

impl Image {
    fn new(bgr: &Mat) -> opencv::Result<Self> {
        Ok(Self { raster: Raster::from_bgr(bgr)?, size_px: Vector2::new(bgr.cols(), bgr.rows()).cast() })
    }

    /// Linear colour at a place from 0 to 1, right and down.
    pub fn at(&self, place: &Vector2<f32>) -> Vec3 {
        let pixel = place.component_mul(&self.size_px);
        self.raster.sample(pixel.x, pixel.y).zyx().map(|level| (level / 255.0).powi(2))
    }
}

impl Cutting<'_> {
    pub fn at(&self, place: &Vector2<f32>) -> Vec3 {
        self.image.at(&(self.origin + self.turn * place * self.zoom).map(|at| 1.0 - (at.rem_euclid(2.0) - 1.0).abs()))
    }
}

impl Library {
    pub fn new(paths: &[String]) -> Result<Self, Box<dyn Error>> {
        let photo = |path: &String| {
            let (whole, mut small) = (imgcodecs::imread_def(path)?, Mat::default());
            imgproc::resize(&whole, &mut small, Size::new(PHOTO_PX, PHOTO_PX), 0.0, 0.0, imgproc::INTER_AREA)?;
            Image::new(&small)
        };
        let photos = paths.iter().map(|path| photo(path).map_err(|_| format!("{path} is not a picture")));
        let dice = &mut Dice::new(0);
        let mut lettered = |size_px, marks: &[u8], [fewest, more]: [usize; 2]| -> opencv::Result<Vec<Image>> {
            let one = |_| {
                let text: String =
                    (0..fewest + dice.below(more)).map(|_| char::from(marks[dice.below(marks.len())])).collect();
                lettering(dice, &text, size_px)
            };
            (0..LETTERINGS).map(one).collect()
        };
        Ok(Self {
            photos: photos.collect::<Result<_, _>>()?,
            words: lettered(WORD_PX, b"abcdefghijklmnoprstuvwyaeiou ABCDEFGHJKLMNOPRSTUW", [3, 9])?,
            numbers: lettered(NUMBER_PX, b"0123456789123456+OX", [1, 2])?,
        })
    }

    /// One unit of the plane takes in this share of the photo, or up to five times less.
    pub fn cutting(&self, dice: &mut Dice, zoom: f32) -> Cutting<'_> {
        Cutting {
            image: &self.photos[dice.below(self.photos.len())],
            origin: dice.vector(1.0).xy(),
            turn: Rotation2::new(dice.sometimes(0.5, -3.2, 3.2)),
            zoom: zoom * dice.scale(0.2, 1.0),
        }
    }
}

fn lettering(dice: &mut Dice, text: &str, [width_px, height_px]: [i32; 2]) -> opencv::Result<Image> {
    let (font, weight) = ([0, 2, 3, 4, 7][dice.below(5)], 2 + dice.below(5) as i32);
    let unit = imgproc::get_text_size(text, font, 1.0, weight, &mut 0)?;
    let scale = (0.9 * f64::from(width_px) / f64::from(unit.width.max(1)))
        .min(0.75 * f64::from(height_px) / f64::from(unit.height));
    let [wide_px, high_px] = [unit.width, unit.height].map(|side| (f64::from(side) * scale) as i32);
    let mut canvas = Mat::new_rows_cols_with_default(height_px, width_px, CV_8UC3, Scalar::all(0.0))?;
    let foot = Point::new((width_px - wide_px) / 2, (height_px + high_px) / 2);
    imgproc::put_text(&mut canvas, text, foot, font, scale, Scalar::all(255.0), weight, imgproc::LINE_AA, false)?;
    Image::new(&canvas)
}
