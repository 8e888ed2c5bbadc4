//! The names that USB devices keep from one day to the next.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

const USB_DEVICES: &str = "/sys/bus/usb/devices";
/// The maker's and the product's ids of the serial chip on most Nanos.
const CH340: [&str; 2] = ["1a86", "7523"];

/// One name for each device, in order: those in the folder `by_id`, or else those in the `by-path` beside it.
///
/// Devices without a serial number, such as CH340s, share one link by id, which leads to whichever came last. So if any
/// device has no such link, none of them can be trusted.
pub fn stable_names(by_id: &Path) -> Vec<String> {
    let mut names = links_in(by_id);
    let mut by_socket = links_in(&by_id.with_file_name("by-path"));
    // A board's video codecs are listed there too.
    by_socket.retain(|_, link| link.file_name().is_some_and(|name| name.to_string_lossy().contains("usb")));
    if by_socket.keys().any(|device| !names.contains_key(device)) {
        names.extend(by_socket);
    }
    let mut names: Vec<_> = names.into_values().map(|link| link.display().to_string()).collect();
    names.sort();
    names
}

/// A link for each device. A folder that is missing has none: the system removes it with its last device.
fn links_in(folder: &Path) -> BTreeMap<PathBuf, PathBuf> {
    let entries = std::path::absolute(folder).and_then(fs::read_dir).into_iter().flatten().flatten();
    let mut links: Vec<_> = entries.map(|entry| entry.path()).filter(|path| path.is_symlink()).collect();
    links.sort();
    links.into_iter().rev().map(|link| (fs::canonicalize(&link).unwrap_or_else(|_| link.clone()), link)).collect()
}

/// Sentences to add to the news that a port is missing, if its board is plugged in all the same.
pub fn taken_port_advice() -> &'static str {
    if !has_ch340_without_port(Path::new(USB_DEVICES)) {
        return "";
    }
    " A CH340 board is plugged in but has no port: most likely brltty has taken it for a braille display. Unless you \
     use one, run `sudo apt-get remove brltty`, and plug the board in again."
}

fn has_ch340_without_port(usb_devices: &Path) -> bool {
    let inside = |folder: &Path| fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    inside(usb_devices).any(|device| {
        let id = |name| fs::read_to_string(device.join(name)).unwrap_or_default().trim().to_owned();
        let is_port = |path: PathBuf| path.file_name().is_some_and(|name| name.to_string_lossy().starts_with("ttyUSB"));
        ["idVendor", "idProduct"].map(id) == CH340 && !inside(&device).any(|interface| inside(&interface).any(is_port))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn devices_go_by_id_unless_one_has_no_such_name() {
        let folder = tempfile::tempdir().unwrap();
        let plug_in = |device: &str, links: &[&str]| {
            fs::write(folder.path().join(device), "").unwrap();
            for link in links.iter().map(|link| folder.path().join(link)) {
                fs::create_dir_all(link.parent().unwrap()).unwrap();
                let _ = fs::remove_file(&link);
                std::os::unix::fs::symlink(format!("../{device}"), link).unwrap();
            }
            let names = stable_names(&folder.path().join("by-id"));
            names.iter().map(|name| name.rsplit('/').next().unwrap().to_owned()).collect::<Vec<_>>()
        };
        assert_eq!(plug_in("codec", &["by-path/platform-codec"]), [""; 0]);
        assert_eq!(plug_in("tty0", &["by-id/usb-1a86", "by-path/pci-usb-1", "by-path/pci-usbv2-1"]), ["usb-1a86"]);
        assert_eq!(plug_in("tty1", &["by-id/usb-1a86", "by-path/pci-usb-2"]), ["pci-usb-1", "pci-usb-2"]);
        fs::remove_dir_all(folder.path().join("by-id")).unwrap();
        assert_eq!(plug_in("tty2", &["by-path/pci-usb-3"]).len(), 3);
    }

    #[test]
    fn a_ch340_whose_port_was_taken_is_noticed() {
        let folder = tempfile::tempdir().unwrap();
        let device = folder.path().join("1-2");
        fs::create_dir_all(device.join("1-2:1.0/ep_02")).unwrap();
        fs::write(device.join("idVendor"), "1a86\n").unwrap();
        assert!(!has_ch340_without_port(folder.path()));
        fs::write(device.join("idProduct"), "7523\n").unwrap();
        assert!(has_ch340_without_port(folder.path()));
        fs::create_dir(device.join("1-2:1.0/ttyUSB0")).unwrap();
        assert!(!has_ch340_without_port(folder.path()));
    }
}
