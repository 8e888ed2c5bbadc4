//! What the referee asks when it is unsure, and what each answer means.

use tower::{Colour, Layout, Rules, Slot};

use crate::reading::{Play, Reading};

/// More buttons than this do not fit a phone.
const MOST_SUSPECTS: usize = 4;

#[derive(Clone, Debug, PartialEq)]
pub enum Question {
    HasItFallen,
    IsThatABlock,
    HadTheyTouched { name: String },
    WhichBlock { name: String },
    WhereIs(Slot),
    WhatWasRolled { name: String },
    WhichColour { name: String },
    WhatHappened { gone: Listed, new: Listed },
}

/// A few slots by name, or many by their number.
#[derive(Clone, Debug, PartialEq)]
pub enum Listed {
    Slots(Vec<Slot>),
    Count(usize),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Choice {
    Fell,
    BlocksFell,
    Stands,
    StandsWhole,
    Loses { player: usize, name: String, had_touched: bool },
    Took(Slot),
    NoneYet,
    OnTop(Slot),
    PlayWithout,
    NeverTaken,
    StillInHand,
    HasMoved { name: String },
    BothHaveMoved { names: [String; 2] },
    HasYetToMove { name: String },
    CameraIsWrong,
    Colour(Colour),
}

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
    /// The colour to take, as rolled or named.
    Called(Colour),
}

/// A question with its possible answers.
#[derive(Clone, Debug, PartialEq)]
pub struct Inquiry {
    pub question: Question,
    pub options: Vec<(Choice, Meaning)>,
}

impl Inquiry {
    fn new(question: Question, options: impl IntoIterator<Item = (Choice, Meaning)>) -> Self {
        Self { question, options: options.into_iter().collect() }
    }

    pub fn for_a_colour(question: Question, colours: Vec<Colour>) -> Self {
        Self::new(question, colours.into_iter().map(|colour| (Choice::Colour(colour), Meaning::Called(colour))))
    }

    /// Whether it is part of the game, and no doubt of the referee's.
    pub fn is_for_a_colour(&self) -> bool {
        matches!(self.question, Question::WhatWasRolled { .. } | Question::WhichColour { .. })
    }

    pub fn has_it_fallen(loser: usize) -> Self {
        Self::new(
            Question::HasItFallen,
            [(Choice::Fell, Meaning::Collapsed { loser }), (Choice::Stands, Meaning::Wait)],
        )
    }

    pub fn is_that_a_block(loser: usize) -> Self {
        let options = [(Choice::Fell, Meaning::Collapsed { loser }), (Choice::StandsWhole, Meaning::Litter)];
        Self::new(Question::IsThatABlock, options)
    }

    pub fn who_felled_it([mover, next]: [(usize, String); 2]) -> Self {
        let loses = |(player, name), had_touched| {
            (Choice::Loses { player, name, had_touched }, Meaning::Collapsed { loser: player })
        };
        Self::new(Question::HadTheyTouched { name: next.1.clone() }, [loses(mover, false), loses(next, true)])
    }

    pub fn which_block(name: String, suspects: &[Slot], to: Option<Slot>) -> Self {
        let taken =
            suspects.iter().take(MOST_SUSPECTS).map(|&from| (Choice::Took(from), Meaning::Played(Play { from, to })));
        Self::new(Question::WhichBlock { name }, taken.chain([(Choice::NoneYet, Meaning::Misread)]))
    }

    pub fn where_is(from: Slot, rules: Rules, before: &Layout) -> Self {
        let places = rules.legal_places(before).into_iter().filter(|to| to.layer > from.layer);
        let on_top = places.map(|to| (Choice::OnTop(to), Meaning::Played(Play { from, to: Some(to) })));
        let elsewhere = [
            (Choice::Fell, Meaning::Fell),
            (Choice::PlayWithout, Meaning::AsSeen { turns: 1 }),
            (Choice::NeverTaken, Meaning::Misread),
            (Choice::StillInHand, Meaning::Wait),
        ];
        Self::new(Question::WhereIs(from), on_top.chain(elsewhere))
    }

    /// `next` is the person who may have moved as well.
    pub fn what_happened(reading: &Reading, rules: Rules, name: String, next: Option<String>) -> Self {
        let list = |slots: &[Slot]| match slots.len() {
            ..=MOST_SUSPECTS => Listed::Slots(slots.into()),
            count => Listed::Count(count),
        };
        let options = [
            Some((Choice::HasMoved { name: name.clone() }, Meaning::AsSeen { turns: 1 })),
            next.map(|next| (Choice::BothHaveMoved { names: [name.clone(), next] }, Meaning::AsSeen { turns: 2 })),
            Some((Choice::HasYetToMove { name }, Meaning::AsSeen { turns: 0 })),
            (reading.lost(rules) > 0).then_some((Choice::BlocksFell, Meaning::Fell)),
            Some((Choice::CameraIsWrong, Meaning::Misread)),
        ];
        let question = Question::WhatHappened { gone: list(&reading.emptied), new: list(&reading.filled) };
        Self::new(question, options.into_iter().flatten())
    }
}
