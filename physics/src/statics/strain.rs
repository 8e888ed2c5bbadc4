//! What sliding a block out would ask of the rest of the tower.

use nalgebra::{Point2, Vector2};

use super::{Loads, Stack};
use crate::{Block, End};

/// Each ratio is what the pull demands over what the tower has to give: at 1, the tower moves first.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Strain {
    /// What it takes to slide the block.
    pub force_n: f64,
    /// Of the weight above its layer. From about a half, the layers above go with the block.
    pub share: f64,
    /// The tower tipping over an edge of some layer below.
    pub tip: f64,
    /// The tower rocking off the corners that bear it, onto blocks that will catch it a hair lower.
    pub rock: f64,
}

/// The corners that bear a layer.
struct Bearing {
    weight_n: f64,
    /// How far the load may go back and forth before it leaves them: along the layer's blocks, and across them.
    rooms_m: [[f64; 2]; 2],
}

impl Stack {
    /// The strain of sliding out each of the `pulled` blocks, alone, toward one of its ends or else
    /// toward whichever is worse.
    pub fn strains(&self, blocks: &[Block], loads: &Loads, pulled: &[usize], toward: Option<End>) -> Vec<Strain> {
        let bearings: Vec<_> = (0..self.under.len()).map(|layer| self.bearing(loads, layer)).collect();
        let per_newton: Vec<_> =
            (0..self.under.len()).map(|layer| self.tip_and_rock(&bearings, layer, toward)).collect();
        let strain = |&at: &usize| {
            let (layer, block, borne_n) = (self.slots[at].layer, &blocks[at], loads.borne_n(at));
            let force_n = block.friction * (2.0 * borne_n + block.weight_n());
            let [tip, rock] = per_newton[layer].map(|ratio| ratio * force_n);
            Strain { force_n, share: bearings.get(layer + 1).map_or(0.0, |above| borne_n / above.weight_n), tip, rock }
        };
        pulled.iter().map(strain).collect()
    }

    /// For a force of 1 N along the blocks of `layer`.
    fn tip_and_rock(&self, bearings: &[Bearing], layer: usize, toward: Option<End>) -> [f64; 2] {
        let mut worst = [0.0_f64; 2];
        for (below, bearing) in bearings[..layer].iter().enumerate() {
            let axis = (layer - below) % 2;
            // An even layer's x points against an odd layer's y. All other pairs of axes agree.
            let agrees = axis == 0 || below % 2 == 0;
            let ahead = |rooms_m: [f64; 2]| match toward {
                Some(end) => rooms_m[usize::from((end == End::Plus) == agrees)],
                None => rooms_m[0].min(rooms_m[1]),
            };
            let shift_m = ((layer - below) as f64 + 0.5) * self.size.thickness_m / bearing.weight_n;
            worst[0] = worst[0].max(shift_m / ahead(self.rooms_m[below][axis]).max(f64::EPSILON));
            worst[1] = worst[1].max(shift_m / ahead(bearing.rooms_m[axis]));
        }
        worst
    }

    fn bearing(&self, loads: &Loads, layer: usize) -> Bearing {
        let turn = self.poses[self.layer(layer).start].rotation;
        let (mut weight_n, mut moment) = (f64::EPSILON, Vector2::zeros());
        let (mut low, mut high) = (Vector2::repeat(f64::INFINITY), Vector2::repeat(f64::NEG_INFINITY));
        for at in self.under[layer].clone() {
            let corners = self.overlaps[at].corners.iter().zip(loads.corners_n[at]);
            for (corner, force_n) in corners.filter(|&(_, force_n): &(&Point2<f64>, f64)| force_n > 0.0) {
                let corner = turn.inverse_transform_vector(&corner.coords);
                (weight_n, moment) = (weight_n + force_n, moment + corner * force_n);
                (low, high) = (low.inf(&corner), high.sup(&corner));
            }
        }
        let (centre, least_m) = (moment / weight_n, self.size.width_m / 10.0);
        let room_m =
            |axis: usize| [centre[axis] - low[axis], high[axis] - centre[axis]].map(|room_m| room_m.max(least_m));
        Bearing { weight_n, rooms_m: [room_m(0), room_m(1)] }
    }
}
