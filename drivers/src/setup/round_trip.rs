//! How soon each servo bus answers. An FTDI adapter comes set to hold short answers back for 16 ms.

use rig::{Check, Health, Rig, TICK};

use super::client::RegisterClient;
use super::discover::servo_buses;
use super::{Result, Wires};

const REQUESTS: usize = 20;
/// A busy computer makes a few late, and an adapter that holds them back makes a third or more.
const MOST_LATE_SHARE: f64 = 0.2;

/// One check for each bus that answers at all.
pub fn time_round_trips(wires: &mut dyn Wires, rig: &Rig) -> Result<Vec<Check>> {
    let mut checks = Vec::new();
    for (port, bus) in servo_buses(rig) {
        let Some((.., servo)) = rig.servos_on(&bus).next() else { continue };
        let mut client = RegisterClient::open(wires, port.path, bus.protocol, port.baud)?;
        let ticks: Vec<u32> =
            (0..REQUESTS).filter_map(|_| client.time_answer(servo.id).transpose()).collect::<Result<_>>()?;
        let Some(&slowest) = ticks.iter().max() else { continue };
        let (late, path) = (ticks.iter().filter(|&&ticks| ticks > 1).count(), port.path);
        let (health, text) = if late as f64 > MOST_LATE_SHARE * ticks.len() as f64 {
            let fix =
                format!("echo 1 | sudo tee /sys/bus/usb-serial/devices/$(basename $(realpath {path}))/latency_timer");
            let slowest_ms = (TICK * slowest).as_millis();
            (
                Health::Doubtful,
                format!("{path} takes up to {slowest_ms} ms to answer. If its adapter is an FTDI, run `{fix}`."),
            )
        } else {
            (Health::Sound, format!("{path} answers within one control period"))
        };
        checks.push(Check { part: "round trip".into(), health, text });
    }
    Ok(checks)
}
