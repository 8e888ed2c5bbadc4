//! The ending, searched by playing it out many times in surrogates of the possible towers.
//!
//! This is Monte Carlo tree search over what the planner can know. Each playout is in another tower, and at each
//! of the planner's turns it chooses among the blocks that would come out of that one, as its pushes would show it.

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use tower::Move;

use super::habits;
use super::surrogate::{Feel, Surrogate};

/// A block is not considered if it is this much likelier to fell the tower than the safest.
const NEEDLESS_RISK: f64 = 0.3;
/// How much a move that has seldom been tried is given the benefit of the doubt.
const EXPLORING: f64 = 0.35;
/// A move is followed by its own branch once it has been tried this often.
const BRANCH_AFTER: f64 = 2.0;
/// A playout ends when the tower is this unlikely to be standing.
const NEGLIGIBLE: f64 = 0.04;
/// A move's value is drawn toward a poor one by this many playouts, so that a few lucky ones do not decide.
const DOUBT_PLAYOUTS: f64 = 6.0;
/// The poor value, as a share of that of the move tried most.
const DOUBTFUL_SHARE: f64 = 0.6;

/// A move, and whether its block was free.
type Key = (Move, bool);

struct Branch {
    key: Key,
    offered: f64,
    tried: f64,
    /// Of the chance that someone else loses, once this pull has been survived.
    sum: f64,
    next: Node,
}

#[derive(Default)]
struct Node(Vec<Branch>);

impl Node {
    fn find_or_add(&mut self, key: Key) -> usize {
        self.0.iter().position(|branch| branch.key == key).unwrap_or_else(|| {
            self.0.push(Branch { key, offered: 0.0, tried: 0.0, sum: 0.0, next: Node::default() });
            self.0.len() - 1
        })
    }

    /// The branch to try, and the chance that its pull fells the tower.
    fn choose(&mut self, surrogate: &Surrogate, feels: &[Feel], may: impl Fn(Move) -> bool) -> Option<(usize, f64)> {
        let risks: Vec<_> = feels.iter().map(|feel| (feel, feel.fate().1)).collect();
        let least = risks.iter().map(|risk| risk.1).fold(1.0, f64::min);
        let mut best: Option<(f64, (usize, f64))> = None;
        for &(feel, p_fall) in risks.iter().filter(|risk| risk.1 < least + NEEDLESS_RISK) {
            let aside = surrogate.places().next().is_none().then_some(feel.slot);
            for made in surrogate.places().chain(aside).map(|to| Move { from: feel.slot, to }).filter(|&made| may(made))
            {
                let at = self.find_or_add((made, feel.is_free()));
                let branch = &mut self.0[at];
                branch.offered += 1.0;
                let hope = (branch.sum + 1.0) / (branch.tried + 1.0);
                let doubt = EXPLORING * (branch.offered.ln() / (branch.tried + 1.0)).sqrt();
                let promise = (1.0 - p_fall) * (hope + doubt);
                if best.is_none_or(|(most, _)| promise > most) {
                    best = Some((promise, (at, p_fall)));
                }
            }
        }
        best.map(|(_, chosen)| chosen)
    }
}

/// What the playouts found of the planner's next move.
pub(crate) struct Playouts {
    root: Node,
}

struct Playing<'a> {
    players: usize,
    may: &'a dyn Fn(Move) -> bool,
    feels: Vec<Feel>,
    random: ChaCha8Rng,
    moves_left: isize,
}

impl Playouts {
    /// Plays about `moves` moves in all. `may` says which first moves the hand can make.
    pub(super) fn new(surrogates: &[Surrogate], players: usize, moves: usize, may: &dyn Fn(Move) -> bool) -> Self {
        let random = ChaCha8Rng::seed_from_u64(0);
        let mut playing = Playing { players, may, feels: vec![], random, moves_left: moves as isize };
        let mut root = Node::default();
        for surrogate in surrogates.iter().cycle() {
            let mut surrogate = surrogate.clone();
            surrogate.draw_luck(&mut playing.random);
            playing.value(&mut surrogate, Some(&mut root), 0, 1.0);
            if playing.moves_left < 0 {
                break;
            }
        }
        Self { root }
    }

    /// The chance that someone else loses, if this pull is survived and its block is free with chance `p_free`.
    pub fn value_after(&self, made: Move, p_free: f64) -> f64 {
        let most_tried = self.root.0.iter().max_by(|a, b| a.tried.total_cmp(&b.tried));
        let poor = DOUBTFUL_SHARE * most_tried.map_or(0.0, |branch| branch.sum / branch.tried.max(1.0));
        let value = |is_free| {
            let branch = self.root.0.iter().find(|branch| branch.key == (made, is_free));
            let (sum, tried) = branch.map_or((0.0, 0.0), |branch| (branch.sum, branch.tried));
            (sum + DOUBT_PLAYOUTS * poor) / (tried + DOUBT_PLAYOUTS)
        };
        p_free * value(true) + (1.0 - p_free) * value(false)
    }
}

impl Playing<'_> {
    /// The chance that someone else loses, `ply` moves after the planner's turn. The tower has got this far with
    /// chance `standing`. Falls are weighed instead of drawn, which takes most of the noise out of a playout.
    fn value(&mut self, surrogate: &mut Surrogate, mut node: Option<&mut Node>, ply: usize, standing: f64) -> f64 {
        self.moves_left -= 1;
        if standing < NEGLIGIBLE {
            return 1.0 - 1.0 / self.players as f64;
        }
        let is_mine = ply.is_multiple_of(self.players);
        let if_it_falls = f64::from(!is_mine);
        surrogate.feel(&mut self.feels);
        let Some((made, p_fall, at)) = self.pick(surrogate, node.as_deref_mut(), ply) else { return if_it_falls };
        surrogate.play(made);
        let balances = 1.0 - surrogate.p_topple();
        let stands = (1.0 - p_fall) * balances;
        let mut branch = node.zip(at).map(|(node, at)| &mut node.0[at]);
        let next = branch.as_deref_mut().filter(|branch| !is_mine || branch.tried >= BRANCH_AFTER);
        let after = self.value(surrogate, next.map(|branch| &mut branch.next), ply + 1, standing * stands);
        if let Some(branch) = branch {
            (branch.tried, branch.sum) = (branch.tried + 1.0, branch.sum + balances * after);
        }
        stands * after + (1.0 - stands) * if_it_falls
    }

    fn pick(
        &mut self,
        surrogate: &Surrogate,
        node: Option<&mut Node>,
        ply: usize,
    ) -> Option<(Move, f64, Option<usize>)> {
        if !ply.is_multiple_of(self.players) {
            let (from, p_fall) = habits::their_take(surrogate, &self.feels, &mut self.random)?;
            let made = Move { from, to: habits::their_place(surrogate, from, &mut self.random) };
            return Some((made, p_fall, node.map(|node| node.find_or_add((made, true)))));
        }
        let Some(node) = node else {
            let (from, p_fall) = habits::my_take(surrogate, &self.feels)?;
            return Some((Move { from, to: habits::my_place(surrogate, from) }, p_fall, None));
        };
        let (at, p_fall) = node.choose(surrogate, &self.feels, |made| ply > 0 || (self.may)(made))?;
        Some((node.0[at].key.0, p_fall, Some(at)))
    }
}
