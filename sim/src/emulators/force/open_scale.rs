//! A SparkFun OpenScale, set up for probing.

use std::time::Duration;

use firmware_proto::force_line::{Sample, Unit};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rig::ForceBoardKind;

use super::cell::{Cell, Flaws};
use crate::emulators::ForceTrouble;
use crate::emulators::wire::{LinkQuality, Wire};

/// The converter's range, at about twice the cell's rating.
const SATURATION_N: f64 = 20.0;
const NEWTONS_PER_KG: f64 = 9.80665;
const DECIMALS: u8 = 4;
const BANNER: &[u8] = b"\r\nSerial Load Cell Converter version 1.2\r\nPress x to bring up settings\r\nReadings:\r\n";

#[derive(Clone, Debug)]
pub struct OpenScale {
    wire: Wire,
    cell: Cell,
    /// What one of its printed units truly weighs.
    newtons_per_unit: f64,
    unit: Unit,
}

impl OpenScale {
    /// `noise` scales the noise and the drift: 0 for none, 1 for typical, 2 for harsh. The zero is always off.
    pub fn new(noise: f64, quality: LinkQuality, seed: u64) -> Self {
        Self::scaled(NEWTONS_PER_KG, Flaws { noise, drift: noise }, quality, seed)
    }

    pub(super) fn scaled(newtons_per_unit: f64, flaws: Flaws, quality: LinkQuality, seed: u64) -> Self {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let mut wire = Wire::new(quality, random.random());
        wire.send(Duration::ZERO, BANNER);
        Self { wire, cell: Cell::new(flaws, random), newtons_per_unit, unit: Unit::Kilograms }
    }

    /// It divides the converter's counts by this factor, which is 0 from the factory and 1000 a pound after a reset.
    pub fn with_factor(self, counts_per_unit: f64, unit: Unit) -> Self {
        Self { newtons_per_unit: counts_per_unit * ForceBoardKind::Nano.usual_newtons_per_unit(), unit, ..self }
    }

    /// The force on the cell from `now` on.
    pub fn sense(&mut self, now: Duration, force_n: f64) {
        self.print_until(now);
        self.cell.press(force_n);
    }

    /// The bytes that have reached the host by `now`.
    pub fn read(&mut self, now: Duration) -> Vec<u8> {
        self.print_until(now);
        self.wire.arrived(now)
    }

    pub(super) fn set_trouble(&mut self, trouble: Option<ForceTrouble>) {
        self.cell.trouble = trouble;
    }

    fn print_until(&mut self, now: Duration) {
        while let Some(conversion) = self.cell.convert_until(now) {
            let sample = Sample {
                value: conversion.force_n.clamp(-SATURATION_N, SATURATION_N) / self.newtons_per_unit,
                decimals: DECIMALS,
                unit: Some(self.unit),
                stamp_ms: Some(conversion.at.as_millis() as u32),
            };
            let mut line = sample.to_string().into_bytes();
            if self.wire.mishap() {
                self.wire.damage(&mut line);
            }
            self.wire.send(conversion.at, &line);
        }
    }
}
