//! Reading which block is which, and asking about those that cannot be read.

use perception::live::{Answer, Job, View};
use tower::{Identities, Identity, Mark, Slot, Variant};

use super::look::views_all_round;
use super::recover::despite_faults;
use crate::event::{Activity, Choice, Question};
use crate::robot::{Belief, Context, Eyes, Robot, Step};

/// With more questions than this, it is likelier that the set or the camera is the wrong one.
const MOST_UNREAD: usize = 8;
/// From one side, a few frames outlast the sensor's noise and a passing shadow.
const LEAST_VIEWS: usize = 3;

/// Before a game. Nothing is read for a variant that has no use for it.
pub async fn identify(robot: &mut Robot, has_arm: bool) -> Step<Identities> {
    let (variant, slots) = (robot.motion.rig.play.variant, Vec::from_iter(robot.belief.tower().layout().slots()));
    if !variant.reads_blocks() {
        return Ok(Identities::default());
    }
    loop {
        let mut blocks = despite_faults(robot, async |robot| read_all_round(robot, has_arm).await).await?;
        // Truth or dare can be played with a set that has no numbers.
        let is_numbered = 2 * blocks.iter().filter(|(_, block)| block.mark.is_some()).count() > slots.len();
        let needs_marks = variant.needs_marks() || is_numbered;
        let is_unread = |block: Identity| {
            (variant.needs_colours() && block.colour.is_none()) || (needs_marks && block.mark.is_none())
        };
        let unread: Vec<_> = slots.iter().copied().filter(|&slot| is_unread(blocks.of(slot))).collect();
        let question = Question::BlocksAreUnread { unread: unread.len(), variant };
        let ask =
            async |robot: &mut Robot| robot.cx.insist(question.clone(), &[Choice::LookAgain, Choice::AskEach]).await;
        if unread.len() > MOST_UNREAD && despite_faults(robot, ask).await? == Choice::LookAgain {
            continue;
        }
        for slot in unread {
            let marks = if needs_marks { possible_marks(variant, slots.len(), &blocks) } else { Default::default() };
            let ask = async |robot: &mut Robot| ask_about(&robot.cx, variant, slot, blocks.of(slot), &marks).await;
            let told = despite_faults(robot, ask).await?;
            blocks.set(slot, told);
        }
        return Ok(blocks);
    }
}

/// Whatever cannot be seen in these views is left out.
pub async fn read_blocks(eyes: &Eyes, belief: &Belief, views: Vec<View>, variant: Variant) -> Step<Identities> {
    let answer = eyes.ask(Job::Identify { views, tower: belief.tower(), variant }).await?;
    Ok(if let Answer::Blocks(blocks) = answer { blocks } else { Identities::default() })
}

async fn read_all_round(robot: &Robot, has_arm: bool) -> Step<Identities> {
    robot.cx.doing(Activity::ReadingBlocks);
    let mut views =
        if has_arm { views_all_round(&robot.motion, &robot.eyes, &robot.belief).await? } else { Vec::new() };
    while views.len() < LEAST_VIEWS {
        views.push(robot.eyes.view(robot.eyes.whole()).await?);
    }
    read_blocks(&robot.eyes, &robot.belief, views, robot.motion.rig.play.variant).await
}

/// The likely marks, and then all. Where each number comes once, the likely ones are those that have not been seen.
fn possible_marks(variant: Variant, count: usize, blocks: &Identities) -> [Vec<Mark>; 2] {
    let is_seen = |mark: &Mark| blocks.iter().any(|(_, block)| block.mark == Some(*mark));
    let all = variant.marks(count);
    [all.iter().copied().filter(|mark| is_seen(mark) == (variant == Variant::Uno)).collect(), all]
}

async fn ask_about(
    cx: &Context,
    variant: Variant,
    slot: Slot,
    mut block: Identity,
    marks: &[Vec<Mark>; 2],
) -> Step<Identity> {
    if block.colour.is_none() && variant.needs_colours() {
        let options: Vec<_> = variant.colours().iter().copied().map(Choice::Colour).collect();
        if let Choice::Colour(colour) = cx.insist(Question::WhichColour(slot), &options).await? {
            block = variant.completed(Identity { colour: Some(colour), ..block });
        }
    }
    for (offered, is_short) in marks.iter().zip([true, false]).filter(|(offered, _)| !offered.is_empty()) {
        if block.mark.is_some() {
            break;
        }
        let options: Vec<_> =
            offered.iter().copied().map(Choice::Mark).chain(is_short.then_some(Choice::Another)).collect();
        if let Choice::Mark(mark) = cx.insist(Question::WhichMark(slot, block.colour), &options).await? {
            block.mark = Some(mark);
        }
    }
    Ok(variant.completed(block))
}
