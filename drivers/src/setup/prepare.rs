//! Every lasting change to a servo: a new turntable servo's place on the bus, the modes, and the pairs' alignment.

use firmware_proto::dynamixel::registers::{BAUD_RATES, drive_mode, operating_mode};
use rig::{Protocol, Rig, Role, Servo};

use super::backup::ServoRecord;
use super::client::{RegisterClient, Setting};
use super::discover::{BUS_BAUD, NEW_BAUD, NEW_ID};
use super::{Backup, Device, Result, SetupError, Wires};

/// Backlash alone explains this much.
const ALIGNED_COUNTS: i32 = 2;
/// More than a tooth of the horn's spline: the horn is on wrongly, and an offset would hide that.
const MOST_MISALIGNED_COUNTS: i32 = 300;

/// Backs every servo up, and only then changes any. Returns what was done, for people.
pub fn prepare_servos(wires: &mut dyn Wires, rig: &Rig, backup: &mut Backup) -> Result<Vec<String>> {
    let mut lines = Vec::new();
    for port in rig.ports() {
        let Some(bus) = rig.buses().into_iter().find(|bus| bus.link == port.link) else { continue };
        if Setting::lasting(bus.protocol).is_empty() {
            continue;
        }
        let mut client = RegisterClient::open(wires, port.path, bus.protocol, bus.baud)?;
        let record = |id| ServoRecord {
            port: port.path.into(),
            protocol: bus.protocol,
            id,
            baud: bus.baud,
            was: Default::default(),
        };
        for (role, name, servo) in rig.servos_on(&bus) {
            if role == Role::Turntable && !client.has(servo.id)? {
                adopt_turntable(&mut client, backup, record(servo.id))?;
                lines.push(format!("Gave the new turntable servo id {} and {} baud.", servo.id, bus.baud));
            }
            for id in [Some(servo.id), servo.twin_id].into_iter().flatten() {
                if client.find(id, 4)? != Some(servo.model) {
                    return Err(SetupError(format!(
                        "the {name} should be a servo of model {} with id {id}, and none such answers. Check its cable. For an arm \
                         that is not a preset, see docs/arms.md.",
                        servo.model
                    )));
                }
                backup.keep(&mut client, id, record(id))?;
            }
        }
        for (_, name, servo) in rig.servos_on(&bus) {
            if bus.protocol == Protocol::Dynamixel {
                for id in std::iter::once(servo.id).chain(servo.twin_id) {
                    lines.extend(set_modes(&mut client, name, id)?);
                }
            }
            lines.extend(align_twin(&mut client, name, servo)?);
        }
    }
    Ok(lines)
}

/// What the driver needs, and never writes itself.
fn set_modes(client: &mut RegisterClient, name: &str, id: u8) -> Result<Option<String>> {
    let mut changes = Vec::new();
    for (setting, value, words) in [
        (Setting::ReturnDelay, 0, "no return delay"),
        (Setting::OperatingMode, operating_mode::POSITION, "position control"),
    ] {
        if client.read(id, setting)? != value {
            client.write(id, setting, value)?;
            changes.push(words);
        }
    }
    Ok((!changes.is_empty()).then(|| format!("Set servo {id} ({name}) to {}.", changes.join(" and "))))
}

/// A new Dynamixel is told from the arm's by its baud rate.
fn adopt_turntable(client: &mut RegisterClient, backup: &mut Backup, record: ServoRecord) -> Result {
    let (id, baud) = (record.id, record.baud);
    if record.protocol == Protocol::Feetech {
        return Err(SetupError(format!(
            "the turntable's servo has no id {id} yet, and a new one has the same id as the arm's first. Connect it to the arm's \
             board by itself and run `jenga setup`; then connect the arm too, and run it again."
        )));
    }
    client.change_baud(NEW_BAUD)?;
    // It has its id already if an earlier run was cut short.
    let found_id = if client.has(NEW_ID)? { NEW_ID } else { id };
    if !client.has(found_id)? {
        return Err(SetupError(format!(
            "the turntable's servo answers neither as id {id} nor as a new one. Check its cable, or reset it with Dynamixel Wizard."
        )));
    }
    backup.keep(client, found_id, record)?;
    client.write(found_id, Setting::Id, id.into())?;
    client.write(id, Setting::Baud, BAUD_RATES.iter().position(|&rate| rate == baud).unwrap_or_default() as i32)
}

/// If the only Feetech servo found is a new one, makes it an SO-101's turntable and says so.
pub fn number_lone_servo(
    wires: &mut dyn Wires,
    found: &[(String, Device)],
    backup: &mut Backup,
) -> Result<Option<String>> {
    let is_lone = |device: &Device| matches!(device, Device::Servos(Protocol::Feetech, servos) if matches!(servos[..], [(NEW_ID, _)]));
    let Some((port, _)) = found.iter().find(|(_, device)| is_lone(device)) else { return Ok(None) };
    let preset = Rig::preset("so101").map_err(|error| SetupError(error.to_string()))?;
    let Some(Servo { id, .. }) = preset.servo(Role::Turntable) else { return Ok(None) };
    let mut client = RegisterClient::open(wires, port, Protocol::Feetech, BUS_BAUD)?;
    let record =
        ServoRecord { port: port.clone(), protocol: Protocol::Feetech, id, baud: BUS_BAUD, was: Default::default() };
    backup.keep(&mut client, NEW_ID, record)?;
    client.write(NEW_ID, Setting::Id, id.into())?;
    Ok(Some(format!(
        "Gave the lone servo the turntable's id, {id}. Now connect the arm too, and run `jenga setup` again."
    )))
}

fn align_twin(client: &mut RegisterClient, name: &str, Servo { id, twin_id, .. }: Servo) -> Result<Option<String>> {
    let Some(twin) = twin_id else { return Ok(None) };
    let facing = !client.read(id, Setting::DriveMode)? & drive_mode::REVERSED;
    let mode = client.read(twin, Setting::DriveMode)? & !drive_mode::REVERSED | facing;
    client.write(twin, Setting::DriveMode, mode)?;
    client.write(twin, Setting::ShadowId, id.into())?;

    let gap_counts = |client: &mut RegisterClient| {
        Ok::<_, SetupError>(client.read(id, Setting::Position)?.saturating_sub(client.read(twin, Setting::Position)?))
    };
    let (gap, offset) = (gap_counts(client)?, client.read(twin, Setting::HomingOffset)?);
    if gap.saturating_abs() <= ALIGNED_COUNTS {
        return Ok(None);
    }
    if gap.saturating_abs() <= MOST_MISALIGNED_COUNTS {
        // Which way an offset counts in a reversed servo is found by trying it.
        for step in [gap, -gap] {
            client.write(twin, Setting::HomingOffset, offset.saturating_add(step))?;
            if gap_counts(client)?.saturating_abs() <= ALIGNED_COUNTS {
                return Ok(Some(format!("Aligned the {name}'s two servos, which were {} counts apart.", gap.abs())));
            }
        }
        client.write(twin, Setting::HomingOffset, offset)?;
    }
    Err(SetupError(format!(
        "the {name}'s servos {id} and {twin} read {} counts apart, and cannot be aligned. Keep the arm still on its rest, and \
         check that the marks on their horns agree.",
        gap.unsigned_abs()
    )))
}
