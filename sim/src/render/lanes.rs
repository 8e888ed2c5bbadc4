//! Eight numbers that are worked on at once. The compiler makes one vector instruction of each operation.

use std::array::from_fn;
use std::ops::{Add, Div, Mul, Sub};

use super::mesh::Vec3;

pub const LANES: usize = 8;

#[derive(Clone, Copy, Default)]
#[repr(align(32))]
pub struct Lanes(pub [f32; LANES]);

impl Lanes {
    #[inline(always)]
    pub fn all(value: f32) -> Self {
        Self([value; LANES])
    }

    #[inline(always)]
    pub fn each(value: impl Fn(usize) -> f32) -> Self {
        let mut lanes = [0.0; LANES];
        for (lane, slot) in lanes.iter_mut().enumerate() {
            *slot = value(lane);
        }
        Self(lanes)
    }

    #[inline(always)]
    pub fn min(self, other: impl Into<Self>) -> Self {
        let other = other.into();
        Self::each(|lane| if self.0[lane] < other.0[lane] { self.0[lane] } else { other.0[lane] })
    }

    /// A lane that is not a number gives the other's.
    #[inline(always)]
    pub fn max(self, other: impl Into<Self>) -> Self {
        let other = other.into();
        Self::each(|lane| if self.0[lane] > other.0[lane] { self.0[lane] } else { other.0[lane] })
    }

    #[inline(always)]
    pub fn clamp(self, low: f32, high: f32) -> Self {
        self.max(low).min(high)
    }

    #[inline(always)]
    pub fn abs(self) -> Self {
        Self::each(|lane| self.0[lane].abs())
    }

    #[inline(always)]
    pub fn sqrt(self) -> Self {
        Self::each(|lane| self.0[lane].sqrt())
    }

    #[inline(always)]
    pub fn any_below(self, limit: f32) -> bool {
        self.0.iter().fold(false, |any, &value| any | (value < limit))
    }

    #[inline(always)]
    pub fn lerp(self, other: Self, share: Self) -> Self {
        self + (other - self) * share
    }

    /// The whole number below each, and the rest.
    #[inline(always)]
    pub fn split(self) -> ([i32; LANES], Self) {
        // Adding this leaves the nearest whole number in the low bits.
        const ROUNDER: f32 = 12_582_912.0;
        let rounded = self - 0.5 + ROUNDER;
        let whole = from_fn(|lane| (rounded.0[lane].to_bits() as i32).wrapping_sub(ROUNDER.to_bits() as i32));
        (whole, self - (rounded - ROUNDER))
    }

    /// From four numbers for each lane to the lanes of each number.
    #[inline(always)]
    pub fn gathered(four: impl Fn(usize) -> [f32; 4]) -> [Self; 4] {
        let mut fours = [[0.0; 4]; LANES];
        for (lane, slot) in fours.iter_mut().enumerate() {
            *slot = four(lane);
        }
        let part = |part: usize| Self::each(|lane| fours[lane][part]);
        [part(0), part(1), part(2), part(3)]
    }
}

/// The points `first + x * right + y * down`.
#[inline(always)]
pub fn on_grid([first, right, down]: &[Vec3; 3], x: Lanes, y: Lanes) -> [Lanes; 3] {
    [x * right.x + y * down.x + first.x, x * right.y + y * down.y + first.y, x * right.z + y * down.z + first.z]
}

impl From<f32> for Lanes {
    #[inline(always)]
    fn from(value: f32) -> Self {
        Self::all(value)
    }
}

macro_rules! lane_by_lane {
    ($($trait:ident $method:ident),*) => {$(
        impl<T: Into<Lanes>> $trait<T> for Lanes {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: T) -> Self {
                let other = other.into();
                Self::each(|lane| self.0[lane].$method(other.0[lane]))
            }
        }

        impl $trait<Lanes> for f32 {
            type Output = Lanes;

            #[inline(always)]
            fn $method(self, other: Lanes) -> Lanes {
                Lanes::all(self).$method(other)
            }
        }
    )*};
}

lane_by_lane!(Add add, Sub sub, Mul mul, Div div);
