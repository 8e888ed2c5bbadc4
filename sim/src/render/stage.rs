//! The bodies in front of the camera, and which of them have changed.

use std::sync::Arc;

use tower::Pose;

use super::body::Body;
use super::light::{Bulk, Lamp};
use super::paint::Textures;
use super::solid::Solid;

pub struct Stage {
    pub table_from_camera: Pose,
    pub lamp: Lamp,
    pub textures: Arc<Textures>,
    /// Of the picture that they are drawn in.
    shrink: u32,
    pub bodies: Vec<Body>,
    /// The bodies' own, side by side.
    pub bulks: Vec<Bulk>,
    /// Indices of the bodies, nearest first, so that most hidden faces are dropped early.
    pub order: Vec<usize>,
    /// Grows with every change.
    pub version: u64,
}

impl Stage {
    pub fn new(table_from_camera: Pose, lamp: Lamp, textures: Arc<Textures>, shrink: u32) -> Self {
        Self {
            table_from_camera,
            lamp,
            textures,
            shrink,
            bodies: Vec::new(),
            bulks: Vec::new(),
            order: Vec::new(),
            version: 1,
        }
    }

    /// Gives a new version to each body that has moved, and to each on which the light may have changed.
    pub fn show<'a>(&mut self, solids: impl Iterator<Item = &'a Solid>) {
        let unchanged = self.version;
        let mut moved = Vec::new();
        let mut count = 0;
        for solid in solids {
            let solid = &solid.as_seen(self.shrink);
            let before = self.bodies.get(count);
            if !before.is_some_and(|before| before.solid.looks_like(solid, self.shrink)) {
                self.version += 1;
                let body = Body::new(*solid, before, &self.table_from_camera, &self.lamp, self.version);
                let motion_m = before.map_or(f64::INFINITY, |before| before.solid.motion_m(solid)) as f32;
                let bulks = before.map(|before| before.bulk).into_iter().chain([body.bulk]);
                moved.extend(bulks.map(|bulk| (bulk, motion_m)));
                match self.bodies.get_mut(count) {
                    Some(place) => *place = body,
                    None => self.bodies.push(body),
                }
            }
            count += 1;
        }
        moved.extend(self.bodies.drain(count..).map(|gone| (gone.bulk, f32::INFINITY)));
        if moved.is_empty() {
            return;
        }
        self.version += 1;
        moved.retain(|(bulk, _)| bulk.casts);
        moved.sort_by(|a, b| b.1.total_cmp(&a.1));
        for body in self.bodies.iter_mut().filter(|body| body.version <= unchanged) {
            let fastest = moved.iter().find(|(bulk, _)| bulk.may_darken(&body.bulk, &self.lamp));
            body.shadow_lag_m += fastest.map_or(0.0, |&(_, motion_m)| motion_m);
            if body.shadow_lag_m > body.bulk.unseen_shadow_m() {
                self.version += 1;
                body.relight(self.version);
            }
        }
        self.bulks.clear();
        self.bulks.extend(self.bodies.iter().map(|body| body.bulk));
        self.order = (0..count).collect();
        self.order.sort_by_cached_key(|&index| self.bodies[index].eye.norm().to_bits());
    }
}
