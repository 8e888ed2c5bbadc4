//! The calibration that `jenga calibrate` finds on a simulated rig, kept on disk so that each seed pays for it once.

use std::path::Path;

use calibration::Calibration;
use controller::routine::Routine;
use rig::{Rig, RigError};
use tower::{Seat, Tower, files};

use super::owner::{Performed, perform};
use crate::{Setup, World};

/// What the simulated owner hangs from the probe.
pub const WEIGHT_KG: f64 = 0.05;
const LARGEST_KEPT_BYTES: u64 = 64_000;

/// A world whose rig file holds what the calibration routine found in it, from frames and serial bytes alone.
/// A rig that has been calibrated already gets its twin. Results are kept under `~/.cache/jenga`, and the world is the same with or without them.
pub fn calibrated_world(rig: &Rig, setup: Setup) -> Result<World, RigError> {
    calibrated_world_in(dirs::cache_dir().map(|cache| cache.join("jenga/calibrations")).as_deref(), rig, setup)
}

/// The same with the results kept in this folder, or nowhere.
pub fn calibrated_world_in(cache: Option<&Path>, rig: &Rig, setup: Setup) -> Result<World, RigError> {
    if rig.measured.is_some() {
        return World::twin(rig, setup);
    }
    // People who play alone have no arm to calibrate their camera with.
    if !setup.seats().contains(&Seat::Robot) {
        return World::new(rig, setup);
    }
    let mut world = World::as_assembled(rig, setup.clone(), &[])?;
    let file = cache.and_then(|folder| Some(folder.join(file_name(rig, &setup)?)));
    let read = |file: &Path| serde_json::from_slice(&files::read_bytes(file, LARGEST_KEPT_BYTES).ok()?).ok();
    let calibration = match file.as_deref().and_then(read) {
        Some(kept) => kept,
        None => {
            let found = calibrate(rig, &setup)?.calibration()?;
            if let Some(Err(error)) = file.as_deref().map(|file| keep(file, &found)) {
                tracing::info!("the simulated calibration is not kept: {error}");
            }
            found
        }
    };
    world.hand_over(calibration.applied_to(world.rig()));
    Ok(world)
}

/// Runs the whole routine on this seed's rig.
pub fn calibrate(rig: &Rig, &Setup { seed, errors, engine, .. }: &Setup) -> Result<Performed, RigError> {
    let no_tower = Tower { size: rig.blocks().size, blocks: Vec::new() };
    let world =
        World::as_assembled(rig, Setup { seed, errors, engine, start: Some(no_tower), ..Setup::default() }, &[])?;
    perform(world, Routine::Calibrate { weight_kg: WEIGHT_KG }, |_, _| {})
}

/// Names all that the result depends on. The program is known by its size and its time, which is quicker than reading it.
fn file_name(rig: &Rig, Setup { seed, errors, engine, .. }: &Setup) -> Option<String> {
    let program = std::fs::metadata("/proc/self/exe").or_else(|_| std::fs::metadata(std::env::current_exe()?)).ok()?;
    let rig = Rig { play: Default::default(), ..rig.clone() };
    let key = serde_json::to_vec(&(program.len(), program.modified().ok()?, rig, errors, engine)).ok()?;
    Some(format!("{}-{seed}.json", &blake3::hash(&key).to_hex()[..16]))
}

fn keep(file: &Path, calibration: &Calibration) -> Result<(), Box<dyn std::error::Error>> {
    file.parent().map(std::fs::create_dir_all).transpose()?;
    Ok(files::write_atomically(file, &serde_json::to_vec(calibration)?)?)
}
