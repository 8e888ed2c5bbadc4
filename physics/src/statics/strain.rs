//! What sliding a block out would ask of the rest of the tower.

use nalgebra::{Point2, Vector2};

use super::{Loads, Stack};
use crate::Block;

/// Each ratio is what the pull demands over what the tower has to give: at 1, something else moves first.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Strain {
    /// What it takes to slide the block.
    pub force_n: f64,
    /// Of the weight above its layer.
    pub share: f64,
    pub is_centre: bool,
    /// The layers above turning or sliding with the block.
    pub drag: f64,
    /// The tower turning or sliding on some layer below.
    pub twist: f64,
    /// The tower tipping over an edge of some layer below.
    pub tip: f64,
    /// The tower rocking off the corners that bear it, onto blocks that will catch it a hair lower.
    pub rock: f64,
}

/// The friction between two layers, as one patch.
struct Grip {
    normal_n: f64,
    centre: Point2<f64>,
    /// The mean distance of the load from `centre`: friction's lever against turning.
    radius_m: f64,
    /// How far `centre` lies inside the corners that bear, along the upper layer's blocks and across them.
    rooms_m: [f64; 2],
}

impl Grip {
    /// The share of its friction that a force of `normal_n` times the coefficient uses, along a line.
    fn used_by(&self, normal_n: f64, through: &Point2<f64>, across: &Vector2<f64>) -> f64 {
        let turning = (through - self.centre).dot(across) / self.radius_m;
        normal_n / self.normal_n * (1.0 + turning * turning).sqrt()
    }
}

impl Stack {
    /// The strain of sliding out each of the `pulled` blocks, alone, in whichever direction is worse.
    pub fn strains(&self, blocks: &[Block], loads: &Loads, pulled: &[usize]) -> Vec<Strain> {
        let grips: Vec<_> = (0..self.under.len()).map(|layer| self.grip(loads, layer, |_| true)).collect();
        let strain = |&at: &usize| {
            let (layer, block, borne_n) = (self.slots[at].layer, &blocks[at], loads.borne_n(at));
            let (centre, across) = (self.poses[at] * Point2::origin(), self.poses[at] * Vector2::y());
            let rubbing_n = 2.0 * borne_n + block.weight_n();
            let force_n = block.friction * rubbing_n;
            let mut strain = Strain { force_n, is_centre: self.slots[at].is_centre(), ..Strain::default() };
            if let Some(all) = grips.get(layer + 1).filter(|_| borne_n > 0.0) {
                let line = self.grip(loads, layer + 1, |lower| lower == Some(at)).centre;
                strain.share = borne_n / all.normal_n;
                strain.drag = self.grip(loads, layer + 1, |lower| lower != Some(at)).used_by(borne_n, &line, &across);
            }
            for (below, grip) in grips[..layer].iter().enumerate() {
                let height_m = ((layer - below) as f64 + 0.5) * self.size.thickness_m;
                let room_m = self.least_rooms_m[below][(layer - below) % 2].max(f64::EPSILON);
                strain.twist = strain.twist.max(grip.used_by(rubbing_n, &centre, &across));
                let shift_m = force_n * height_m / grip.normal_n;
                strain.tip = strain.tip.max(shift_m / room_m);
                strain.rock = strain.rock.max(shift_m / grip.rooms_m[(layer - below) % 2]);
            }
            strain
        };
        pulled.iter().map(strain).collect()
    }

    /// The patch under `layer`, counting only the lower blocks that `counts` accepts.
    fn grip(&self, loads: &Loads, layer: usize, counts: impl Fn(Option<usize>) -> bool) -> Grip {
        let touching = |visit: &mut dyn FnMut(&Point2<f64>, f64)| {
            for at in self.under[layer].clone().filter(|&at| counts(self.overlaps[at].lower)) {
                for (corner, &force_n) in self.overlaps[at].corners.iter().zip(&loads.corners_n[at]) {
                    if force_n > 0.0 {
                        visit(corner, force_n);
                    }
                }
            }
        };
        let (mut normal_n, mut moment, mut spread) = (f64::EPSILON, Vector2::zeros(), 0.0);
        touching(&mut |corner, force_n| (normal_n, moment) = (normal_n + force_n, moment + corner.coords * force_n));
        let centre = Point2::from(moment / normal_n);
        let turn = self.poses[self.layer(layer).start].rotation;
        let (mut low, mut high) = (Vector2::zeros(), Vector2::zeros());
        touching(&mut |corner, force_n| {
            let offset = turn.inverse_transform_vector(&(corner - centre));
            spread += offset.norm() * force_n;
            (low, high) = (low.inf(&offset), high.sup(&offset));
        });
        let least_m = self.size.width_m / 10.0;
        let rooms_m = [high.x.min(-low.x).max(least_m), high.y.min(-low.y).max(least_m)];
        Grip { normal_n, centre, radius_m: (spread / normal_n).max(least_m), rooms_m }
    }
}
