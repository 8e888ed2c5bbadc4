//! A tower with more or fewer blocks than it should have is asked about, and not played on.

use planner::News;
use tower::Seat;

use super::look::{believe, inspect};
use super::recover::despite_faults;
use crate::event::{Activity, Choice, Game, Question};
use crate::robot::{Belief, Context, Robot, Step};

/// Whether to play on the tower just found, and not to look for it again.
pub async fn accepts_count(robot: &mut Robot, game: &Game) -> Step<bool> {
    let seen = robot.belief.tower().blocks.len();
    if let Some(resumed) = &game.resumed {
        // A person may be in the middle of a move, which is the referee's affair.
        let is_mid_move = game.players.get(game.first_player) == Some(&Seat::Human) || !robot.motion.rig.play.restack;
        let expected = resumed.layout.slots().count();
        robot.belief.blocks_in_play = if is_mid_move && seen + 1 == expected { seen } else { expected };
    }
    Ok(seen == robot.belief.blocks_in_play
        || despite_faults(robot, async |robot| ask_about_count(&robot.cx, &mut robot.belief).await).await?)
}

/// Before a turn with no person at the table, whom the referee would ask.
pub async fn recount(robot: &mut Robot) -> Step {
    while robot.belief.tower().blocks.len() != robot.belief.blocks_in_play {
        robot.cx.doing(Activity::Counting);
        robot.motion.back_clear().await?;
        let sighting = inspect(&robot.motion, &robot.eyes, &robot.belief).await?;
        believe(&mut robot.eyes, &mut robot.belief, sighting);
        robot.belief.news.push(News::Corrected);
        if robot.belief.tower().blocks.len() != robot.belief.blocks_in_play {
            ask_about_count(&robot.cx, &mut robot.belief).await?;
        }
    }
    Ok(())
}

/// True if the person says to play with what the camera sees.
async fn ask_about_count(cx: &Context, belief: &mut Belief) -> Step<bool> {
    let (seen, expected) = (belief.tower().blocks.len(), belief.blocks_in_play);
    let question = Question::WrongCount { seen, expected };
    let plays_on = cx.insist(question, &[Choice::LookAgain, Choice::PlayAnyway]).await? == Choice::PlayAnyway;
    if plays_on {
        belief.blocks_in_play = seen;
    }
    Ok(plays_on)
}
