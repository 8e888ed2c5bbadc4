//! Refuses servos that their ports could not drive.

use super::error::within;
use super::{Bus, Protocol, Rig, RigError, Servo};
use crate::Link;

/// What an AR4's firmware allows: 60°/s and 30°/s².
const AR4_SPEED_RAD_S: f64 = 1.048;
const AR4_ACCELERATION_RAD_S2: f64 = 0.524;

impl Rig {
    pub(super) fn check_buses(&self) -> Result<(), RigError> {
        self.check_ar4()?;
        for bus in self.buses() {
            self.check_bus(&bus)?;
            let mut taken = Vec::new();
            for (_, name, servo) in self.servos_on(&bus) {
                check_servo(name, &servo, bus.protocol)?;
                for id in std::iter::once(servo.id).chain(servo.twin_id) {
                    if taken.contains(&id) {
                        let problem = format!("id {id} is used twice. Give each servo its own.");
                        return Err(RigError::key(&format!("servo.id of {name}"), problem));
                    }
                    taken.push(id);
                }
            }
        }
        Ok(())
    }

    fn check_ar4(&self) -> Result<(), RigError> {
        if (self.arm.protocol == Protocol::Ar4) != self.arm.ar4.is_some() {
            let problem = "it goes with `protocol = \"ar4\"`, and must name the firmware's `fork` (\"ycheng517\" or \
                           \"annin\") and the arm's `model`. The forks look alike but take different goals.";
            return Err(RigError::key("arm.ar4", problem));
        }
        if self.arm.ar4.is_none() {
            return Ok(());
        }
        if self.arm.joints.len() != 6 || self.buses()[0].servos.len() != 6 {
            let problem = "an AR4's board drives six joints and nothing else. Give `jaws.bus` and `turntable.bus`.";
            return Err(RigError::key("arm.protocol", problem));
        }
        within("arm.max_speed_rad_s", [self.arm.max_speed_rad_s], 0.2..=AR4_SPEED_RAD_S)?;
        within("arm.max_acceleration_rad_s2", [self.arm.max_acceleration_rad_s2], 0.2..=AR4_ACCELERATION_RAD_S2)
    }

    fn check_bus(&self, bus: &Bus) -> Result<(), RigError> {
        let section = match bus.link {
            Link::Jaws => "jaws.bus",
            Link::Table => "turntable.bus",
            Link::Arm | Link::Force => "arm",
        };
        let baud = match (bus.protocol, bus.link) {
            (Protocol::Dynamixel, _) => 1e6..=4.5e6,
            (Protocol::Feetech, _) => 1e6..=1e6,
            (Protocol::Ar4, Link::Arm) | (Protocol::Ar4Gripper, Link::Jaws) => 115_200.0..=115_200.0,
            (Protocol::Ar4 | Protocol::Ar4Gripper, _) => {
                let problem = format!("that board cannot drive the {}. See docs/arms.md.", bus.link.device());
                return Err(RigError::key(&format!("{section}.protocol"), problem));
            }
        };
        within(&format!("{section}.baud"), [bus.baud], baud)
    }
}

fn check_servo(name: &str, servo: &Servo, protocol: Protocol) -> Result<(), RigError> {
    let key = |key| format!("servo.{key} of {name}");
    if servo.counts_per_turn != protocol.counts_per_turn() {
        return Err(RigError::key(
            &key("counts_per_turn"),
            format!("on its port it is {}.", protocol.counts_per_turn()),
        ));
    }
    let (zero_counts, p_gain) = match protocol {
        Protocol::Dynamixel => (0.0..=4095.0, Some(100.0..=16383.0)),
        Protocol::Feetech => (0.0..=4095.0, Some(8.0..=254.0)),
        Protocol::Ar4 => (-20_000.0..=20_000.0, None),
        // The jaws turn 33° each way, and the board takes 0° to 180°.
        Protocol::Ar4Gripper => (33.0..=147.0, None),
    };
    let on_servo_bus = p_gain.is_some();
    let misplaced = [
        ("p_gain", servo.p_gain.is_some() && !on_servo_bus),
        ("model", servo.model != 0 && !on_servo_bus),
        ("twin_id", servo.twin_id.is_some() && protocol != Protocol::Dynamixel),
        ("clockwise", servo.clockwise && protocol != Protocol::Dynamixel),
        ("homing_offset", servo.homing_offset.is_some() && protocol != Protocol::Feetech),
    ];
    if let Some((field, _)) = misplaced.into_iter().find(|&(_, misplaced)| misplaced) {
        return Err(RigError::key(&key(field), "its port's protocol has no such setting. Leave it out."));
    }
    if on_servo_bus && servo.model == 0 {
        return Err(RigError::key(&key("model"), "missing. Give the servo's model number, as docs/rig.md lists."));
    }
    within(&key("zero_counts"), [servo.zero_counts], zero_counts)?;
    p_gain.map_or(Ok(()), |range| within(&key("p_gain"), servo.p_gain, range))?;
    within(&key("dead_band_counts"), [servo.dead_band_counts], 0.0..=8.0)?;
    within(&key("id"), std::iter::once(servo.id).chain(servo.twin_id), 0.0..=252.0)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Role::{Jaws, Joint, Turntable};

    const AR4: &str = include_str!("../presets/ar4.toml");
    const SO101: &str = include_str!("../presets/so101.toml");

    #[test]
    fn servos_go_to_their_own_ports_or_else_the_arms() {
        let servos = |name| Rig::preset(name).unwrap().buses().into_iter().map(|bus| (bus.link, bus.servos));
        assert!(servos("so101").eq([(Link::Arm, (0..5).map(Joint).chain([Jaws, Turntable]).collect())]));
        assert!(servos("ar4").eq([
            (Link::Arm, (0..6).map(Joint).collect()),
            (Link::Jaws, vec![Jaws]),
            (Link::Table, vec![Turntable])
        ]));
        let rig = Rig::preset("ar4").unwrap();
        assert_eq!((rig.ports().len(), Rig::from_toml(&rig.to_toml()).unwrap()), (4, rig.clone()));
    }

    #[test]
    fn mistakes_are_named() {
        let cases = [
            (AR4, "fork = \"ycheng517\", ", "", "fork"),
            (AR4, "ar4 = {", "# {", "arm.ar4"),
            (AR4, "bus = { port = \"/dev/ttyUSB0\"", "# ", "jaws.bus"),
            (AR4, "protocol = \"dynamixel\"", "protocol = \"ar4_gripper\"", "cannot drive the turntable"),
            (AR4, "max_acceleration_rad_s2 = 0.52", "", "max_acceleration_rad_s2"),
            (AR4, "id = 2, counts_per_turn = 360000,", "id = 2,", "counts_per_turn of joint_2"),
            (SO101, "id = 2,", "id = 2, twin_id = 9,", "twin_id of shoulder_lift"),
            (SO101, "id = 3, model = 777,", "id = 3,", "model of elbow_flex"),
            (SO101, "p_gain = 32", "p_gain = 1600", "p_gain of shoulder_pan"),
            (SO101, "baud = 1000000", "baud = 2000000", "arm.baud"),
        ];
        for (preset, right, wrong, expected) in cases {
            let message = Rig::from_toml(&preset.replace(right, wrong)).unwrap_err().to_string();
            assert!(message.contains(expected), "{expected}: {message}");
        }
    }
}
