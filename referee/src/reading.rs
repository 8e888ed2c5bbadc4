//! What the difference between two layouts amounts to.

use tower::{Layout, Rules, Slot};

/// A block out of the tower, and where it was put back.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Play {
    pub from: Slot,
    pub to: Option<Slot>,
}

impl Play {
    /// The layout that it leaves, legal or not.
    pub fn after(self, before: &Layout) -> Layout {
        before.slots().filter(|&slot| slot != self.from).chain(self.to).collect()
    }
}

/// A block that has only slid into the next slot of its layer is in neither list.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Reading {
    pub emptied: Vec<Slot>,
    pub filled: Vec<Slot>,
}

impl Reading {
    pub fn between(before: &Layout, after: &Layout) -> Self {
        let tower::Changes { emptied, filled, .. } = before.changes_to(after);
        Self { emptied, filled }
    }

    pub fn is_empty(&self) -> bool {
        self.emptied.is_empty() && self.filled.is_empty()
    }

    /// The one whole move that this is, legal or not.
    pub fn play(&self, rules: Rules) -> Option<Play> {
        match (&self.emptied[..], &self.filled[..]) {
            (&[from], &[to]) => Some(Play { from, to: Some(to) }),
            (&[from], []) if !rules.restack => Some(Play { from, to: None }),
            _ => None,
        }
    }

    /// How many blocks are gone that no move accounts for.
    pub fn lost(&self, rules: Rules) -> usize {
        self.emptied.len().saturating_sub(self.filled.len() + usize::from(!rules.restack))
    }
}

/// The slots that one layout fills and the other does not.
pub fn differences<'a>(one: &'a Layout, other: &'a Layout) -> impl Iterator<Item = Slot> + 'a {
    one.slots().filter(|&slot| !other.has(slot)).chain(other.slots().filter(|&slot| !one.has(slot)))
}

/// The same tower, seen from its other side.
pub fn half_turned(layout: &Layout) -> Layout {
    layout.slots().map(Slot::half_turned).collect()
}
