//! The gearmotor's form, against recordings of a real STS3250 that swings a pendulum (Rhoban/bam).

use serde::Deserialize;
use tower::GRAVITY_M_S2;

use crate::plant::gearmotor::Gearmotor;

const STEP_S: f64 = 0.001;

#[derive(Deserialize)]
struct Recording {
    mass: f64,
    length: f64,
    kp: f64,
    vin: f64,
    entries: Vec<Entry>,
}

#[derive(Deserialize)]
struct Entry {
    timestamp: f64,
    position: f64,
    goal_position: f64,
    torque_enable: bool,
}

fn read(name: &str) -> Recording {
    let path = format!("{}/../../shared/data/servos/pendulum-sts3250-{name}.json", env!("CARGO_MANIFEST_DIR"));
    serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap()
}

/// The servo is driven by the recorded goals alone, each of which acts after a delay.
fn rms_error_deg(recording: &Recording, values: &[f64; 9]) -> f64 {
    let [
        nm_per_v,
        braking_nm_s,
        rotor,
        viscous_nm_s,
        friction_nm,
        friction_share,
        stiction_nm,
        stiction_share,
        delay_s,
    ] = *values;
    let Recording { mass, length, kp, vin, entries } = recording;
    let motor = Gearmotor {
        nm_per_v,
        braking_nm_s,
        inertia_kg_m2: rotor + mass * length * length,
        viscous_nm_s,
        friction_nm,
        friction_share,
        stiction_nm,
        stiction_share,
        stiction_fades_rad_s: 2.6,
        rated_share: 1.0,
    };
    let (mut time_s, mut angle_rad, mut speed_rad_s, mut acting, mut squares) = (0.0, entries[0].position, 0.0, 0, 0.0);
    for entry in entries {
        while time_s < entry.timestamp {
            acting += usize::from(entries.get(acting + 1).is_some_and(|next| next.timestamp + delay_s <= time_s));
            let duty = ((entries[acting].goal_position - angle_rad) * kp * 0.166).clamp(-0.97, 0.97);
            let motor_nm = motor.torque_nm(entries[acting].torque_enable.then_some(duty * vin), speed_rad_s);
            speed_rad_s =
                motor.speed_after(STEP_S, speed_rad_s, motor_nm, -mass * GRAVITY_M_S2 * length * angle_rad.sin());
            angle_rad += speed_rad_s * STEP_S;
            time_s += STEP_S;
        }
        squares += (angle_rad - entry.position).powi(2);
    }
    (squares / entries.len() as f64).sqrt().to_degrees()
}

#[test]
#[ignore = "needs ../shared"]
fn fitted_to_two_real_recordings_it_predicts_two_others_within_a_degree() {
    use rand::{Rng, SeedableRng};
    let fitted = ["lift-and-drop-12h23m42", "sin-time-square-12h24m55"].map(read);
    let cost = |values: &[f64; 9]| fitted.iter().map(|recording| rms_error_deg(recording, values).powi(2)).sum::<f64>();
    let mut best = [0.6, 0.8, 0.02, 0.03, 0.1, 0.1, 0.03, 0.05, 0.01];
    let (mut least, mut random) = (cost(&best), rand_chacha::ChaCha8Rng::seed_from_u64(1));
    for _ in 0..8000 {
        let reach = 10.0_f64.powf(random.random_range(-2.5..-0.2));
        let tried =
            best.map(|value| value * if random.random() { random.random_range(-reach..reach).exp() } else { 1.0 });
        if let Some(lower) = Some(cost(&tried)).filter(|&cost| cost < least) {
            (best, least) = (tried, lower);
        }
    }
    let predicted = ["sin-sin-12h23m27", "up-and-down-12h27m27"].map(|name| rms_error_deg(&read(name), &best));
    println!("{best:.4?}: fitted {:.2?}°, predicted {predicted:.2?}°", fitted.map(|one| rms_error_deg(&one, &best)));
    assert!(predicted.iter().all(|&error_deg| error_deg < 1.0), "{predicted:?}");
}
