//! Fixing a webcam's exposure, white balance and focus, which it forgets whenever it loses power.

use super::error::Problem;

/// V4L2's values for the exposure's mode.
const EXPOSURE_MANUAL: i32 = 1;
const EXPOSURE_AUTOMATIC: i32 = 3;
/// In V4L2's units of 0.1 ms. It fits into a frame at 30 Hz, and spans whole flickers of 50 Hz mains.
const LONGEST_EXPOSURE: i32 = 300;
/// A camera cuts a value to its control's range, which is how the range is found.
const ABOVE_ANY_RANGE: i32 = 65_535;
/// Frames that the camera takes to find the light, and a new setting to show.
const ADAPTING_FRAMES: u32 = 30;
const SETTLING_FRAMES: u32 = 6;
/// Of the brightness that the camera chose itself.
const BRIGHTNESS_WITHIN: f64 = 0.15;
const DARK_SHARE: f64 = 0.5;
const BISECTIONS: u32 = 6;
/// The first round of focusing tries this many parts of the range, and each later one halves the step.
const FOCUS_PARTS: i32 = 8;
const FOCUS_ROUNDS: u32 = 4;
const LEAST_RATE_HZ: f64 = 27.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Control {
    ExposureMode,
    Exposure,
    Gain,
    AutoWhiteBalance,
    WhiteBalance,
    Autofocus,
    Focus,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct View {
    pub brightness: f64,
    /// Of the picture's middle.
    pub sharpness: f64,
    /// As the frames truly came.
    pub rate_hz: f64,
}

pub(super) trait Controls {
    /// False if the camera lacks the control, or refuses.
    fn set(&mut self, control: Control, value: i32) -> bool;
    fn get(&mut self, control: Control) -> Option<i32>;
    /// The last of so many frames.
    fn view_after(&mut self, frames: u32) -> Result<View, Problem>;
}

#[derive(Debug)]
pub(super) struct Locked {
    /// `None` for a lens that is fixed.
    pub focus: Option<i32>,
    /// What falls short, as sentences about "it".
    pub warnings: Vec<String>,
}

/// Without a `focus`, it looks for the sharpest.
pub(super) fn lock(camera: &mut impl Controls, focus: Option<i32>) -> Result<Locked, Problem> {
    let mut warnings = Vec::new();
    // The camera remembers the last run's locks.
    camera.set(Control::ExposureMode, EXPOSURE_AUTOMATIC);
    camera.set(Control::AutoWhiteBalance, 1);
    let adapted = camera.view_after(ADAPTING_FRAMES)?.brightness;

    let white_balance = camera.get(Control::WhiteBalance);
    if !camera.set(Control::AutoWhiteBalance, 0) {
        warnings.push("its white balance cannot be locked. Keep the light steady.".into());
    } else if let Some(value) = white_balance {
        camera.set(Control::WhiteBalance, value);
    }
    match lock_exposure(camera, adapted)? {
        None => warnings.push("its exposure cannot be locked. Keep the light steady.".into()),
        Some(brightness) if brightness < DARK_SHARE * adapted => {
            warnings.push("its picture is dark at full speed. Add light.".into());
        }
        Some(_) => {}
    }
    // Focusing changes the focal length, so the focus must be the one that was calibrated.
    camera.set(Control::Autofocus, 0);
    let focus = match focus {
        Some(focus) if camera.set(Control::Focus, focus) => Some(focus),
        Some(_) => return Err(Problem::NoFocus),
        None => find_focus(camera)?,
    };
    let rate_hz = camera.view_after(ADAPTING_FRAMES)?.rate_hz;
    if rate_hz < LEAST_RATE_HZ {
        warnings.push(format!(
            "it gives only {rate_hz:.0} frames a second, so the robot will be slow. Add light, give it a USB port of \
             its own, and check that it offers MJPG at this size."
        ));
    }
    Ok(Locked { focus, warnings })
}

/// Returns the brightness that it got to. What the longest exposure lacks, the gain makes up.
fn lock_exposure(camera: &mut impl Controls, wanted: f64) -> Result<Option<f64>, Problem> {
    let exposure = camera.get(Control::Exposure).unwrap_or(LONGEST_EXPOSURE).min(LONGEST_EXPOSURE);
    if !(camera.set(Control::ExposureMode, EXPOSURE_MANUAL) && camera.set(Control::Exposure, exposure)) {
        camera.set(Control::ExposureMode, EXPOSURE_AUTOMATIC);
        return Ok(None);
    }
    // Many cameras do not report the exposure that they chose.
    let mut brightness = camera.view_after(SETTLING_FRAMES)?.brightness;
    if brightness > wanted * (1.0 + BRIGHTNESS_WITHIN) {
        return bisect(camera, Control::Exposure, [0, exposure], wanted).map(Some);
    }
    let is_dark = |brightness| brightness < wanted * (1.0 - BRIGHTNESS_WITHIN);
    if is_dark(brightness) && exposure < LONGEST_EXPOSURE {
        brightness = bisect(camera, Control::Exposure, [exposure, LONGEST_EXPOSURE], wanted)?;
    }
    if is_dark(brightness)
        && let (Some(gain), Some(most)) = (camera.get(Control::Gain), highest(camera, Control::Gain))
    {
        brightness = bisect(camera, Control::Gain, [gain, most], wanted)?;
    }
    Ok(Some(brightness))
}

fn bisect(
    camera: &mut impl Controls,
    control: Control,
    [mut low, mut high]: [i32; 2],
    wanted: f64,
) -> Result<f64, Problem> {
    let mut brightness = 0.0;
    for _ in 0..BISECTIONS {
        let middle = low.midpoint(high);
        camera.set(control, middle);
        brightness = camera.view_after(SETTLING_FRAMES)?.brightness;
        if (brightness - wanted).abs() <= BRIGHTNESS_WITHIN * wanted {
            break;
        }
        *if brightness < wanted { &mut low } else { &mut high } = middle;
    }
    Ok(brightness)
}

fn highest(camera: &mut impl Controls, control: Control) -> Option<i32> {
    camera.set(control, ABOVE_ANY_RANGE).then(|| camera.get(control))?
}

/// A camera need not report where its autofocus has put the lens, so the pictures are asked.
fn find_focus(camera: &mut impl Controls) -> Result<Option<i32>, Problem> {
    let Some(most) = highest(camera, Control::Focus) else { return Ok(None) };
    let (mut step, mut best) = (most / FOCUS_PARTS, (f64::MIN, 0));
    let mut candidates: Vec<_> = (0..=FOCUS_PARTS).rev().map(|part| part * step).collect();
    for _ in 0..FOCUS_ROUNDS {
        for candidate in candidates {
            camera.set(Control::Focus, candidate.clamp(0, most));
            let sharpness = camera.view_after(SETTLING_FRAMES)?.sharpness;
            if sharpness > best.0 {
                best = (sharpness, camera.get(Control::Focus).unwrap_or(candidate));
            }
        }
        step = (step + 1) / 2;
        candidates = vec![best.1 + step, best.1 - step];
    }
    camera.set(Control::Focus, best.1);
    Ok(Some(best.1))
}

#[cfg(test)]
mod tests {
    use super::*;

    const SHARPEST: i32 = 20;
    const GREY: f64 = 120.0;

    /// A Logitech C920's controls, with their ranges, steps and defaults. Each refuses a value while its automatic is on.
    struct C920 {
        /// The exposure that gives a grey picture without gain.
        needed_exposure: f64,
        reports_exposure: bool,
        has_lens_motor: bool,
        link_hz: f64,
        /// In the order of [`Control`].
        values: [i32; 7],
    }

    impl C920 {
        fn plugged_in(needed_exposure: f64) -> Self {
            let values = [EXPOSURE_AUTOMATIC, 250, 0, 1, 4000, 1, 0];
            Self { needed_exposure, reports_exposure: true, has_lens_motor: true, link_hz: 30.0, values }
        }

        fn value(&self, control: Control) -> i32 {
            self.values[control as usize]
        }
    }

    impl Controls for C920 {
        fn set(&mut self, control: Control, value: i32) -> bool {
            self.values[control as usize] = match control {
                Control::Autofocus | Control::Focus if !self.has_lens_motor => return false,
                Control::Exposure if self.value(Control::ExposureMode) != EXPOSURE_MANUAL => return false,
                Control::WhiteBalance if self.value(Control::AutoWhiteBalance) == 1 => return false,
                Control::Focus if self.value(Control::Autofocus) == 1 => return false,
                Control::Exposure => value.clamp(3, 2047),
                Control::Gain => value.clamp(0, 255),
                Control::WhiteBalance => value.clamp(2000, 6500),
                Control::Focus => (value.clamp(0, 250) + 2) / 5 * 5,
                _ => value,
            };
            true
        }

        fn get(&mut self, control: Control) -> Option<i32> {
            Some(self.value(control))
        }

        fn view_after(&mut self, _frames: u32) -> Result<View, Problem> {
            let mut exposure = f64::from(self.value(Control::Exposure));
            let mut light = exposure * (1.0 + f64::from(self.value(Control::Gain)) / 64.0) / self.needed_exposure;
            if self.value(Control::ExposureMode) == EXPOSURE_AUTOMATIC {
                (exposure, light) = (self.needed_exposure.min(667.0), 1.0);
                if self.reports_exposure {
                    self.values[Control::Exposure as usize] = exposure as i32;
                }
            }
            if self.value(Control::AutoWhiteBalance) == 1 {
                self.values[Control::WhiteBalance as usize] = 3100;
            }
            let blur = f64::from((self.value(Control::Focus) - SHARPEST).abs());
            let brightness = (GREY * light.powf(0.45)).min(255.0);
            Ok(View { brightness, sharpness: 1.0 / (10.0 + blur), rate_hz: self.link_hz.min(1e4 / exposure) })
        }
    }

    #[test]
    fn in_any_usual_light_everything_is_locked_at_full_speed_and_brightness() {
        for (needed_exposure, reports_exposure) in
            [20.0, 150.0, 667.0, 1200.0].into_iter().flat_map(|light| [(light, true), (light, false)])
        {
            let camera = &mut C920 { reports_exposure, ..C920::plugged_in(needed_exposure) };
            assert_eq!(lock(camera, None).unwrap().warnings, [""; 0]);
            let view = camera.view_after(1).unwrap();
            assert!(
                view.rate_hz == 30.0 && (view.brightness / GREY - 1.0).abs() <= 0.15,
                "{needed_exposure}: {view:?}"
            );
            let locks = [Control::ExposureMode, Control::AutoWhiteBalance, Control::WhiteBalance, Control::Autofocus];
            assert_eq!(locks.map(|control| camera.value(control)), [EXPOSURE_MANUAL, 0, 3100, 0]);
        }
    }

    #[test]
    fn the_sharpest_focus_is_found_and_a_kept_one_is_set_after_a_restart() {
        for (kept, focus) in [(None, SHARPEST), (Some(35), 35)] {
            let camera = &mut C920::plugged_in(150.0);
            assert_eq!((lock(camera, kept).unwrap().focus, camera.value(Control::Focus)), (Some(focus), focus));
        }
        let fixed = || C920 { has_lens_motor: false, ..C920::plugged_in(150.0) };
        assert_eq!(lock(&mut fixed(), None).unwrap().focus, None);
        assert_eq!(lock(&mut fixed(), Some(35)).unwrap_err(), Problem::NoFocus);
    }

    #[test]
    fn a_dark_room_and_a_slow_link_are_named() {
        let slow = C920 { link_hz: 10.0, ..C920::plugged_in(150.0) };
        for (mut camera, words) in [(C920::plugged_in(20_000.0), "dark"), (slow, "only 10 frames")] {
            assert!(lock(&mut camera, None).unwrap().warnings.concat().contains(words));
        }
    }
}
