//! Reads and writes one register of one servo, and waits for the answer.

use firmware_proto::dynamixel::{self, registers as x};
use firmware_proto::feetech::{self, registers as sts};
use rig::Protocol;
use serde::{Deserialize, Serialize};

use super::{Result, SetupError, Wires};

/// Outlasts an FTDI adapter's 16 ms, and a servo's writing to its EEPROM.
const PATIENCE_TICKS: usize = 4;
const TRIES: usize = 4;

/// What setup may read or change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Setting {
    Model,
    Torque,
    Position,
    Lock,
    ReturnDelay,
    DriveMode,
    OperatingMode,
    ShadowId,
    HomingOffset,
    /// These two come last, since after them the servo answers elsewhere.
    Id,
    Baud,
}

impl Setting {
    /// What setup may change for good. A game writes no Dynamixel's EEPROM, and locks a Feetech's first.
    pub fn lasting(protocol: Protocol) -> &'static [Self] {
        match protocol {
            Protocol::Dynamixel => &[
                Self::ReturnDelay,
                Self::DriveMode,
                Self::OperatingMode,
                Self::ShadowId,
                Self::HomingOffset,
                Self::Id,
                Self::Baud,
            ],
            Protocol::Feetech => &[Self::Id],
            Protocol::Ar4 | Protocol::Ar4Gripper => &[],
        }
    }

    fn of_dynamixel(self) -> Option<x::Register> {
        Some(match self {
            Self::Model => x::MODEL,
            Self::Torque => x::TORQUE,
            Self::Position => x::POSITION,
            Self::Lock => return None,
            Self::ReturnDelay => x::RETURN_DELAY,
            Self::DriveMode => x::DRIVE_MODE,
            Self::OperatingMode => x::OPERATING_MODE,
            Self::ShadowId => x::SHADOW_ID,
            Self::HomingOffset => x::HOMING_OFFSET,
            Self::Id => x::ID,
            Self::Baud => x::BAUD,
        })
    }

    fn of_feetech(self) -> Option<sts::Register> {
        match self {
            Self::Model => Some(sts::MODEL),
            Self::Torque => Some(sts::TORQUE),
            Self::Lock => Some(sts::LOCK),
            Self::Id => Some(sts::ID),
            _ => None,
        }
    }
}

pub struct RegisterClient<'a> {
    wires: &'a mut dyn Wires,
    path: &'a str,
    protocol: Protocol,
    /// Spent waiting for answers.
    ticks: u32,
}

impl<'a> RegisterClient<'a> {
    pub fn open(wires: &'a mut dyn Wires, path: &'a str, protocol: Protocol, baud: u32) -> Result<Self> {
        wires.connect(path, baud)?;
        Ok(Self { wires, path, protocol, ticks: 0 })
    }

    pub fn change_baud(&mut self, baud: u32) -> Result {
        self.wires.connect(self.path, baud)
    }

    /// The model of the servo with this id, if one answers in so many tries.
    pub fn find(&mut self, id: u8, tries: usize) -> Result<Option<u16>> {
        Ok(self.try_to_read(id, Setting::Model, tries)?.map(|model| model as u16))
    }

    pub fn has(&mut self, id: u8) -> Result<bool> {
        Ok(self.find(id, TRIES)?.is_some())
    }

    /// How many ticks one answer takes, if it comes.
    pub fn time_answer(&mut self, id: u8) -> Result<Option<u32>> {
        self.ticks = 0;
        Ok(self.find(id, 1)?.map(|_| self.ticks))
    }

    pub fn read(&mut self, id: u8, setting: Setting) -> Result<i32> {
        let silent = SetupError(format!("no answer from servo {id} on {}. Check its cable and its power.", self.path));
        self.try_to_read(id, setting, TRIES)?.ok_or(silent)
    }

    /// Writes until the value reads back. After a new id or baud rate, the servo is looked for there.
    pub fn write(&mut self, id: u8, setting: Setting, value: i32) -> Result {
        if self.read(id, setting)? == value {
            return Ok(());
        }
        if self.read(id, Setting::Torque)? != 0 {
            return Err(SetupError(format!(
                "servo {id} has its torque on, so it cannot be changed. Run `jenga park`, or support the arm and switch it off and on."
            )));
        }
        let rate = |value: i32| x::BAUD_RATES.get(value as usize).copied().filter(|_| setting == Setting::Baud);
        let (old_baud, new_id) = (rate(self.read(id, setting)?), if setting == Setting::Id { value as u8 } else { id });
        for _ in 0..TRIES {
            self.send(id, Setting::Lock, 0)?;
            self.send(id, setting, value)?;
            rate(value).map(|baud| self.change_baud(baud)).transpose()?;
            if self.try_to_read(new_id, setting, TRIES)? == Some(value) {
                return self.send(new_id, Setting::Lock, 1);
            }
            old_baud.map(|baud| self.change_baud(baud)).transpose()?;
        }
        Err(SetupError(format!(
            "servo {id} did not take {value} as its {setting:?}. Check its cable and its power, and try again."
        )))
    }

    /// Does nothing for a setting that this make lacks.
    fn send(&mut self, id: u8, setting: Setting, value: i32) -> Result {
        let mut request = Vec::new();
        match (self.protocol, setting.of_dynamixel(), setting.of_feetech()) {
            (Protocol::Dynamixel, Some(register), _) => {
                let data: Vec<_> = register.encode(value).collect();
                let _ =
                    dynamixel::Instruction::Write { address: register.address(), data: &data }.encode(id, &mut request);
            }
            (Protocol::Feetech, _, Some(register)) => {
                let data: Vec<_> = register.encode(value).collect();
                let _ =
                    feetech::Instruction::Write { address: register.address(), data: &data }.encode(id, &mut request);
            }
            _ => return Ok(()),
        }
        self.ask(&request, 1, |_| None).map(drop)
    }

    fn try_to_read(&mut self, id: u8, setting: Setting, tries: usize) -> Result<Option<i32>> {
        let mut request = Vec::new();
        match (self.protocol, setting.of_dynamixel(), setting.of_feetech()) {
            (Protocol::Dynamixel, Some(register), _) => {
                let (address, length) = (register.address(), register.size());
                let _ = dynamixel::Instruction::Read { address, length }.encode(id, &mut request);
                let (mut decoder, mut table) = (dynamixel::Decoder::default(), x::Table::default());
                self.ask(&request, tries, |byte| {
                    let status = dynamixel::Status::parse(&decoder.push(byte)?.ok()?)?;
                    (status.id == id && status.data.len() == usize::from(length)).then_some(())?;
                    table.bytes_mut(address, length.into())?.copy_from_slice(status.data);
                    Some(table.get(register))
                })
            }
            (Protocol::Feetech, _, Some(register)) => {
                let (address, length) = (register.address(), register.size());
                let _ = feetech::Instruction::Read { address, length }.encode(id, &mut request);
                let (mut decoder, mut table) = (feetech::Decoder::default(), sts::Table::default());
                self.ask(&request, tries, |byte| {
                    let status = feetech::Status::from(decoder.push(byte)?);
                    // Some adapters echo the request, which looks just like an answer.
                    (status.id == id && status.data.len() == usize::from(length) && status.data != [address, length])
                        .then_some(())?;
                    table.bytes_mut(address, length.into())?.copy_from_slice(status.data);
                    Some(table.get(register))
                })
            }
            _ => Ok(None),
        }
    }

    fn ask(&mut self, request: &[u8], tries: usize, mut hear: impl FnMut(u8) -> Option<i32>) -> Result<Option<i32>> {
        for tick in 0..tries * PATIENCE_TICKS {
            self.ticks += 1;
            let arrived = self.wires.exchange(if tick % PATIENCE_TICKS == 0 { request } else { &[] })?;
            if let Some(value) = arrived.into_iter().find_map(&mut hear) {
                // An answer does not say what it answers, so none to an earlier try may be left on its way.
                (0..tick / PATIENCE_TICKS * PATIENCE_TICKS).try_for_each(|_| self.wires.exchange(&[]).map(drop))?;
                return Ok(Some(value));
            }
        }
        Ok(None)
    }
}
