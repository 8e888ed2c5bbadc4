//! A quick test for whether two flat shapes may overlap.

/// The extent of a shape along x, y and both diagonals.
#[derive(Clone, Copy, Debug)]
pub struct Outline {
    low: [f32; 4],
    high: [f32; 4],
}

impl Outline {
    pub const EMPTY: Self = Self { low: [f32::INFINITY; 4], high: [f32::NEG_INFINITY; 4] };

    pub fn around(points: impl IntoIterator<Item = [f32; 2]>) -> Self {
        let mut outline = Self::EMPTY;
        points.into_iter().for_each(|point| outline.add(point));
        outline
    }

    pub fn add(&mut self, [x, y]: [f32; 2]) {
        for (axis, at) in [x, y, x + y, x - y].into_iter().enumerate() {
            self.low[axis] = self.low[axis].min(at);
            self.high[axis] = self.high[axis].max(at);
        }
    }

    pub fn joined(self, other: &Self) -> Self {
        Self {
            low: std::array::from_fn(|axis| self.low[axis].min(other.low[axis])),
            high: std::array::from_fn(|axis| self.high[axis].max(other.high[axis])),
        }
    }

    /// Whether the shapes may come within `reach` of each other.
    pub fn nears(&self, other: &Self, reach: f32) -> bool {
        let reach = [reach, reach, reach * std::f32::consts::SQRT_2, reach * std::f32::consts::SQRT_2];
        (0..4).fold(true, |near, axis| {
            near & (self.low[axis] <= other.high[axis] + reach[axis])
                & (other.low[axis] <= self.high[axis] + reach[axis])
        })
    }

    pub fn meets(&self, other: &Self) -> bool {
        self.nears(other, 0.0)
    }
}
