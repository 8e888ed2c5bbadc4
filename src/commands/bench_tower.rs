//! `jenga bench tower`

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use bench::towers::{self, Measured, Settings, Trial};
use rig::Rig;
use tower::files::Destination;
use tower::{BlockSet, BlockSize, SLOTS_PER_LAYER};

use super::bench_args::BenchArgs;
use crate::failure::Failure;
use crate::output::say_report;

const USUAL_MEASUREMENTS: &str = "../shared/data/measured";
const BLOCKS: RangeInclusive<usize> = 9..=108;
const LENGTH_MM: RangeInclusive<f64> = 40.0..=460.0;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    bench: BenchArgs,
    /// Use the set of blocks that this rig file describes
    #[arg(long, value_name = "FILE", conflicts_with_all = ["blocks", "length_mm"])]
    rig: Option<PathBuf>,
    /// How many blocks the set has
    #[arg(long, value_name = "N", default_value = "54", value_parser = block_count)]
    blocks: usize,
    /// A block's length; its width and thickness keep the usual proportions
    #[arg(long, value_name = "MM", default_value = "75", value_parser = length_mm)]
    length_mm: f64,
    /// How many of the seeds also stand for 60 s, at the set's height and at twice that [default: 1, or 0 if quick]
    #[arg(long, value_name = "N")]
    long_stands: Option<u64>,
    /// A folder with layers.csv and pushes.csv of real towers [default: ../shared/data/measured, if it is there]
    #[arg(long, value_name = "FOLDER")]
    measured: Option<PathBuf>,
    /// Write each tower's blocks, poses and results to this JSON file
    #[arg(long, value_name = "FILE")]
    export: Option<PathBuf>,
}

pub fn run(args: Args, json: bool) -> Result<(), Failure> {
    let set = match &args.rig {
        Some(file) => Rig::load(file).map_err(Failure::bad_input)?.blocks(),
        None => {
            let length_m = args.length_mm / 1000.0;
            let size = BlockSize { length_m, width_m: args.length_mm / 3000.0, thickness_m: args.length_mm / 5000.0 };
            BlockSet { count: args.blocks, size, slant_m: 0.0 }
        }
    };
    let is_export = |bytes: &[u8]| serde_json::from_slice::<Vec<Trial>>(bytes).is_ok_and(|trials| !trials.is_empty());
    let export = args.export.as_deref().map(|file| Destination::new(file, is_export));
    let export = export.transpose().map_err(Failure::bad_input)?;
    let real = real_towers(args.measured.as_deref(), set)?;
    let (stand_s, long_stands) = if args.bench.quick { (1.0, 0) } else { (3.0, 1) };
    let settings = Settings { set, stand_s, long_stands: args.long_stands.unwrap_or(long_stands) };
    let (report, trials) =
        towers::run(&args.bench.runner(), settings, args.bench.seeds(40, 4), real).map_err(Failure::not_done)?;

    say_report(&report, json)?;
    let Some(export) = export else { return Ok(()) };
    export.write(&serde_json::to_vec(&trials).map_err(Failure::not_done)?).map_err(Failure::bad_input)
}

/// `jenga bench sleep`
pub fn sleep(bench: BenchArgs, json: bool) -> Result<(), Failure> {
    say_report(&towers::marginal::run(&bench.runner(), bench.seeds(200, 8)).map_err(Failure::not_done)?, json)
}

fn real_towers(folder: Option<&Path>, set: BlockSet) -> Result<Option<Measured>, Failure> {
    let usual = Path::new(USUAL_MEASUREMENTS);
    let skipped_because = if folder.is_some() {
        None
    } else if (set.size.length_m / BlockSize::CLASSIC.length_m - 1.0).abs() > 0.05 {
        Some("those that were measured have blocks 75 mm long".to_owned())
    } else {
        (!usual.is_dir()).then(|| format!("there is no folder {USUAL_MEASUREMENTS}; --measured names another"))
    };
    if let Some(reason) = skipped_because {
        eprintln!("The comparison with real towers is skipped: {reason}.");
        return Ok(None);
    }
    Measured::read(folder.unwrap_or(usual)).map(Some).map_err(Failure::bad_input)
}

fn block_count(text: &str) -> Result<usize, String> {
    let count = text.parse().ok().filter(|count| BLOCKS.contains(count) && count % SLOTS_PER_LAYER == 0);
    count.ok_or_else(|| format!("give whole layers: a multiple of 3 from {} to {}", BLOCKS.start(), BLOCKS.end()))
}

fn length_mm(text: &str) -> Result<f64, String> {
    let length_mm = text.parse().ok().filter(|length_mm| LENGTH_MM.contains(length_mm));
    length_mm.ok_or_else(|| format!("give millimetres, from {} to {}", LENGTH_MM.start(), LENGTH_MM.end()))
}
