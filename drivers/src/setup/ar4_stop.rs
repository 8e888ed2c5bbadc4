//! An AR4's own stop button is all that interrupts its homing, and the only stop that needs no host.

use firmware_proto::ar4::{Command, Lines, Model, Reply};

use super::discover::BOARD_BAUD;
use super::{Result, SetupError, Wires};

/// A minute.
const PATIENCE_TICKS: u32 = 6000;
const ASKING_TICKS: u32 = 10;

/// Has the owner press the button and release it. Nothing moves.
pub fn prove_ar4_stop(wires: &mut dyn Wires, path: &str, model: Model, mut tell: impl FnMut(&str)) -> Result {
    wires.connect(path, BOARD_BAUD)?;
    let (mut lines, question) = (Lines::default(), format!("{}{}", Command::Handshake(model), Command::ClearStop));
    for (latched, request, complaint) in [
        (
            true,
            "Press the AR4's own stop button, and leave it down. If it is down now, release it first.",
            "the AR4's own stop button did nothing for a minute. Wire one that joins the Teensy's pin 39 to GND when \
             it is pressed, and run setup again.",
        ),
        (
            false,
            "Now release it.",
            "the AR4's own stop button stayed down for a minute. Release it, and run setup again.",
        ),
    ] {
        tell(request);
        let mut heard = false;
        for tick in 0..PATIENCE_TICKS {
            for byte in wires.exchange(if tick % ASKING_TICKS == 0 { question.as_bytes() } else { &[] })? {
                heard |= lines.push(byte).and_then(Reply::parse) == Some(Reply::Stop(latched));
            }
            if heard {
                break;
            }
        }
        heard.then_some(()).ok_or_else(|| SetupError(complaint.into()))?;
    }
    Ok(())
}
