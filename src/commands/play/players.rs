//! `--players`

use controller::event::Game;
use tower::Seat;

use crate::failure::Failure;

pub const MAX_PLAYERS: usize = 4;
/// What a phone shows as a headline.
const LONGEST_NAME: usize = 24;

#[derive(Clone, Debug, PartialEq)]
pub struct Player {
    seat: Seat,
    /// Empty if none was given.
    name: String,
}

pub fn parse(text: &str) -> Result<Player, String> {
    let (seat, name) = text.split_once(':').unwrap_or((text, ""));
    let seat = match seat.trim().to_lowercase().as_str() {
        "robot" => Seat::Robot,
        "human" => Seat::Human,
        _ => {
            return Err(
                "each player is `robot` or `human`, with or without a name, as in --players robot,human:Ann".into()
            );
        }
    };
    if name.trim().chars().count() > LONGEST_NAME || name.contains(char::is_control) {
        return Err(format!("a name is one line of up to {LONGEST_NAME} characters"));
    }
    Ok(Player { seat, name: name.trim().into() })
}

pub fn game_of(players: &[Player]) -> Result<Game, Failure> {
    if players.len() > MAX_PLAYERS {
        let count = players.len();
        return Err(Failure::bad_input(format!("--players names {count} players. Name {MAX_PLAYERS} at most.")));
    }
    let robots = players.iter().filter(|player| player.seat == Seat::Robot).count();
    let name = |(number, player): (usize, &Player)| match player {
        Player { seat: Seat::Robot, name } if name.is_empty() && robots > 1 => format!("Robot {number}"),
        Player { name, .. } => name.clone(),
    };
    let (names, seats) = ((1..).zip(players).map(name).collect(), players.iter().map(|player| player.seat).collect());
    let game = Game { players: seats, names, ..Game::default() };
    match (0..players.len()).find(|&player| (0..player).any(|other| game.name(other) == game.name(player))) {
        Some(twin) => Err(Failure::bad_input(format!(
            "two players are called {}. Give each a name of their own.",
            game.name(twin)
        ))),
        None => Ok(game),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names(players: &str) -> Result<Vec<String>, Failure> {
        let game = game_of(&players.split(',').map(|player| parse(player).unwrap()).collect::<Vec<_>>())?;
        Ok((0..game.players.len()).map(|player| game.name(player)).collect())
    }

    #[test]
    fn every_player_has_a_name_of_their_own() {
        assert_eq!(names("robot,Human: Zoë B:2 ,human").unwrap(), ["The robot", "Zoë B:2", "Player 3"]);
        assert_eq!(names("robot,robot:Rex,robot").unwrap(), ["Robot 1", "Rex", "Robot 3"]);
        assert!(names("human:Ann,robot:Ann").is_err());
        for bad in ["Ann", "human:\u{1b}[2J", &format!("human:{}", "n".repeat(25))] {
            assert!(parse(bad).is_err(), "{bad}");
        }
    }
}
