//! A tower with more or fewer blocks than it should have is asked about, and not played on.

use planner::News;
use tower::Seat;

use super::{Robot, Step};
use crate::event::Game;

impl Robot {
    /// Whether to play on the tower just found, and not to look for it again.
    pub(super) async fn accepts_count(&mut self, game: &Game) -> Step<bool> {
        let seen = self.tower().blocks.len();
        if let Some(resumed) = &game.resumed {
            // A person may be in the middle of a move, which is the referee's affair.
            let is_mid_move = game.players.get(game.first_player) == Some(&Seat::Human) || !self.rig.play.restack;
            let expected = resumed.layout.slots().count();
            self.blocks_in_play = if is_mid_move && seen + 1 == expected { seen } else { expected };
        }
        Ok(seen == self.blocks_in_play || self.despite_faults(Self::ask_about_count).await?)
    }

    /// Before a turn with no person at the table, whom the referee would ask.
    pub(super) async fn recount(&mut self) -> Step {
        while self.tower().blocks.len() != self.blocks_in_play {
            self.doing("turning the table to count the blocks");
            self.back_clear().await?;
            let sighting = self.inspect().await?;
            self.believe(sighting);
            self.news.push(News::Corrected);
            if self.tower().blocks.len() != self.blocks_in_play {
                self.ask_about_count().await?;
            }
        }
        Ok(())
    }

    /// True if the person says to play with what the camera sees.
    async fn ask_about_count(&mut self) -> Step<bool> {
        let (seen, expected) = (self.tower().blocks.len(), self.blocks_in_play);
        let question = format!(
            "The camera sees {seen} blocks, and there should be {expected}. Lay any that is missing on top and stand clear; \
             for a set of another size, give --blocks."
        );
        let plays_on = self.insist(question, vec!["Look again".into(), "Play anyway".into()]).await? > 0;
        if plays_on {
            self.blocks_in_play = seen;
        }
        Ok(plays_on)
    }
}
