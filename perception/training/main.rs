//! Draws random towers with the truth about them, on which the two networks are trained.
//!
//! usage: practice slots|faces|towers FIRST_SEED COUNT PHOTO... > FILE
//!
//! The photos are of anything but towers. They become walls, tables and patterns on blocks.
//! The ranges in these files are not tuned to any picture. Each is meant to be wider than what real ones show.

mod dice;
mod faces;
mod hand;
mod library;
mod light;
mod picture;
mod print;
mod room;
mod slots;
mod stack;
mod towers;
mod wood;

use std::error::Error;
use std::io::{BufWriter, Write};

use dice::Dice;
use library::Library;

const USAGE: &str = "usage: practice slots|faces|towers FIRST_SEED COUNT PHOTO... > FILE";

fn main() -> Result<(), Box<dyn Error>> {
    let words: Vec<_> = std::env::args().skip(1).collect();
    let Some(([kind, first, count], photos @ [_, ..])) = words.split_first_chunk() else { return Err(USAGE.into()) };
    opencv::core::set_num_threads(1)?;
    let (first, library): (u64, _) = (first.parse()?, Library::new(photos)?);
    let mut out = BufWriter::new(std::io::stdout().lock());
    for seed in first..first.saturating_add(count.parse()?) {
        match kind.as_str() {
            "slots" => slots::write_examples(&mut Dice::new(seed), &library, &mut out)?,
            "faces" => faces::write_example(&mut Dice::new(seed), &library, &mut out)?,
            "towers" => towers::write_example(seed, &library, &mut out)?,
            _ => return Err(USAGE.into()),
        }
    }
    Ok(out.flush()?)
}
