//! A point in a game at which to stop reading its log.

use std::str::FromStr;
use std::time::Duration;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Until {
    Time(Duration),
    /// Once this many moves have been made, by any player.
    Move(u32),
}

impl FromStr for Until {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let text = text.trim().to_lowercase();
        let parsed = match text.strip_prefix("move") {
            Some(number) => number.trim_start_matches([':', '=', ' ']).parse().ok().map(Self::Move),
            None => time(text.strip_suffix('s').unwrap_or(&text)).map(Self::Time),
        };
        parsed.ok_or("give a game time such as 90, 90.5s or 1:30, or a move such as move:3")
    }
}

fn time(text: &str) -> Option<Duration> {
    let (minutes, seconds) = text.split_once(':').unwrap_or(("0", text));
    let seconds = Duration::try_from_secs_f64(seconds.trim().parse().ok()?).ok()?;
    Duration::from_secs(60).checked_mul(minutes.parse().ok()?)?.checked_add(seconds)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_and_moves_are_read_as_people_write_them() {
        for text in ["90.5", "90.5s", "90.5 s", "1:30.5"] {
            assert_eq!(text.parse(), Ok(Until::Time(Duration::from_millis(90_500))), "{text}");
        }
        for text in ["move:3", "move3", "Move 3", "move=3"] {
            assert_eq!(text.parse(), Ok(Until::Move(3)), "{text}");
        }
        for text in ["", "-1", "nan", "inf", "1e300", "move", "move:-1", "1:2:3", "3m"] {
            assert!(text.parse::<Until>().is_err(), "{text}");
        }
    }
}
