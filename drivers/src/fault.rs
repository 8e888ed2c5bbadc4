//! What can go wrong on a port with servos on it, in words for its owner: the servo, the cause and the remedy.

use std::fmt;
use std::time::Duration;

use firmware_proto::ar4::{self, Fork, Model};
use firmware_proto::dynamixel::MAX_ID;
use firmware_proto::dynamixel::registers::{MAX_GAIN, hardware_error, model};
use firmware_proto::feetech::registers::status;
use rig::Protocol;
use thiserror::Error;

pub(crate) type Check = Result<(), BusFault>;

#[derive(Clone, Debug, PartialEq, Error)]
pub enum BusFault {
    #[error("{0} {1}")]
    Servo(ServoName, ServoFault),
    #[error("{0}")]
    Silence(Silence),
    #[error("the rig has {count} servos, but a bus takes 1 to {most}. Correct the rig file.")]
    ServoCount { count: usize, most: usize },
    #[error("{goals} goals came for {joints} joints. Check the rig file.")]
    GoalCount { goals: usize, joints: usize },
    #[error(transparent)]
    Ar4(#[from] Ar4Fault),
}

impl BusFault {
    /// Whether a Dynamixel or Feetech servo gives no answer that can be read, as one with another id would.
    pub fn is_silence(&self) -> bool {
        matches!(self, Self::Silence(_))
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ServoName {
    pub id: u8,
    pub joint: String,
    pub is_twin: bool,
}

impl ServoName {
    pub(crate) fn fault(&self, fault: ServoFault) -> BusFault {
        BusFault::Servo(self.clone(), fault)
    }

    pub(crate) fn require(&self, is_sound: bool, fault: ServoFault) -> Check {
        if is_sound { Ok(()) } else { Err(self.fault(fault)) }
    }
}

impl fmt::Display for ServoName {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "servo {} ({}{})", self.id, self.joint, if self.is_twin { " twin" } else { "" })
    }
}

const RUN_SETUP: &str = "Lay the arm on its rest, and run `jenga setup --rig FILE --servos-only`, which first backs the \
                         servos' settings up for `jenga restore`.";

/// Each sentence follows the servo's name.
#[derive(Clone, Debug, PartialEq, Error)]
pub enum ServoFault {
    // Of either make.
    #[error(
        "is {}, but the rig file expects {}. Check the preset and the servos' ids.",
        model_name(*found, *protocol, "model "),
        model_name(*wanted, *protocol, "")
    )]
    WrongModel { protocol: Protocol, found: i32, wanted: i32 },
    #[error(
        "is at {temperature_c} °C. Let it cool to {most_c} °C{}.",
        if *protocol == Protocol::Dynamixel { ", switched off" } else { "" }
    )]
    TooWarmToStart { protocol: Protocol, temperature_c: i32, most_c: i32 },
    #[error("is at {temperature_c} °C and will let go at {limit_c} °C. Support the arm, and let it cool.")]
    Overheating { temperature_c: i32, limit_c: i32 },
    #[error("cannot hold position {goal_counts}, outside its limits of {least} to {most}. {remedy}")]
    PastLimit { goal_counts: i32, least: i32, most: i32, remedy: LimitRemedy },
    #[error(
        "does not keep the value {value} in register {address}. Let the arm rest untouched, and close any other \
         program that uses it."
    )]
    WriteIgnored { address: u16, value: i32 },

    // Of a Dynamixel.
    #[error("has an id over {MAX_ID}. Correct the rig file.")]
    IdOutOfRange,
    #[error("needs a gain from 1 to {MAX_GAIN}. Correct the rig file.")]
    GainOutOfRange,
    #[error("and {0} have the same id. Correct the rig file.")]
    SharesId(ServoName),
    #[error("has {0:.1} V, but needs 10 to 14.8 V. Use the arm's 12 V supply.")]
    SupplyOutOfRange(f64),
    #[error("also obeys the goals of {0}. Set its Secondary ID to 255 with Dynamixel Wizard.")]
    ShadowsAnother(ServoName),
    #[error("is in operating mode {0}, not position control. {RUN_SETUP}")]
    OperatingMode(i32),
    #[error("is set to wait before it answers, which a control period has no room for. {RUN_SETUP}")]
    ReturnDelay,
    #[error("does not follow {leader}. Set its Secondary ID to {} with Dynamixel Wizard.", leader.id)]
    TwinUnpaired { leader: ServoName },
    #[error(
        "faces {leader} but turns the same way, so they would fight. Reverse its Drive Mode with Dynamixel Wizard."
    )]
    TwinUnreversed { leader: ServoName },
    #[error(
        "reads {counts} and {twin} reads {twin_counts}, so they would fight. Change the twin's Homing Offset with \
         Dynamixel Wizard until they agree."
    )]
    TwinMisaligned { counts: i32, twin: ServoName, twin_counts: i32 },
    #[error("{}", dynamixel_error(*bits))]
    HardwareError { bits: i32 },
    #[error(
        "heard nothing for {} s, so its watchdog stopped it. The computer stalled or the cable came loose: close other \
         programs, and check the cable.",
        after.as_secs_f64()
    )]
    WatchdogTripped { after: Duration },
    #[error(
        "has restarted and lost its torque, most likely from a dip in its power. Check the supply and that servo's cable."
    )]
    LostTorque,

    // Of a Feetech servo.
    #[error(
        "has firmware {version} and {other} has {other_version}, and mixed firmware garbles the bus. Update them all \
         with Feetech's FD program."
    )]
    MixedFirmware { version: FirmwareVersion, other: ServoName, other_version: FirmwareVersion },
    #[error(
        "has a homing offset of {0}, which is not its calibration's. The file is old, or is another arm's: run \
         `lerobot-calibrate` again."
    )]
    HomingOffset(i32),
    #[error("was left with its torque on, and not in position mode. Support the arm, and switch it off and on.")]
    PoweredInOtherMode,
    #[error(
        "has {0:.1} V, which may destroy it. Switch off now. The servo comes in a 7.4 V and a 12 V version: read every \
         servo's label, and use the supply that matches the lowest."
    )]
    Overvoltage(f64),
    #[error(
        "has only {0:.1} V. Check the supply's plug and that servo's cable. Use no supply of a higher voltage than any \
         servo's label gives."
    )]
    Undervoltage(f64),
    #[error("{}", feetech_error(*bits))]
    StatusError { bits: i32 },
    #[error(
        "has restarted and lost its settings, most likely from a dip in its power. Support the arm, and check the \
         supply and that servo's cable."
    )]
    LostSettings,
    #[error(
        "jumped by {0} counts, which no motor can. Its magnet has slipped, or another program has changed its offset: \
         calibrate the arm again."
    )]
    Jumped(i32),
    #[error(
        "has crossed its encoder's seam, and may turn the long way back. Calibrate it again, so that it reads 2048 in \
         the middle of its travel."
    )]
    CrossedSeam,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Error)]
#[error("{0}.{1}")]
pub struct FirmwareVersion(pub i32, pub i32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Error)]
pub enum LimitRemedy {
    #[error("Move the joint into that range by hand.")]
    MoveByHand,
    #[error("Narrow the joint's range in the rig file.")]
    NarrowRange,
    #[error("Run `lerobot-calibrate` again, over its whole travel, and name that file as `arm.calibration`.")]
    Recalibrate,
}

fn model_name(number: i32, protocol: Protocol, feetech_prefix: &str) -> String {
    match (protocol, u16::try_from(number)) {
        (Protocol::Feetech, _) => format!("{feetech_prefix}{number}"),
        (_, Ok(model::XM430_W350)) => format!("an XM430-W350 (model {number})"),
        (_, Ok(model::XL430_W250)) => format!("an XL430-W250 (model {number})"),
        _ => format!("model {number}"),
    }
}

fn dynamixel_error(bits: i32) -> String {
    let (cause, remedy) = match bits {
        _ if bits & hardware_error::OVERLOAD != 0 => ("an overload", "Clear what blocks the joint"),
        _ if bits & hardware_error::HEAT != 0 => ("overheating", "Let it cool"),
        _ if bits & hardware_error::VOLTAGE != 0 => ("a supply voltage out of range", "Check the supply and its cable"),
        _ if bits & hardware_error::ENCODER != 0 => ("an encoder fault", "Replace the servo if this recurs"),
        _ if bits & hardware_error::ELECTRICAL != 0 => ("an electrical fault", "Check the supply and the cables"),
        _ => ("a fault", "Look it up in the servo's manual"),
    };
    format!(
        "reports {cause} (hardware error {bits:#04x}) and may have let go. {remedy}. If it stays limp, support the arm \
         and switch it off and on."
    )
}

/// At least one bit of [`status::ANY`] is set.
fn feetech_error(bits: i32) -> String {
    let (cause, remedy) = match bits {
        _ if bits & status::OVERLOAD != 0 => ("an overload", "clear what blocks the joint"),
        _ if bits & status::CURRENT != 0 => ("too much current", "clear what blocks the joint"),
        _ if bits & status::HEAT != 0 => ("overheating", "let it cool"),
        _ if bits & status::VOLTAGE != 0 => ("a supply voltage out of range", "check the supply and its cable"),
        _ => ("an encoder fault", "replace the servo if this recurs"),
    };
    format!("reports {cause} and may have let go. Support the arm, and {remedy}.")
}

/// Servos that have not answered for a second.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Silence {
    pub protocol: Protocol,
    pub servos: Vec<ServoName>,
    pub is_whole_bus: bool,
    /// Bytes arrived meanwhile which made no packet.
    pub is_garbled: bool,
}

impl fmt::Display for Silence {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let advice = match (self.protocol, self.is_whole_bus, self.is_garbled) {
            (Protocol::Feetech, true, false) => {
                "Check the power, the USB cable, the adapter's jumpers and the port in the rig file."
            }
            (Protocol::Feetech, false, false) => {
                "Check the cable that leads there. A new servo has id 1 until it is given its own."
            }
            (Protocol::Feetech, _, true) => {
                "Two servos may share an id, as new ones do, or a cable is bad: connect them one at a time and run \
                 `lerobot-setup-motors`."
            }
            (_, true, false) if self.servos.len() > 1 => {
                return out.write_str(
                    "no servo answers. Check that the arm has power, that its cable is in, and that the rig file has \
                     the arm's port and baud rate.",
                );
            }
            (_, true, true) if self.servos.len() > 1 => {
                return out.write_str(
                    "the arm's port gives only garbage. Check that the rig file has the arm's port, not the load \
                     cell's, and its baud rate.",
                );
            }
            (_, _, false) => {
                "Check the cable that leads there. A new servo must first be given its id and the bus's baud rate with \
                 Dynamixel Wizard."
            }
            (_, _, true) => {
                "Two servos may share an id, or a cable is bad: connect them one at a time to Dynamixel Wizard."
            }
        };
        let names = self.servos.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ");
        write!(out, "{} from {names}. {advice}", if self.is_garbled { "only garbled answers" } else { "no answer" })
    }
}

/// Of an AR4's two boards.
#[derive(Clone, Debug, PartialEq, Error)]
pub enum Ar4Fault {
    #[error(
        "the AR4's board does not answer. Check its USB cable and `arm.port`. If it has restarted, it must be homed again."
    )]
    Silent,
    #[error(
        "the AR4's firmware does not know the {}. Upload AR4_teensy from Annin-Robotics/ar4_ros_driver, and set \
         `fork = \"annin\"`.",
        model.name()
    )]
    UnknownModel { model: Model },
    #[error(
        "the AR4 has ROS firmware {version}, and jenga needs {}. Upload AR4_teensy from the current ar4_ros_driver.",
        ar4::VERSION
    )]
    OtherVersion { version: String },
    #[error(
        "the AR4 runs its stock sketch, which cannot be stopped in mid-move and so cannot probe. Upload AR4_teensy from \
         ar4_ros_driver, and name its fork in the rig file."
    )]
    StockSketch,
    #[error(
        "the AR4 ran off when it was told to stay, so its firmware is not the fork that the rig file names. Set \
         `fork = \"{}\"`.",
        format!("{:?}", actual).to_lowercase()
    )]
    OtherFork { actual: Fork },
    #[error("the AR4's stop button has been pressed. Make the cause safe, and release it.")]
    StopPressed,
    #[error("the AR4's stop button has been down since its board started, and so stops nothing. Release it.")]
    StopDownFromStart,
    #[error(
        "the AR4 has not been homed since its board started, so it does not know where it is. Homing sweeps every joint \
         to its switch: clear its whole reach, tower included, and run once with `homing = \"if_needed\"` in the rig file."
    )]
    NotHomed,
    #[error(
        "the AR4's {joint} is {error_deg:.0}° from where it was sent: it is blocked, has no power or is running away. \
         Press the stop button if it still moves, then check `model`, and its motor's and encoder's cables."
    )]
    FollowingError { joint: String, error_deg: f64 },
    #[error("the AR4's {joint} would pass the end of its travel. Check `arm.urdf`.")]
    PastLimit { joint: String },
    #[error("the AR4's {joint} does not move. Check the motors' power, and its motor's and encoder's cables.")]
    MotorStill { joint: String },
    #[error(
        "the AR4's {joint} turns the wrong way, so homing would drive it away from its switch. An MK1's motors turn the \
         other way from the later ones': check `model = \"{}\"`, and then the motor's wires.",
        model.name()
    )]
    MotorReversed { joint: String, model: Model },
    #[error(
        "the AR4's {joint} goes {share:.1} times as far as it is told, so its stepper driver's switches are not set for \
         the steps that this firmware gives an {}. Check `model`: an MK4 or MK5 has twice the steps. So has an MK3 \
         under ycheng517's later sketches; set the switches as that sketch's instructions say, or upload Annin's.",
        model.name()
    )]
    WrongSteps { joint: String, share: f64, model: Model },
    #[error("the AR4 could not home: its {joint} sweep is never confirmed. Check the board's USB cable.")]
    SweepUnconfirmed { joint: String },
    #[error(
        "the AR4 could not home: its {joint} switch reads as pressed wherever the joint is. Check the switch and its \
         wires, and `model = \"{}\"`: an MK5's first three switches work the other way from the earlier ones'.",
        model.name()
    )]
    SwitchStuck { joint: String, model: Model },
    #[error(
        "the AR4 could not home: its {joint} went {moved_deg:.0}° and met no switch. Check that nothing is in its way, \
         and that the switch is whole, wired, and pressed at the end of the joint's travel."
    )]
    SwitchNotReached { joint: String, moved_deg: f64 },
    #[error(
        "the AR4's board has hung while homing its {joint}, and may still drive it. Press the arm's stop button, then \
         unplug the board and plug it in again. If it recurs, check that joint's encoder cable."
    )]
    HungWhileHoming { joint: String },
    #[error(
        "the AR4 has homed, but did not come back from its switches. Check its encoders' cables, and home it again."
    )]
    LeftOnSwitches,
    #[error(
        "the gripper board of the jaws does not answer. Check its USB cable and `jaws.bus.port`, and that it runs \
         AR4_nano from ar4_ros_driver."
    )]
    GripperSilent,
    #[error(
        "the gripper board has firmware {version}, and jenga needs {}. Upload AR4_nano from ar4_ros_driver.",
        ar4::gripper::VERSION
    )]
    GripperVersion { version: String },
    #[error("the jaws' servo would pass its travel. Check its `zero_counts`.")]
    GripperPastLimit,
}

#[cfg(test)]
mod tests {
    use rig::{Rig, TICK};

    use crate::{BusState, driver_for};

    #[test]
    fn only_an_unanswered_bus_of_servos_counts_as_silence() {
        for (preset, is_silence, words) in [
            ("wx250s", true, "no servo answers."),
            ("so101", true, "no answer from servo 1 (shoulder_pan), servo 2"),
            ("ar4", false, "the AR4's board does not answer."),
        ] {
            let rig = Rig::preset(preset).unwrap();
            let mut driver = driver_for(&rig, &rig.buses()[0]);
            for tick in 0..400 {
                driver.poll(TICK * tick);
            }
            let BusState::Failed(fault) = driver.state() else { panic!("{preset} has not failed") };
            assert!(fault.is_silence() == is_silence && fault.to_string().starts_with(words), "{fault}");
        }
    }
}
