//! Games with an ideal hand and noisy probes.

mod environment;
mod game;
mod policy;
mod report;

use crate::{RunError, Runner, Seeds};
pub use game::Match;
pub use policy::Policy;
pub use report::Report;

/// Plays a game on each seed, and the same seeds with the policy to `compare`.
pub fn run(runner: &Runner, played: Match, compare: Option<Policy>, seeds: Seeds) -> Result<Report, RunError> {
    let play =
        |played: Match| runner.run(&format!("planner {}", played.policy), &played, seeds, |seed| played.play(seed));
    let games = play(played)?;
    let others = compare.map(|policy| Ok((policy, play(Match { policy, ..played })?))).transpose()?;
    Ok(Report::new(played, seeds, &games, others))
}

#[cfg(test)]
mod tests {
    use super::*;

    const QUICK: Match = Match {
        policy: Policy::Best,
        against: None,
        statics: true,
        careful: false,
        level: planner::Level::Hard,
        towers: 16,
    };

    #[test]
    fn the_planner_and_the_oracle_far_outlast_chance() {
        let moves = |policy| (1..=3).map(|seed| Match { policy, ..QUICK }.play(seed).moves).sum::<u32>();
        let [best, oracle, random] = [Policy::Best, Policy::Oracle, Policy::Random].map(moves);
        assert!(best.min(oracle) > 5 * random, "{best}, {oracle}, {random}");
    }

    #[test]
    fn a_seed_gives_one_game_and_the_win_is_counted_for_the_right_player() {
        let duel = Match { policy: Policy::Threshold, against: Some(Policy::Random), ..QUICK };
        let report = || run(&Runner::default(), duel, None, Seeds::up_to(10)).unwrap();
        let (first, second) = (report(), report());
        assert_eq!(first.moves, second.moves);
        assert!(first.win_rate.unwrap() >= 0.9);
        assert!(first.opponent_endings[&game::Ending::FellInAGamble] >= 9);
    }
}
