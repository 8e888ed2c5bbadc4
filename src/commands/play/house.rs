//! House rules as flags, which outweigh the rig file's.

use planner::Level;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rig::{PlaySection, Rig};
use tower::{BlockSet, Variant};

use crate::commands::rig_args::{SET_HELP, SetArgs};
use crate::failure::Failure;

/// Keeps the clock's draw apart from other uses of a simulator's seed.
const CLOCK_STREAM: u64 = 301;

#[derive(clap::Args)]
#[group(id = "house")]
#[command(next_help_heading = "House rules [default: the rig file's]")]
pub struct Args {
    /// The game: classic, dice, uno, truth-or-dare, casino, boom or pass
    #[arg(long, value_name = "NAME")]
    variant: Option<Variant>,
    /// In dice: people roll their own die, and say what it shows
    #[arg(long)]
    own_die: bool,
    // Flattening `SetArgs` would leave the group empty, and `--resume` with nothing to conflict with.
    #[arg(long, value_name = "SET", help = SET_HELP)]
    set: Option<BlockSet>,
    /// How hard the robot tries to beat people: easy, medium or hard
    #[arg(long)]
    level: Option<Level>,
    /// Take nothing from this many layers at the top, counting an unfinished one
    #[arg(long, value_name = "N")]
    protected_layers: Option<usize>,
    /// How many blocks the set has
    #[arg(long, value_name = "N")]
    blocks: Option<usize>,
    /// Play on until more than this many blocks have fallen
    #[arg(long, value_name = "N")]
    may_fall: Option<usize>,
    /// End the game at a hidden moment between these seconds; whoever's turn it is loses
    #[arg(long, value_name = "A..B", value_parser = span)]
    clock: Option<[f64; 2]>,
    /// Whoever takes longer than this over a turn loses
    #[arg(long, value_name = "SECONDS")]
    turn_limit: Option<f64>,
    /// Lay taken blocks aside, and not on top
    #[arg(long)]
    no_restack: bool,
}

fn span(text: &str) -> Result<[f64; 2], &'static str> {
    let (earliest, latest) = text.split_once("..").unwrap_or((text, text));
    let seconds = earliest.parse().ok().zip(latest.parse().ok());
    seconds.map(Into::into).ok_or("give the earliest and the latest moment in seconds, as in --clock 300..900")
}

impl Args {
    /// `is_staged` says that nothing stands where the rig has it for a reason: people play alone, in the simulator or
    /// before a camera that was placed by the tower. The layout then grows with the set.
    pub fn apply(&self, rig: Rig, is_staged: bool) -> Result<Rig, Failure> {
        let mut rig = SetArgs { set: self.set }.apply(rig, is_staged);
        let (variant, file) = (self.variant.unwrap_or(rig.play.variant), rig.play);
        rig.play = PlaySection {
            level: self.level.unwrap_or(file.level),
            protected_layers: self.protected_layers.unwrap_or(file.protected_layers),
            may_fall: self.may_fall.unwrap_or(file.may_fall),
            clock_s: self.clock.or(file.clock_s).or((variant == Variant::Boom).then_some(Variant::BOOM_CLOCK_S)),
            turn_limit_s: self.turn_limit.or(file.turn_limit_s),
            restack: file.restack && !self.no_restack && variant != Variant::Dice,
            variant,
            own_die: file.own_die || self.own_die,
            ..file
        };
        let is_passed = variant == Variant::Pass && rig.blocks.count == BlockSet::CLASSIC.count;
        rig.blocks.count = self.blocks.unwrap_or(if is_passed { Variant::PASS_BLOCKS } else { rig.blocks.count });
        let (layers, protected) = (rig.blocks().layers(), rig.play.protected_layers);
        let refused = |cause: String| Failure::bad_input(format!("these house rules cannot be played: {cause}"));
        // A rig file's numbers are whole in 63 bits.
        if rig.blocks.count.max(protected).max(rig.play.may_fall) > usize::from(u16::MAX) {
            return Err(refused("a count is far too large. docs/playing.md gives the range of each.".into()));
        }
        let rig = Rig::from_toml(&rig.to_toml()).map_err(|error| refused(error.to_string()))?;
        if self.own_die && variant != Variant::Dice {
            return Err(refused("--own-die is for the game with a die. Add --variant dice.".into()));
        }
        if protected >= layers {
            return Err(refused(format!("all {layers} layers are protected. Protect fewer, or use more blocks.")));
        }
        Ok(rig)
    }
}

/// When the clock will ring, if there is one.
pub fn hidden_moment_s(house: &PlaySection, seed: u64) -> Option<f64> {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    random.set_stream(CLOCK_STREAM);
    house.clock_s.map(|[earliest_s, latest_s]| random.random_range(earliest_s..=latest_s))
}
