//! `jenga see`: the tower in one or more pictures.

use std::path::PathBuf;

use nalgebra::{Quaternion, UnitQuaternion, Vector3};
use perception::input::Picture;
use perception::see::{Advised, Seen, SeenBlock};
use serde_json::json;
use tower::Pose;

use super::picture_args::PictureArgs;
use crate::failure::Failure;
use crate::output::say;

/// A quaternion whose length is farther from one than this was mistyped, not rounded.
const UNIT_SLACK: f64 = 0.02;

#[derive(clap::Args)]
pub struct Args {
    /// A JPEG, PNG, WebP, HEIC or AVIF picture that shows the whole tower
    picture: PathBuf,
    #[command(flatten)]
    options: PictureArgs,
    /// The camera's pose in the table frame, in metres; blocks are then given in that frame, not the camera's
    #[arg(long, value_name = "x,y,z,qx,qy,qz,qw", value_parser = parse_pose, allow_hyphen_values = true)]
    camera_pose: Option<Pose>,
}

pub fn run(args: Args, json: bool) -> Result<(), Failure> {
    let picture = Picture::load(&args.picture).map_err(Failure::bad_input)?;
    let photo = args.options.look(&args.picture, picture, args.camera_pose)?;
    photo.write_overlay(Advised::default())?;
    let seen = photo.seen;
    let frame = if args.camera_pose.is_some() { "table" } else { "camera" };
    if json {
        let blocks: Vec<_> = seen.blocks.iter().map(block_json).collect();
        let focal_px = seen.camera.intrinsics.focal_px[0];
        say(json!({ "layers": seen.layers, "blocks": blocks, "frame": frame, "focal_px": focal_px }));
    } else {
        describe(&seen, frame);
    }
    Ok(())
}

fn block_json(block: &SeenBlock) -> serde_json::Value {
    json!({
        "layer": block.slot.layer,
        "slot": block.slot.index,
        "position_m": block.pose.translation.vector.as_slice(),
        "orientation": block.pose.rotation.coords.as_slice(),
        "sigma_m": block.sigma_m.as_slice(),
    "colour": block.identity.colour,
    "mark": block.identity.mark,
    })
}

fn describe(seen: &Seen, frame: &str) {
    let is_plain = seen.blocks.iter().all(|block| block.identity.is_blank());
    for (index, layer) in seen.layers.iter().enumerate().rev() {
        let known = seen.blocks.iter().filter(|block| block.slot.layer == index);
        let name = |block: &SeenBlock| if block.identity.is_blank() { "-".into() } else { block.identity.to_string() };
        let names = if is_plain { String::new() } else { format!("  {}", Vec::from_iter(known.map(name)).join(", ")) };
        say(format_args!("{:3}  {layer}{names}", index + 1));
    }
    say(format_args!("{} layers, {} blocks seen.", seen.layers.len(), seen.blocks.len()));
    let unknown = seen.unknown_slots().count();
    if unknown > 0 {
        say(format_args!(
            "The picture does not show the {unknown} marked ?. Add one toward a corner, or from the next side."
        ));
    }
    let mut sigmas_mm: Vec<_> = seen.blocks.iter().map(|block| block.sigma_m.norm() * 1000.0).collect();
    sigmas_mm.sort_by(f64::total_cmp);
    if let Some(sigma_mm) = sigmas_mm.get(sigmas_mm.len() / 2) {
        say(format_args!("Positions in the {frame} frame are good to about {sigma_mm:.1} mm; --json lists them."));
    }
}

fn parse_pose(text: &str) -> Result<Pose, String> {
    let number = |part: &str| {
        part.trim().parse().ok().filter(|number: &f64| number.is_finite()).ok_or(format!("`{part}` is not a number"))
    };
    let numbers = text.split(',').map(number).collect::<Result<Vec<_>, _>>()?;
    let [x, y, z, qx, qy, qz, qw] = numbers[..] else {
        return Err(format!("give seven numbers, x,y,z,qx,qy,qz,qw, not {}", numbers.len()));
    };
    let turn = Quaternion::new(qw, qx, qy, qz);
    if (turn.norm() - 1.0).abs() > UNIT_SLACK {
        return Err(format!("the quaternion qx,qy,qz,qw must have length 1, not {:.3}", turn.norm()));
    }
    Ok(Pose::from_parts(Vector3::new(x, y, z).into(), UnitQuaternion::from_quaternion(turn)))
}
