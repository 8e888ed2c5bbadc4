//! Reading and writing rig files.

use std::path::Path;

use tower::files::read_text;

use super::{Rig, RigError};

const FORMAT_VERSION: i64 = 1;
/// Room for a rig file with the largest makers' URDF inside it, many times over.
const MAX_FILE_BYTES: u64 = 1_000_000;

impl Rig {
    pub fn preset(name: &str) -> Result<Self, RigError> {
        Self::from_toml(Self::preset_text(name)?)
    }

    pub fn preset_text(name: &str) -> Result<&'static str, RigError> {
        match name {
            "wx250s" => Ok(include_str!("../presets/wx250s.toml")),
            "so101" => Ok(include_str!("../presets/so101.toml")),
            "ar4" => Ok(include_str!("../presets/ar4.toml")),
            "starter" => Ok(include_str!("../presets/starter.toml")),
            _ => Err(RigError(format!(
                "there is no preset named `{name}`. Use `starter`, `wx250s`, `so101` or `ar4`, or give a rig file."
            ))),
        }
    }

    /// Reads a rig file, and the URDF and calibration that it names relative to itself.
    pub fn load(path: &Path) -> Result<Self, RigError> {
        let text = read_text(path, MAX_FILE_BYTES).map_err(|error| RigError(error.to_string()))?;
        let read = |key, name: &str| {
            read_text(&path.with_file_name("").join(name), MAX_FILE_BYTES).map_err(|error| RigError::key(key, error))
        };
        let with_files = |mut rig: Self| {
            if rig.names_a_urdf_file() {
                rig.arm.urdf = read("arm.urdf", &rig.arm.urdf)?;
            }
            if let Some(name) = &rig.arm.calibration {
                rig.import_lerobot(&read("arm.calibration", name)?)?;
            }
            rig.check().map(|()| rig)
        };
        parse(&text).and_then(with_files).map_err(|error| RigError(format!("rig file {}: {error}", path.display())))
    }

    /// Reads a self-contained rig, such as [`Rig::to_toml`] writes. It opens no file.
    pub fn from_toml(text: &str) -> Result<Self, RigError> {
        let rig = parse(text)?;
        if rig.names_a_urdf_file() {
            return Err(RigError::key("arm.urdf", "here it must be a preset's name or the URDF itself, not a path."));
        }
        if rig.arm.calibration.is_some() {
            return Err(RigError::key("arm.calibration", "only a rig file can name one. Leave it out here."));
        }
        rig.check().map(|()| rig)
    }

    pub fn to_toml(&self) -> String {
        toml::to_string(self).expect("a rig holds only tables, text and small numbers")
    }

    fn names_a_urdf_file(&self) -> bool {
        arm::built_in_urdf(&self.arm.urdf).is_none() && !self.arm.urdf.trim_start().starts_with('<')
    }
}

pub(super) fn parse(text: &str) -> Result<Rig, RigError> {
    let malformed = |error: toml::de::Error| {
        RigError(format!("{}\nCorrect that line; docs/rig.md lists every key.", error.to_string().trim_end()))
    };
    // The version comes first, or a newer file's new keys would be called mistakes.
    match text.parse::<toml::Table>().map_err(malformed)?.get("format_version").and_then(toml::Value::as_integer) {
        Some(FORMAT_VERSION) => toml::from_str(text).map_err(malformed),
        Some(version) if version > FORMAT_VERSION => Err(RigError::key(
            "format_version",
            format!("{version} is newer than this jenga, which reads up to {FORMAT_VERSION}. Update jenga."),
        )),
        _ => Err(RigError::key(
            "format_version",
            format!("missing, misspelt or wrong. A rig file begins with `format_version = {FORMAT_VERSION}`."),
        )),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const PRESET: &str = include_str!("../presets/wx250s.toml");

    #[test]
    fn a_rig_with_its_own_urdf_becomes_self_contained() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("rig.toml");
        std::fs::write(&path, PRESET.replace("urdf = \"wx250s\"", "urdf = \"mine.urdf\"")).unwrap();
        let message = Rig::load(&path).unwrap_err().to_string();
        assert!(message.contains("rig.toml") && message.contains("mine.urdf"), "{message}");

        std::fs::write(folder.path().join("mine.urdf"), arm::built_in_urdf("wx250s").unwrap()).unwrap();
        let rig = Rig::load(&path).unwrap();
        assert_eq!(Rig::from_toml(&rig.to_toml()).unwrap(), rig);
        assert_eq!(rig.kinematics().unwrap(), Rig::preset("wx250s").unwrap().kinematics().unwrap());
    }

    #[test]
    fn a_finger_is_refused_at_a_speed_that_needs_a_stop_button_and_beside_the_full_tools_parts() {
        let text = Rig::preset_text("starter").unwrap();
        Rig::preset("starter").unwrap().require_needed_parts().unwrap();
        for (changed, named) in [
            (text.replace("max_speed_rad_s = 1.2", "max_speed_rad_s = 2.4"), "no stop button"),
            (format!("{text}[jaws]\nservo = {{ id = 6, model = 777 }}"), "`[jaws]`"),
        ] {
            let message = Rig::from_toml(&changed).unwrap_err().to_string();
            assert!(message.contains(named), "{message}");
        }
    }

    #[test]
    fn the_jaws_the_turntable_and_the_load_cell_may_each_be_left_out() {
        for preset in ["wx250s", "so101", "ar4"] {
            let whole = Rig::preset(preset).unwrap();
            whole.require_needed_parts().unwrap();
            for section in ["jaws", "turntable", "force"] {
                let mut file: toml::Table = whole.to_toml().parse().unwrap();
                file.remove(section).unwrap();
                let rig = Rig::from_toml(&file.to_string()).unwrap();
                assert_eq!(Rig::from_toml(&rig.to_toml()).unwrap(), rig);

                let message = rig.require_needed_parts().err().map_or(String::new(), |error| error.to_string());
                assert_eq!(message.contains(&format!("[{section}]")), section != "jaws", "{message}");
                assert!(rig.servos().eq(whole.servos().filter(|(_, name, _)| *name != section)));
                assert!(rig.buses().into_iter().flat_map(|bus| bus.servos).eq(rig.servos().map(|(role, ..)| role)));
                assert_eq!(rig.ports().len(), rig.buses().len() + usize::from(section != "force"));
                assert_eq!(rig.table_travel_rad() == 0.0, section == "turntable");
                assert_eq!(rig.protocol(crate::Role::Jaws).is_none(), section == "jaws");
                assert_eq!(rig.has_stop_button(), whole.has_stop_button() && section != "force");
            }
        }
    }

    #[test]
    fn mistakes_are_named() {
        let cases = [
            ("baud = 1000000", "buad = 1000000", "buad"),
            ("format_version = 1", "format_version = 2\nnew_key = 1", "Update jenga"),
            ("format_version = 1", "formatversion = 1", "format_version"),
            ("id = 9,", "id = 8,", "id 8"),
            ("name = \"elbow\"", "name = \"knee\"", "elbow"),
            ("held_joint = \"forearm_roll\"", "", "held_joint"),
            ("park_rad = 1.279", "park_rad = 73.3", "park_rad"),
            ("length_m = 0.075", "length_m = 75", "blocks.length_m"),
            ("count = 54", "count = 55", "blocks.count"),
            ("latency_s = 0.12", "latency_s = nan", "camera.latency_s"),
            ("0.652059]", "0.1]", "camera.orientation"),
            ("width_px = 720", "width_px = 0", "width_px"),
        ];
        for (right, wrong, expected) in cases {
            let message = Rig::from_toml(&PRESET.replace(right, wrong)).unwrap_err().to_string();
            assert!(message.contains(expected), "{wrong}: {message}");
        }
    }
}
