//! Which crate may use which, and which file.

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

use crate::imports::{circles, files_using};

/// A crate uses only those before it.
const ORDER: [&str; 16] = [
    "tower",
    "physics",
    "arm",
    "firmware-proto",
    "perception",
    "planner",
    "rig",
    "drivers",
    "calibration",
    "referee",
    "controller",
    "sim",
    "record",
    "web",
    "bench",
    "jenga",
];
const MAY_USE_SIM: [&str; 2] = ["bench", "jenga"];

/// Each crate with those that it names, tests' and build scripts' included.
fn crates() -> Vec<(String, Vec<String>)> {
    let arguments = ["metadata", "--format-version", "1", "--no-deps", "--offline"];
    let output = Command::new(env!("CARGO")).args(arguments).current_dir(env!("CARGO_MANIFEST_DIR")).output().unwrap();
    let metadata: Value = serde_json::from_slice(&output.stdout).unwrap();
    let name = |package: &Value| package["name"].as_str().unwrap().to_owned();
    let with_uses =
        |package: &Value| (name(package), package["dependencies"].as_array().unwrap().iter().map(name).collect());
    metadata["packages"].as_array().unwrap().iter().map(with_uses).collect()
}

#[test]
fn a_crate_uses_only_those_before_it() {
    let place = |name: &str| ORDER.iter().position(|known| *known == name);
    for (name, uses) in crates() {
        assert!(place(&name).is_some(), "give {name} its place in the order");
        for used in uses {
            assert!(place(&used) < place(&name), "{name} uses {used}");
        }
    }
}

#[test]
fn only_benchmarks_and_the_program_can_see_the_simulator() {
    let mut users: Vec<_> =
        crates().into_iter().filter(|(_, uses)| uses.iter().any(|used| used == "sim")).map(|(name, _)| name).collect();
    users.sort();
    assert_eq!(users, MAY_USE_SIM);
}

/// The file at which a crate's source begins.
fn root_of(name: &str) -> PathBuf {
    let workspace = Path::new(env!("CARGO_MANIFEST_DIR"));
    if name == "jenga" { workspace.join("src/main.rs") } else { workspace.join(name).join("src/lib.rs") }
}

#[test]
fn no_files_import_each_other_in_a_circle() {
    let of_crate = |name| circles(&root_of(name)).into_iter().map(move |circle| format!("{name}: {circle}"));
    let found: Vec<_> = ORDER.into_iter().flat_map(of_crate).collect();
    assert!(found.is_empty(), "move what these files share into a file of its own:\n{}", found.join("\n"));
}

#[test]
fn only_the_benchmark_commands_use_the_benchmarks() {
    let root = root_of("jenga");
    let users = files_using(&root, "bench");
    assert!(!users.is_empty());
    for file in &users {
        let file = file.strip_prefix(root.parent().unwrap()).unwrap().to_str().unwrap();
        assert!(file.starts_with("commands/") && file.contains("bench"), "{file} uses bench");
    }
}
