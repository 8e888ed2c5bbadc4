//! Tells a block that rides along from a face that is matched in the wrong place.
//!
//! When a shadow or a spectator changes the look of a face, its grain may match best some way off. Such a match
//! leaps there and stays, while a rider goes no faster than the tool. So leaps are followed, but not counted.

/// A face is taken to be unmoved until it has gone about this far. False matches leap 3 mm or more.
const SUDDEN_M: f64 = 0.002;

#[derive(Clone, Copy, Debug, Default)]
pub struct Ride {
    /// Where the face last matched.
    pub found_m: f64,
    followed_m: f64,
}

impl Ride {
    pub fn find(&mut self, found_m: f64, tool_step_m: f64) {
        let step_m = found_m - std::mem::replace(&mut self.found_m, found_m);
        if step_m.abs() <= tool_step_m + SUDDEN_M {
            self.followed_m += step_m;
        }
    }

    pub fn travel_m(&self) -> f64 {
        self.followed_m.clamp(self.found_m.min(0.0), self.found_m.max(0.0))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The farthest that is reported, while the tool goes 0.6 mm a frame.
    fn farthest_mm(matches_mm: &[f64]) -> f64 {
        let mut ride = Ride::default();
        let travels = matches_mm.iter().map(|found_mm| {
            ride.find(found_mm / 1e3, 0.0006);
            ride.travel_m().abs() * 1e3
        });
        (travels.fold(0.0, f64::max) * 10.0).round() / 10.0
    }

    #[test]
    fn a_rider_is_followed_even_after_it_was_lost() {
        assert_eq!(farthest_mm(&[0.1, 0.3, 1.9, 2.5, 3.1]), 3.1);
        assert_eq!(farthest_mm(&[-0.1, -4.0, -4.6, -5.2, -5.8]), 1.9);
    }

    #[test]
    fn a_match_that_leaps_is_no_ride_however_it_comes_back() {
        assert_eq!(farthest_mm(&[0.1, -0.2, 9.4, 9.3, 8.9, -0.2]), 0.2);
        assert_eq!(farthest_mm(&[0.2, 3.3, 3.3, 1.7, 0.0]), 0.2);
    }
}
