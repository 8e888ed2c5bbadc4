//! Games in which only some blocks may be taken, and a block's symbol falls on the next player.

use tower::{Colour, Demand, Layout, Slot, Variant};

use crate::prediction::Prediction;
use crate::{Level, Matching, Settings};

/// On the scale of a plan's worth: leaving the next mover no loose block, and each move that others must make first.
const CORNERING: f64 = 3.0;
const RESPITE: f64 = 0.4;

impl Matching {
    pub(crate) fn allows(&self, slot: Slot) -> bool {
        self.order.demand.is_met_by(self.blocks.of(slot)) == Some(true)
    }

    /// What taking a block is worth against the others, with the colour to name if it is a Wild.
    pub(crate) fn tactics(
        &self,
        taken: Slot,
        layout: &Layout,
        predictions: &[Prediction],
        settings: &Settings,
    ) -> (f64, Option<Colour>) {
        if self.order.variant != Variant::Uno {
            return (0.0, None);
        }
        let (me, next) = (self.order.player, self.order.after(Some(self.blocks.of(taken))));
        let left: Layout = layout.slots().filter(|&slot| slot != taken).collect();
        let p_cornered = |demand: Demand| {
            let takes = demand.in_tower(settings.rules, &left, &self.blocks).takes(settings.rules, &left, &self.blocks);
            predictions.iter().filter(|it| takes.contains(&it.slot)).map(|it| 1.0 - it.p_loose()).product::<f64>()
        };
        let zeal = match settings.level {
            Level::Easy => -1.0,
            Level::Medium => 0.0,
            Level::Hard => 1.0,
        };
        let worth = |demand| CORNERING * p_cornered(demand) * if next.player == me { -1.0 } else { zeal };
        let colours = self.order.variant.callable_colours().filter(|_| next.demand.is_pending());
        let named = colours.max_by(|&a, &b| worth(Demand::Colour(a)).total_cmp(&worth(Demand::Colour(b))));
        let following = std::iter::successors(Some(next), |order| Some(order.after(Some(Default::default()))));
        let respite = following.take(2 * self.order.players).take_while(|order| order.player != me).count();
        (worth(named.map_or(next.demand, Demand::Colour)) + zeal * RESPITE * respite as f64, named)
    }
}
