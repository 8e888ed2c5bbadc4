//! The page, built into the program.

const SCRIPT: &str = "text/javascript; charset=utf-8";

macro_rules! served {
    ($name:literal, $kind:expr) => {
        (concat!("/", $name), $kind, include_str!(concat!("../../page/", $name)))
    };
}

/// Each file's path, media type and text.
pub(super) const FILES: &[(&str, &str, &str)] = &[
    ("/", "text/html; charset=utf-8", include_str!("../../page/index.html")),
    served!("style.css", "text/css; charset=utf-8"),
    served!("icon.svg", "image/svg+xml"),
    served!("audience.js", SCRIPT),
    served!("bank.js", SCRIPT),
    served!("blocks.js", SCRIPT),
    served!("camera.js", SCRIPT),
    served!("charts.js", SCRIPT),
    served!("controls.js", SCRIPT),
    served!("dom.js", SCRIPT),
    served!("geometry.js", SCRIPT),
    served!("identity.js", SCRIPT),
    served!("main.js", SCRIPT),
    served!("photo.js", SCRIPT),
    served!("seat.js", SCRIPT),
    served!("server.js", SCRIPT),
    served!("sound.js", SCRIPT),
    served!("story.js", SCRIPT),
    served!("timeline.js", SCRIPT),
    served!("tower.js", SCRIPT),
    served!("words.js", SCRIPT),
];
