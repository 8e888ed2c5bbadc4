//! Each mistake gets status 2 and a message that names it and says what to do.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use nix::pty::openpty;
use nix::sys::signal::Signal;
use nix::unistd::ttyname;
use rig::Rig;

use crate::common::{Folder, PROGRAM, Running};

fn write_rig(folder: &Folder, change: impl FnOnce(&mut Rig)) {
    let mut rig = Rig { measured: Some(Default::default()), ..Rig::preset("wx250s").unwrap() };
    // Whatever is plugged into this computer, no test may open it.
    [rig.arm.port, rig.force.as_mut().unwrap().port, rig.camera.source] =
        ["no-arm", "no-load-cell", "no-camera"].map(|name| folder.file(name).display().to_string());
    change(&mut rig);
    fs::write(folder.file("rig.toml"), rig.to_toml()).unwrap();
}

#[test]
fn bad_arguments_are_named() {
    let folder = Folder::new();
    let cases: [(&str, &[&str]); 9] = [
        ("play", &["--sim", "--rig FILE"]),
        ("play --sim --preset ur5", &["ur5", "wx250s"]),
        ("play --sim --errors mild", &["mild", "typical"]),
        ("play --sim --players robot,cat", &["cat", "human"]),
        ("play --sim --players robot,human,human,human,human", &["5 players"]),
        ("play --sim --move 2", &["--from"]),
        ("replay game.mcap --until soon", &["soon", "move:3"]),
        ("replay game.mcap --set level", &["KEY=VALUE"]),
        ("replay forces.csv --check", &["--check", "forces.csv"]),
    ];
    for (arguments, said) in cases {
        assert_eq!(folder.run(arguments).expect(2, said).stdout, "");
    }
    assert_eq!(fs::read_dir(folder.file("")).unwrap().count(), 0);
}

#[test]
fn a_missing_file_is_named() {
    let folder = Folder::new();
    for command in ["play --rig", "play --sim --rig", "play --sim --from", "replay", "see", "advise"] {
        folder.run(&format!("{command} gone.file")).expect(2, &["gone.file", "Check"]);
    }
    folder.run("replay gone.csv").expect(2, &["gone.csv", "Check"]);
    folder.run("replay gone.mp4").expect(2, &["gone.mp4", "Check"]);
    folder.run("play --sim --log gone/game.mcap").expect(2, &["gone/game.mcap", "folder"]);
}

#[test]
fn a_mistyped_key_is_named_beside_the_right_one() {
    let folder = Folder::new();
    write_rig(&folder, |_| {});
    let text = fs::read_to_string(folder.file("rig.toml")).unwrap();
    fs::write(folder.file("rig.toml"), text.replacen("baud", "buad", 1)).unwrap();
    folder.run("play --rig rig.toml").expect(2, &["rig.toml", "`buad`", "`baud`"]);
}

#[test]
fn a_missing_port_or_camera_is_named_and_leaves_no_log() {
    let folder = Folder::new();
    let ptys = [(); 2].map(|()| openpty(None, None).unwrap());
    let [arm, force] = [0, 1].map(|index| ttyname(&ptys[index].slave).unwrap().display().to_string());
    write_rig(&folder, |_| {});
    folder.run("play --rig rig.toml --yes").expect(2, &["arm's port", "no-arm", "Plug"]);
    write_rig(&folder, |rig| rig.arm.port = arm.clone());
    folder.run("play --rig rig.toml --yes").expect(2, &["load cell's port", "no-load-cell", "Plug"]);
    write_rig(&folder, |rig| (rig.arm.port, rig.force.as_mut().unwrap().port) = (arm, force));
    folder.run("play --rig rig.toml --yes").expect(2, &["camera", "no-camera", "Plug"]);
    assert!(!folder.file("logs").exists());
}

#[test]
fn a_dry_run_of_a_rig_opens_none_of_its_devices() {
    let folder = Folder::new();
    write_rig(&folder, |_| {});
    let result = folder.run("play --sim --rig rig.toml --max-moves 0 --no-log --json").expect(0, &[]).result();
    assert_eq!((&result["end"], &result["layers"]), (&"max_moves".into(), &18.into()));
    assert!(!folder.file("logs").exists());
}

#[test]
fn no_output_replaces_a_file_of_the_owners() {
    let folder = Folder::new();
    fs::write(folder.file("photo.jpg"), include_bytes!("../cases/sideways.jpg")).unwrap();
    fs::write(folder.file("game.mcap"), include_bytes!("../samples/fault-v1.mcap")).unwrap();
    fs::write(folder.file("rig.toml"), "precious").unwrap();
    for command in [
        "see photo.jpg --overlay rig.toml",
        "advise photo.jpg --overlay rig.toml",
        "replay game.mcap --report rig.toml",
        "replay game.mcap --export .",
        "bench tower --quick --export rig.toml",
        "print rig.toml --preset wx250s",
    ] {
        folder.run(command).expect(2, &["rig.toml exists"]);
        assert_eq!(fs::read_to_string(folder.file("rig.toml")).unwrap(), "precious", "{command}");
    }
}

#[test]
fn the_browser_is_given_a_private_file_and_not_the_token() {
    let folder = Folder::new();
    fs::write(folder.file("game.mcap"), include_bytes!("../samples/fault-v1.mcap")).unwrap();
    fs::write(folder.file("browser"), "#!/bin/sh\nprintf %s \"$*\" > part && mv part arguments\n").unwrap();
    fs::set_permissions(folder.file("browser"), fs::Permissions::from_mode(0o700)).unwrap();
    let mut command = Command::new(PROGRAM);
    command.args(["replay", "game.mcap", "--page", "--open"]);
    command.env("BROWSER", folder.file("browser")).env("HOME", folder.file(""));
    let mut running = Running::start(&mut command, &folder.file(""));
    running.wait_until(|| folder.file("arguments").exists());

    let launcher = fs::read_to_string(folder.file("arguments")).unwrap();
    assert_eq!(fs::metadata(&launcher).unwrap().permissions().mode() & 0o077, 0);
    let page = fs::read_to_string(&launcher).unwrap();
    let said = running.end_with(Signal::SIGINT).stdout;
    let address = said.lines().find_map(|line| line.strip_prefix("The page: ")).unwrap();
    assert!(page.contains(address) && !launcher.contains(address.split_once('#').unwrap().1), "{page}");
    assert!(!fs::exists(launcher).unwrap());
}

#[test]
fn a_log_never_replaces_a_file() {
    let folder = Folder::new();
    fs::write(folder.file("game.mcap"), "precious").unwrap();
    folder.run("play --sim --log game.mcap").expect(2, &["game.mcap", "exists"]);
    assert_eq!(fs::read_to_string(folder.file("game.mcap")).unwrap(), "precious");
    folder.run("replay game.mcap").expect(2, &["game.mcap", "not a jenga log"]);
}
