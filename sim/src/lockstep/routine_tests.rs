//! Each routine against the simulated rig, with the mistakes that builders make.

use std::time::Duration;

use controller::event::{Game, Input, Output};
use controller::routine::{Finding, Routine};
use rig::{Health, Rig};
use tower::{GameEnd, Pose, Seat, Slot, Tower};

use super::calibrated::{WEIGHT_KG, calibrated_world_in};
use super::owner::{Performed, perform, perform_answering};
use super::{DryRun, Onlooker};
use crate::{EXAMPLE_LEROBOT, Errors, Mistake, Setup, World};

const CALIBRATE: Routine = Routine::Calibrate { weight_kg: WEIGHT_KG };

/// With no tower, which is the dearest part of a world.
fn assembled(preset: &str, seed: u64, mistakes: &[Mistake]) -> World {
    assembled_from(&Rig::preset(preset).unwrap(), seed, mistakes)
}

fn assembled_from(rig: &Rig, seed: u64, mistakes: &[Mistake]) -> World {
    let start = Some(Tower { size: rig.blocks().size, blocks: Vec::new() });
    World::as_assembled(rig, Setup { seed, start, ..Setup::default() }, mistakes).unwrap()
}

fn run(world: World, routine: Routine) -> Performed {
    perform(world, routine, |_, _| {}).unwrap()
}

fn complaints(performed: &Performed) -> String {
    let failed = performed.findings.iter().filter_map(|finding| match finding {
        Finding::Checked(check) if check.health != Health::Sound => Some(check.to_string()),
        _ => None,
    });
    failed.chain(performed.played.fault.clone()).collect()
}

#[test]
fn the_doctor_passes_a_sound_rig_of_each_preset() {
    for preset in ["starter", "wx250s", "so101", "ar4"] {
        let examined = run(assembled(preset, 1, &[]), Routine::Doctor);
        assert_eq!((complaints(&examined).as_str(), examined.played.end), ("", GameEnd::Done), "{preset}");
        for part in ["stop", "camera delay"] {
            assert!(
                examined
                    .findings
                    .iter()
                    .any(|finding| matches!(finding, Finding::Checked(check) if check.part == part))
            );
        }
    }
}

#[test]
fn the_doctor_names_each_mistake() {
    let named = [
        // The forearm's roll shows only to the camera, and the others already on the rest.
        (3, Mistake::ReversedJoint, ["forearm_roll", "`reversed = true`"]),
        (6, Mistake::ReversedJoint, ["waist", "`reversed = true`"]),
        (2, Mistake::ReversedJoint, ["elbow", "`reversed = true`"]),
        (1, Mistake::WrongId, ["no answer", "turntable"]),
        (1, Mistake::LooseCamera, ["camera is loose", "Tighten"]),
        (1, Mistake::BackwardsCell, ["load cell", "wired backwards"]),
    ];
    for (seed, mistake, words) in named {
        let said = complaints(&run(assembled("wx250s", seed, &[mistake]), Routine::Doctor));
        assert!(words.iter().all(|word| said.contains(word)), "{mistake:?}: {said}");
    }
}

#[test]
fn calibration_corrects_a_small_print_and_a_backwards_cell_and_then_repairs_a_bumped_camera() {
    let mistakes = [Mistake::SmallPrint, Mistake::BackwardsCell];
    let calibrated = run(assembled("wx250s", 2, &mistakes), CALIBRATE);
    let (found, truth) = (calibrated.calibration().unwrap(), calibrated.world.true_calibration());
    assert_eq!(calibrated.played.end, GameEnd::Done);
    assert!((found.measured.print_scale - 0.96).abs() < 0.005, "{found:?}");
    assert!(found.newtons_per_unit < 0.0 && (found.newtons_per_unit / truth.newtons_per_unit - 1.0).abs() < 0.01);
    assert!((found.measured.probe_spring_n_per_m / truth.measured.probe_spring_n_per_m - 1.0).abs() < 0.08);

    let (mut world, mut bumped) = (assembled("wx250s", 2, &mistakes), found.clone());
    bumped.camera.table_from_camera *= Pose::new([0.01, -0.005, 0.005].into(), [0.03, 0.05, 0.02].into());
    world.hand_over(bumped.applied_to(world.rig()));
    let repaired = run(world, Routine::CalibrateCamera);
    let off = found.camera.table_from_camera.inv_mul(&repaired.calibration().unwrap().camera.table_from_camera);
    assert!(off.translation.vector.norm() < 0.002 && off.rotation.angle() < 0.004, "{off}");
    assert!(repaired.played.game_time_s < 90.0);
}

#[test]
fn a_short_arm_finds_a_way_from_its_rest_to_its_poses() {
    assert_eq!(run(assembled("so101", 101, &[]), CALIBRATE).played.fault, None);
}

fn owners_so101() -> Rig {
    let mut rig = Rig::preset("so101").unwrap();
    rig.import_lerobot(EXAMPLE_LEROBOT).unwrap();
    rig
}

struct Nobody;

impl Onlooker for Nobody {
    fn exchange(&mut self, _now: Duration, _inputs: Vec<Input>, _outputs: &[Output]) {}
}

#[test]
fn an_so101_as_lerobot_left_it_is_examined_and_calibrated_and_moves_three_blocks() {
    let (rig, seed) = (owners_so101(), 2);
    assert_eq!(complaints(&run(assembled_from(&rig, seed, &[]), Routine::Doctor)), "");
    let world = calibrated_world_in(None, &rig, Setup { seed, ..Setup::default() }).unwrap();
    // So far from mid-scale that the encoder's seam lies inside the tool's travel.
    let roll = world.rig().arm.joints[4].servo;
    assert!(roll.zero_counts.abs_diff(2048) > 750 && world.rig().as_built().zeros_rad[4].abs() < 0.001, "{roll:?}");
    let game = Game { players: vec![Seat::Robot], max_moves: Some(3), ..Game::default() };
    let played = DryRun::new(world, game).unwrap().play(&mut Nobody);
    assert_eq!((played.robot_moves, played.end, played.fault), (3, GameEnd::MaxMoves, None));
}

#[test]
fn a_tool_that_was_not_set_level_is_noticed_before_it_is_rolled() {
    for seed in 0..3 {
        let said = complaints(&run(assembled_from(&owners_so101(), seed, &[Mistake::RolledTool]), CALIBRATE));
        assert!(said.contains("probe must point level"), "{seed}: {said}");
    }
}

#[test]
fn a_blurred_board_is_read() {
    let calibrated = super::calibrated::calibrate(
        &Rig::preset("wx250s").unwrap(),
        &Setup { seed: 82, errors: Errors::Harsh, ..Setup::default() },
    )
    .unwrap();
    assert_eq!(calibrated.played.fault, None);
}

#[test]
fn calibration_refuses_what_it_cannot_correct() {
    for (mistake, words) in [
        (Mistake::SmallBoard, "printed at 96%"),
        (Mistake::LooseCamera, "camera is loose"),
        (Mistake::ReversedJoint, "wrist_angle turns the wrong way"),
    ] {
        let refusal = run(assembled("wx250s", 4, &[mistake]), CALIBRATE).calibration().unwrap_err().to_string();
        assert!(refusal.contains(words), "{mistake:?}: {refusal}");
    }
}

#[test]
fn a_kept_calibration_is_the_one_that_was_found_and_lets_the_probe_feel_a_block() {
    let (cache, rig) = (tempfile::tempdir().unwrap(), Rig::preset("wx250s").unwrap());
    let world = || calibrated_world_in(Some(cache.path()), &rig, Setup { seed: 3, ..Setup::default() }).unwrap();
    let (cold, warm) = (world(), world());
    assert_eq!((cold.rig(), std::fs::read_dir(cache.path()).unwrap().count()), (warm.rig(), 1));
    let probed = run(warm, Routine::Probe { slot: Slot::new(8, 1) });
    assert_eq!((probed.played.end, probed.played.probes), (GameEnd::Done, 1), "{:?}", probed.played.fault);
}

#[test]
fn jogging_takes_every_kind_of_step_but_none_into_the_tower() {
    let rig = Rig::preset("wx250s").unwrap();
    let start = Some(Tower { size: rig.blocks().size, blocks: Vec::new() });
    let world = World::new(&rig, Setup { seed: 1, start, ..Setup::default() }).unwrap();
    // Everything in the menu, then forward five times, and park.
    let answers = (0..10).chain([0; 5]).chain([10]).collect();
    let mut refused_at_m = Vec::new();
    let note = |finding: &Finding, world: &World| {
        if format!("{finding:?}").contains("Not that way") {
            refused_at_m.push(world.tip(arm::ToolEnd::Jaws).translation.x);
        }
    };
    let jogged = perform_answering(world, Routine::Jog { step_m: 0.02 }, answers, note).unwrap();
    assert_eq!((jogged.played.end, jogged.played.fault), (GameEnd::Done, None));
    // This rig is not calibrated, so it keeps 50 mm farther off.
    assert!(
        !refused_at_m.is_empty() && refused_at_m.iter().all(|x_m| (-0.15..-0.105).contains(x_m)),
        "{refused_at_m:?}"
    );
}

#[test]
fn the_letters_on_a_new_tower_are_not_taken_for_its_seams() {
    let rig = Rig::preset("wx250s").unwrap();
    let world = calibrated_world_in(None, &rig, Setup { seed: 464, ..Setup::default() }).unwrap();
    let probed = run(world, Routine::Probe { slot: Slot::new(1, 1) });
    let verdicts: Vec<_> = probed.findings.iter().filter(|finding| matches!(finding, Finding::Probed(_))).collect();
    assert!(format!("{verdicts:?}").contains("Loose"), "{verdicts:?}");
}

#[test]
fn calibration_finds_the_spring_of_a_finger_by_its_own_weight() {
    let mut rig = Rig::preset("starter").unwrap();
    rig.import_lerobot(EXAMPLE_LEROBOT).unwrap();
    let performed = run(assembled_from(&rig, 4, &[]), CALIBRATE);
    let (found, truth) = (performed.calibration().unwrap(), performed.world.true_calibration());
    let [found_n_per_m, true_n_per_m] = [found.measured, truth.measured].map(|it| it.probe_spring_n_per_m);
    assert!((found_n_per_m / true_n_per_m - 1.0).abs() < 0.12, "{found_n_per_m} for {true_n_per_m}");
    assert!(!performed.world.is_arm_left_warming());
}
