//! Changing a rig file, while its comments and its layout stay.

use toml::{Table, Value};
use toml_edit::{DocumentMut, Item, TableLike};

use super::{Rig, RigError};

impl Rig {
    /// `text`, which reads as `before`, with every value changed that differs in this rig.
    pub fn written_over(&self, text: &str, before: &Self) -> Result<String, RigError> {
        self.check()?;
        let failed = |error: &dyn std::fmt::Display| RigError::key("the rig file", error);
        let mut document: DocumentMut = text.parse().map_err(|error| failed(&error))?;
        // Servos that a LeRobot file filled in are written out with what was measured against them, or it would replace them.
        let (written, mut before) = (super::file::parse(text)?, before.clone());
        if written.arm.calibration.is_some() && self.measured.is_some() {
            (before.arm.joints, before.jaws) = (written.arm.joints, written.jaws);
        }
        let [old, new] = [&before, self].map(|rig| Table::try_from(rig).map_err(|error| failed(&error)));
        carry_over(document.as_table_mut(), &old?, &new?);
        Ok(document.to_string())
    }
}

fn carry_over(written: &mut dyn TableLike, old: &Table, new: &Table) {
    old.keys().filter(|key| !new.contains_key(*key)).for_each(|key| drop(written.remove(key)));
    for (key, value) in new.iter().filter(|(key, value)| old.get(*key) != Some(value)) {
        let item = written.entry(key).or_insert(Item::None);
        change(item, old.get(key), value);
    }
}

fn change(item: &mut Item, old: Option<&Value>, new: &Value) {
    match (old, new) {
        (_, Value::Table(new)) => {
            let old = old.and_then(Value::as_table).filter(|_| !item.is_none()).cloned().unwrap_or_default();
            if let Some(written) = item.or_insert(toml_edit::table()).as_table_like_mut() {
                carry_over(written, &old, new);
            }
        }
        (Some(Value::Array(old)), Value::Array(new)) if old.len() == new.len() && item.is_array_of_tables() => {
            let written = item.as_array_of_tables_mut().into_iter().flat_map(|tables| tables.iter_mut());
            for (written, pair) in written.zip(old.iter().zip(new)) {
                if let (Value::Table(old), Value::Table(new)) = pair {
                    carry_over(written, old, new);
                }
            }
        }
        _ => {
            let Ok(mut value) = new.to_string().parse::<toml_edit::Value>() else { return };
            if let Some(earlier) = item.as_value() {
                *value.decor_mut() = earlier.decor().clone();
            }
            *item = Item::Value(value);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::MeasuredSection;

    #[test]
    fn only_what_changed_is_written_and_comments_stay() {
        let text = include_str!("../presets/wx250s.toml").replace("base_yaw_rad = 0.0", "base_yaw_rad = 0.0 # by eye");
        let before = Rig::from_toml(&text).unwrap();
        assert_eq!(before.written_over(&text, &before).unwrap(), text);

        let mut after = before.clone();
        after.arm.base_yaw_rad = 0.02;
        after.arm.joints[2].droop_rad_per_nm = 0.011;
        after.arm.joints[0].servo.reversed = true;
        after.camera.intrinsics.focal_px = [961.5, 961.25];
        after.force.as_mut().unwrap().port = "a \"port\"".into();
        after.measured = Some(MeasuredSection { print_scale: 0.96, ..MeasuredSection::default() });
        let written = after.written_over(&text, &before).unwrap();
        assert_eq!(Rig::from_toml(&written).unwrap(), after);
        assert!(written.starts_with("# A WidowX") && written.contains("base_yaw_rad = 0.02 # by eye"), "{written}");
        assert_eq!(Rig::from_toml(&before.written_over(&written, &after).unwrap()).unwrap(), before);
    }
}
