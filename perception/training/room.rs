//! What lies around the tower: a table or platter, and a wall of clutter that is often the colour of the wood.

use std::f32::consts::PI;

use nalgebra::Vector2;

use crate::dice::{Dice, Vec3, hash, noise};
use crate::library::{Cutting, Library};

/// A flat thing in the picture, whose longer side runs from 0 to 1.
pub struct Patch<'a> {
    middle: Vector2<f32>,
    way: Vector2<f32>,
    half: Vector2<f32>,
    pub surface: Surface<'a>,
}

#[derive(Clone, Copy)]
pub struct Surface<'a> {
    pub colour: Vec3,
    depth: f32,
    /// The number of spots to a unit, each way.
    spots: [f32; 2],
    sharpness: f32,
    /// Tiles, bricks, blinds and printed markers, in place of soft spots.
    is_tiled: bool,
    photo: Option<Cutting<'a>>,
}

pub struct Room<'a> {
    pub table: Surface<'a>,
    pub table_radius_m: f32,
    /// The share of the tower that the table mirrors.
    pub polish: f32,
    /// How far behind the tower its shadow falls.
    pub wall_m: f32,
    wall: Surface<'a>,
    clutter: Vec<Patch<'a>>,
    /// Cables before the tower.
    pub strays: Vec<Patch<'a>>,
    /// How much brighter it is than the light on the tower would make it.
    pub gain: f32,
}

impl<'a> Surface<'a> {
    fn new(dice: &mut Dice, library: &'a Library, timber: &Vec3) -> Self {
        let is_wood = dice.chance(0.25);
        let like_wood = timber.component_mul(&dice.tint(0.12)) * dice.between(0.4, 1.2);
        Self {
            colour: if is_wood { like_wood } else { dice.colour() },
            depth: dice.sometimes(0.55, 0.1, 0.9).powi(2),
            spots: [dice.scale(3.0, 150.0), dice.scale(3.0, 150.0)],
            sharpness: dice.scale(0.7, 5.0),
            is_tiled: dice.chance(0.2),
            photo: dice.chance(0.45).then(|| library.cutting(dice, 1.2)),
        }
    }

    pub fn at(&self, place: &Vector2<f32>) -> Vec3 {
        if let Some(photo) = self.photo {
            return photo.at(place);
        }
        let (x, y) = (place.x * self.spots[0], place.y * self.spots[1]);
        let spot = self.sharpness
            * if self.is_tiled { hash((x / 3.0).floor() as i32, (y / 3.0).floor() as i32) } else { noise(x, y) };
        self.colour * (1.0 + self.depth * spot.clamp(-1.0, 1.0))
    }
}

impl<'a> Patch<'a> {
    pub fn new(dice: &mut Dice, library: &'a Library, timber: &Vec3, most_half_width: f32) -> Self {
        let turn_rad =
            if dice.chance(0.6) { dice.below(2) as f32 * PI / 2.0 + dice.normal(0.1) } else { dice.within(PI) };
        Self {
            middle: Vector2::new(dice.between(0.0, 0.7), dice.between(0.0, 1.0)),
            way: Vector2::new(turn_rad.cos(), turn_rad.sin()),
            half: Vector2::new(dice.scale(0.03, 0.6), most_half_width * dice.scale(0.04, 1.0)),
            surface: Surface::new(dice, library, timber),
        }
    }

    pub fn at(&self, place: &Vector2<f32>) -> Option<Vec3> {
        let apart = place - self.middle;
        let within = Vector2::new(apart.dot(&self.way), apart.perp(&self.way));
        (within.x.abs() < self.half.x && within.y.abs() < self.half.y).then(|| self.surface.at(&within))
    }
}

impl<'a> Room<'a> {
    pub fn new(dice: &mut Dice, library: &'a Library, timber: &Vec3) -> Self {
        let (things, strays) = (dice.scale(0.3, 30.0) as usize, dice.sometimes(0.08, 1.0, 3.0) as usize);
        let room = Self {
            gain: dice.scale(0.3, 2.0),
            table: Surface::new(dice, library, timber),
            table_radius_m: if dice.chance(0.35) { dice.between(0.055, 0.12) } else { dice.scale(0.1, 1.0) },
            polish: dice.sometimes(0.2, 0.05, 0.35),
            wall_m: dice.scale(0.1, 2.0),
            wall: Surface::new(dice, library, timber),
            clutter: (0..things).map(|_| Patch::new(dice, library, timber, 0.2)).collect(),
            strays: (0..strays).map(|_| Patch::new(dice, library, timber, 0.025)).collect(),
        };
        if !dice.chance(0.22) {
            return room;
        }
        // A studio's sweep of paper, often burnt to white.
        let (colour, gain) =
            if dice.chance(0.6) { (dice.tint(0.03) * 0.85, dice.scale(1.0, 8.0)) } else { (dice.colour(), 1.0) };
        let paper = Surface { colour, depth: 0.0, photo: None, ..room.wall };
        Self { table: paper, wall: paper, clutter: Vec::new(), table_radius_m: 1.0, gain, ..room }
    }

    pub fn behind(&self, place: &Vector2<f32>) -> Vec3 {
        self.clutter.iter().find_map(|patch| patch.at(place)).unwrap_or_else(|| self.wall.at(place))
    }
}
