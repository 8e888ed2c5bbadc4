//! Which block is which: the colours and marks on the ends of a tower whose poses are known.

mod colour;
mod face;
mod mark;

use tower::{Colour, Identities, Identity, Mark};

use face::Faces;
pub(crate) use face::Sight;

/// What is in doubt is left out, and so is everything on a set that has no colours or no marks.
pub(crate) fn identify(sights: &[Sight], colours: &[Colour], marks: &[Mark]) -> Identities {
    let (mut tints, mut ends) = (Vec::new(), Vec::new());
    for sight in sights {
        let faces = Faces::new(sight);
        tints.extend(colour::tints(&faces));
        let legible = sight.blocks.iter().filter(|_| !marks.is_empty());
        ends.extend(legible.filter_map(|(slot, block)| Some((*slot, faces.squared_end(block)?))));
    }
    let mut blocks = Identities::default();
    for (slot, colour) in colour::name(&tints, colours) {
        blocks.set(slot, Identity { colour: Some(colour), mark: None });
    }
    for (slot, mark) in mark::read(&ends, marks) {
        blocks.set(slot, Identity { mark: Some(mark), ..blocks.of(slot) });
    }
    blocks
}
