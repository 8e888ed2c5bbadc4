//! What the referee asks when it is unsure, and what each answer means.

use tower::{Layout, Rules, Slot};

use super::reading::{Play, Reading};

/// More buttons than this do not fit a phone.
const MOST_SUSPECTS: usize = 4;

#[derive(Clone, Debug, PartialEq)]
pub enum Meaning {
    Played(Play),
    /// The tower is as the camera sees it, and this many turns have been played.
    AsSeen {
        turns: usize,
    },
    /// The tower is as it was.
    Misread,
    /// The blocks that are missing fell.
    Fell,
    Collapsed {
        loser: usize,
    },
    /// What lies on the table is no block of this game.
    Litter,
    /// Ask again only when the tower looks different.
    Wait,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Question {
    pub text: String,
    pub options: Vec<(String, Meaning)>,
}

impl Question {
    fn new(text: String, options: impl IntoIterator<Item = (String, Meaning)>) -> Self {
        Self { text, options: options.into_iter().collect() }
    }

    pub fn has_it_fallen(loser: usize) -> Self {
        Self::new(
            "The camera cannot make out the tower. Has it fallen?".into(),
            [("It fell".into(), Meaning::Collapsed { loser }), ("It stands".into(), Meaning::Wait)],
        )
    }

    pub fn is_that_a_block(loser: usize) -> Self {
        Self::new(
            "Something lies beside the tower. Is it a fallen block?".into(),
            [("It fell".into(), Meaning::Collapsed { loser }), ("No: the tower stands whole".into(), Meaning::Litter)],
        )
    }

    pub fn who_felled_it([(mover, movers_name), (next, nexts_name)]: [(usize, String); 2]) -> Self {
        Self::new(
            format!("The tower fell soon after a move. Had {nexts_name} touched it?"),
            [
                (format!("No: {movers_name} loses"), Meaning::Collapsed { loser: mover }),
                (format!("Yes: {nexts_name} loses"), Meaning::Collapsed { loser: next }),
            ],
        )
    }

    pub fn which_block(name: &str, suspects: &[Slot], to: Option<Slot>) -> Self {
        let taken =
            suspects.iter().take(MOST_SUSPECTS).map(|&from| (from.to_string(), Meaning::Played(Play { from, to })));
        Self::new(
            format!("Which block did {name} take? If it is not here, correct the tower."),
            taken.chain([("None yet".into(), Meaning::Misread)]),
        )
    }

    pub fn where_is(from: Slot, rules: Rules, before: &Layout) -> Self {
        let places = rules.legal_places(before).into_iter().filter(|to| to.layer > from.layer);
        let on_top = places.map(|to| (format!("On top, at {to}"), Meaning::Played(Play { from, to: Some(to) })));
        let elsewhere = [
            ("It fell", Meaning::Fell),
            ("Play on without it", Meaning::AsSeen { turns: 1 }),
            ("It was never taken", Meaning::Misread),
            ("Still in hand", Meaning::Wait),
        ];
        Self::new(
            format!("Where is the block from {from}?"),
            on_top.chain(elsewhere.map(|(words, meaning)| (words.into(), meaning))),
        )
    }

    /// `next` is the person who may have moved as well.
    pub fn what_happened(reading: &Reading, rules: Rules, name: &str, next: Option<String>) -> Self {
        let list = |slots: &[Slot]| match slots.len() {
            0 => "nothing".into(),
            1..=MOST_SUSPECTS => slots.iter().map(Slot::to_string).collect::<Vec<_>>().join(", "),
            count => format!("{count} blocks"),
        };
        let options = [
            Some((format!("{name} has moved"), Meaning::AsSeen { turns: 1 })),
            next.map(|next| (format!("{name} and {next} have both moved"), Meaning::AsSeen { turns: 2 })),
            Some((format!("{name} has yet to move"), Meaning::AsSeen { turns: 0 })),
            (reading.lost(rules) > 0).then(|| ("Blocks fell".into(), Meaning::Fell)),
            Some(("The camera is wrong".into(), Meaning::Misread)),
        ];
        let (gone, new) = (list(&reading.emptied), list(&reading.filled));
        Self::new(
            format!("This is not one move. Gone: {gone}. New: {new}. What happened?"),
            options.into_iter().flatten(),
        )
    }
}
