//! Joins what several pictures show of one tower.

use nalgebra::Vector3;
use tower::{Identities, Identity, Pose, SLOTS_PER_LAYER, Slot};

use super::seen::{SeeError, Seen, SeenBlock};

/// With more slots in dispute than this, a move was made between the pictures.
const MOST_DISPUTED: usize = 1;
/// Of a block that only another picture shows, and that is taken to lie squarely in its slot.
const UNSEEN_SD_M: f64 = 0.003;

impl Seen {
    /// Fills in this picture's `?` from another's. Poses stay in this one's frame.
    pub fn merge(&mut self, other: &Self) -> Result<(), SeeError> {
        let frame_from_tower = self
            .blocks
            .first()
            .map_or_else(Pose::identity, |block| block.pose * self.model.block_pose(block.slot).inverse());
        self.layers = merged(&self.layers, &other.layers)?;
        for slot in self.model.slots() {
            let (mark, known) = (self.mark(slot), self.blocks.iter().position(|block| block.slot == slot));
            match (mark, known) {
                (b'#', None) => {
                    let pose = frame_from_tower * self.model.block_pose(slot);
                    self.blocks.push(SeenBlock {
                        slot,
                        pose,
                        sigma_m: Vector3::repeat(UNSEEN_SD_M),
                        identity: Identity::default(),
                    });
                }
                (b'.' | b'?', Some(known)) => drop(self.blocks.remove(known)),
                _ => {}
            }
            let block = self.model.block_mut(slot);
            block.present = mark == b'#' || (mark == b'?' && block.present);
        }
        self.blocks.sort_by_key(|block| block.slot);
        self.merge_identities(other);
        self.tower = self.model.tower(&Pose::identity());
        Ok(())
    }

    /// Only where the colours and marks that both pictures show say which way round the other is.
    fn merge_identities(&mut self, other: &Self) {
        let [own, other] =
            [&*self, other].map(|seen| Identities::from_iter(seen.blocks.iter().map(|it| (it.slot, it.identity))));
        let mut ways = [other.half_turned(), other].map(|way| (way.disputes(&own), way));
        ways.sort_by_key(|&(disputes, _)| disputes);
        if ways[0].0 <= MOST_DISPUTED && ways[1].0 > 2 * MOST_DISPUTED {
            self.blocks.iter_mut().for_each(|block| block.identity = block.identity.or(ways[0].1.of(block.slot)));
        }
    }
}

/// A picture does not say which way round a tower is. Where both ways fit, only what they agree on is taken.
fn merged(own: &[String], other: &[String]) -> Result<Vec<String>, SeeError> {
    if own.len() != other.len() {
        return Err(SeeError::OtherTower(format!("it has {} layers, and the first has {}", other.len(), own.len())));
    }
    let mark = |rows: &[String], slot: Slot| rows[slot.layer].as_bytes()[slot.index];
    let slots = || (0..own.len()).flat_map(|layer| (0..SLOTS_PER_LAYER).map(move |index| Slot::new(layer, index)));
    let ways =
        [other.to_vec(), other.iter().map(|row| row.chars().rev().collect()).collect()].map(|way: Vec<String>| {
            let disputed =
                slots().filter(|&slot| matches!([mark(own, slot), mark(&way, slot)], [b'#', b'.'] | [b'.', b'#']));
            (disputed.count(), way)
        });
    let fewest = ways[0].0.min(ways[1].0);
    if fewest > MOST_DISPUTED {
        return Err(SeeError::OtherTower(format!("{fewest} of its slots differ from the first's")));
    }
    let joined = |slot: Slot| {
        let mut marks =
            ways.iter().filter(|way| way.0 == fewest).map(|(_, way)| match (mark(own, slot), mark(way, slot)) {
                (b'?', known) | (known, b'?') => known,
                (mine, theirs) if mine == theirs => mine,
                _ => b'?',
            });
        let first = marks.next().unwrap_or(b'?');
        char::from(if marks.all(|mark| mark == first) { first } else { b'?' })
    };
    Ok((0..own.len())
        .map(|layer| (0..SLOTS_PER_LAYER).map(|index| joined(Slot::new(layer, index))).collect())
        .collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn merge(own: &str, other: &str) -> Option<String> {
        let [own, other] = [own, other].map(|text| Vec::from_iter(text.split(' ').map(String::from)));
        merged(&own, &other).ok().map(|rows| rows.join(" "))
    }

    #[test]
    fn two_faces_make_a_whole_tower_from_either_side() {
        for other in ["#?? .## #?? #.#", "??# ##. ??# #.#", "??. .## ??# #.#"] {
            assert_eq!(merge("##. .?? #.# #??", other).unwrap(), "##. .## #.# #.#", "{other}");
        }
    }

    #[test]
    fn what_could_be_either_way_round_or_is_in_dispute_stays_unknown() {
        assert_eq!(merge("### ??? ###", "### ##. ###").unwrap(), "### ?#? ###");
        assert_eq!(merge("### #.# ###", "### ### ###").unwrap(), "### #?# ###");
    }

    #[test]
    fn another_tower_or_a_later_turn_is_refused() {
        assert_eq!([merge("### ###", "### ### #.."), merge("### ### .#.", "#.# ### ##.")], [None, None]);
    }
}
