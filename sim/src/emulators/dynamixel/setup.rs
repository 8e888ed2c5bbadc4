//! How a servo is set up, and what it aims for.

/// A servo as it is found, with its torque off.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ServoSetup {
    pub id: u8,
    pub model: u16,
    /// The id of the servo whose joint and goals this one shares.
    pub secondary_id: Option<u8>,
    pub reversed: bool,
    /// As the host would read it.
    pub position_counts: f64,
    pub pwm_mode: bool,
}

/// What a servo's own controller is aiming for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Drive {
    /// After the profile, counted as in [`ServoSetup`].
    pub setpoint_counts: f64,
    /// The register's value: 800 from the factory on an XM430, 640 on an XL430.
    pub p_gain: f64,
    /// The share of its stall torque that it may use.
    pub torque_share: f64,
}
