//! A load cell that prints a line for each sample.

use std::time::Duration;

use firmware_proto::force_line::{Decoder, Sample};

use crate::rig::ForceSection;

/// A larger step than this is believed only once the next line bears it out. Noise and a probe's steady push stay under it.
const MAX_UNCONFIRMED_STEP_N: f64 = 0.03;
/// Coarser steps cannot show the 0.07 N of a loose block.
const MAX_RESOLUTION_N: f64 = 0.005;
/// Opening its port restarts an Arduino.
const BOOT_TIME: Duration = Duration::from_secs(4);
const SILENT_TIME: Duration = Duration::from_secs(1);
/// Between the 12.5 ms of a fast HX711 and the 100 ms of a slow one.
const SLOW_GAP: Duration = Duration::from_millis(60);
/// This many odd lines in a row come from the board's settings, not from chance.
const LINES_TO_BE_SURE: u32 = 4;
/// More than a banner.
const GARBLED_BYTES: usize = 40;

const OPENSCALE_REMEDY: &str = "On an OpenScale, cut the rate jumper, then in its x menu set 115200 baud, kg, 4 \
                                decimals, no averaging, no raw output and the shortest report interval.";

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ForceReading {
    /// From the board's own zero, which is arbitrary and drifts: tare it.
    pub force_n: f64,
    /// When its line arrived.
    pub at: Duration,
}

#[derive(Clone, Debug)]
pub struct LoadCell {
    newtons_per_unit: f64,
    started_at: Duration,
    decoder: Decoder,
    /// The last line that parsed, believed or not.
    previous: Option<(Sample, ForceReading)>,
    latest: Option<ForceReading>,
    bytes_since_reading: usize,
    coarse_lines: u32,
    slow_lines: u32,
}

impl LoadCell {
    pub fn for_rig(force: &ForceSection) -> Self {
        Self::new(force.newtons_per_unit)
    }

    /// Whether the board's stop input is open. A board that only prints lines has none.
    pub fn stop_pressed(&self) -> bool {
        false
    }

    /// Forgets a problem, and gives the board its time to start again.
    pub fn recover(&mut self, now: Duration) {
        *self = Self { started_at: now, ..Self::new(self.newtons_per_unit) };
    }

    /// For a board that prints kilograms, `newtons_per_unit` is 9.80665; negative if pushing lowers the number.
    pub fn new(newtons_per_unit: f64) -> Self {
        Self {
            newtons_per_unit,
            started_at: Duration::ZERO,
            decoder: Decoder::default(),
            previous: None,
            latest: None,
            bytes_since_reading: 0,
            coarse_lines: 0,
            slow_lines: 0,
        }
    }

    /// Takes bytes from the port, split anywhere.
    pub fn receive(&mut self, now: Duration, bytes: &[u8]) {
        for &byte in bytes {
            self.bytes_since_reading = self.bytes_since_reading.saturating_add(1);
            if let Some(Ok(sample)) = self.decoder.push(byte) {
                self.take(now, sample);
            }
        }
    }

    /// The newest believable force. A sudden change shows one sample late.
    pub fn latest(&self) -> Option<ForceReading> {
        self.latest
    }

    /// Why the board is of no use, and the remedy: factory settings, garbage or silence.
    /// `now` counts from the opening of its port, after which it has 4 s to start.
    pub fn problem(&self, now: Duration) -> Option<String> {
        let overdue = now > self.latest.map_or(self.started_at + BOOT_TIME, |latest| latest.at + SILENT_TIME);
        if self.coarse_lines >= LINES_TO_BE_SURE {
            Some(format!("the load cell prints too few decimals, as it does from the factory. {OPENSCALE_REMEDY}"))
        } else if self.slow_lines >= LINES_TO_BE_SURE {
            Some(format!("the load cell is too slow: probing needs 80 samples a second. {OPENSCALE_REMEDY}"))
        } else if overdue && self.bytes_since_reading > GARBLED_BYTES {
            Some(format!(
                "the load cell's port gives bytes but no readings. Check the port and the baud rate in the rig file; \
                 a new board runs at 9600 baud. {OPENSCALE_REMEDY}"
            ))
        } else {
            overdue.then(|| "the load cell is silent. Check its cable, and its port in the rig file.".into())
        }
    }

    fn take(&mut self, now: Duration, sample: Sample) {
        let reading = ForceReading { force_n: sample.value * self.newtons_per_unit, at: now };
        let Some((previous_sample, previous)) = self.previous.replace((sample, reading)) else { return };
        let in_a_row = |count: u32, again: bool| if again { count.saturating_add(1) } else { 0 };
        // A bare number may have had its trailing zeros trimmed, so its decimals say nothing.
        let layout = |sample: Sample| sample.unit.map(|unit| (unit, sample.decimals, sample.stamp_ms.is_some()));
        let resolution_n = self.newtons_per_unit.abs() / 10f64.powi(sample.decimals.into());
        self.coarse_lines = in_a_row(self.coarse_lines, sample.unit.is_some() && resolution_n > MAX_RESOLUTION_N);
        // The board's own clock does not stall with the host.
        let gap = match (previous_sample.stamp_ms, sample.stamp_ms) {
            (Some(before), Some(after)) => Duration::from_millis(after.wrapping_sub(before).into()),
            _ => now.saturating_sub(previous.at),
        };
        self.slow_lines = in_a_row(self.slow_lines, gap > SLOW_GAP);
        if self.coarse_lines > 0 || layout(sample) != layout(previous_sample) {
            return;
        }
        if let Some(believed) = self.believable(previous, reading) {
            self.latest = Some(believed);
            self.bytes_since_reading = 0;
        }
    }

    /// Lines have no checksum, so no single line may move the force far.
    fn believable(&self, previous: ForceReading, new: ForceReading) -> Option<ForceReading> {
        let near = |other: ForceReading| (new.force_n - other.force_n).abs() <= MAX_UNCONFIRMED_STEP_N;
        if near(previous) || self.latest.is_some_and(near) {
            return Some(new);
        }
        // Of two lines that left the believed force in the same direction, at most one is damaged: the nearer is safe.
        let believed_n = self.latest?.force_n;
        let (earlier_step_n, step_n) = (previous.force_n - believed_n, new.force_n - believed_n);
        (earlier_step_n * step_n > 0.0).then_some(if step_n.abs() < earlier_step_n.abs() { new } else { previous })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const GRAVITY: f64 = 9.80665;

    /// The force believed after each line.
    fn feed(cell: &mut LoadCell, gap_ms: u64, lines: &[&[u8]]) -> Vec<Option<f64>> {
        let believed = lines.iter().zip(1..).map(|(line, count)| {
            cell.receive(Duration::from_millis(gap_ms * count), line);
            cell.latest().map(|reading| reading.force_n)
        });
        believed.collect()
    }

    #[test]
    fn no_single_damage_to_a_line_passes_as_a_force() {
        for (line, kg) in [(&b"51250,-0.0312,kg,\r\n"[..], -0.0312), (b"0.0312\n", 0.0312)] {
            for place in 0..line.len() {
                let (before, after) = (&line[..place], &line[place + 1..]);
                let flipped = (0..8).map(|bit| [before, &[line[place] ^ 1 << bit], after].concat());
                for damaged in flipped.chain([[before, after].concat(), before.to_vec(), after.to_vec()]) {
                    for good_before in [0, 3] {
                        let lines = [vec![line; good_before], vec![&damaged], vec![line; 4]].concat();
                        let forces = feed(&mut LoadCell::new(GRAVITY), 12, &lines);
                        let sound = |force_n: &f64| (force_n - kg * GRAVITY).abs() <= MAX_UNCONFIRMED_STEP_N;
                        assert!(forces.iter().flatten().all(sound), "{:?}", String::from_utf8_lossy(&damaged));
                        assert_eq!(forces.last(), Some(&Some(kg * GRAVITY)));
                    }
                }
            }
        }
    }

    #[test]
    fn small_steps_show_at_once_and_large_ones_a_sample_late() {
        let lines: [&[u8]; 7] = [b"0\n", b"0\n", b"0.02\n", b"1\n", b"2\n", b"3\n", b"3\n"];
        let expected = [None, Some(0.0), Some(0.02), Some(0.02), Some(1.0), Some(2.0), Some(3.0)];
        assert_eq!(feed(&mut LoadCell::new(1.0), 12, &lines), expected);
    }

    #[test]
    fn a_useless_board_is_named() {
        let cases: [(&[u8], u64, &str); 4] = [
            (b"0.00,lbs,22.50,\r\n", 400, "factory"),
            (b"0.0012,kg,\r\n", 100, "too slow"),
            (b"\x80\0\x80\x80\0\xF8\x80\0", 400, "9600 baud"),
            (b"", 400, "silent"),
        ];
        for (line, gap_ms, complaint) in cases {
            let mut cell = LoadCell::new(GRAVITY);
            assert_eq!(cell.problem(Duration::from_secs(3)), None);
            feed(&mut cell, gap_ms, &[line; 12]);
            assert!(cell.problem(Duration::from_secs(5)).unwrap().contains(complaint), "{complaint}");
        }
    }
}
