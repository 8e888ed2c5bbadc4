//! Looking at the tower and at the tool.

use std::f64::consts::{FRAC_PI_2, FRAC_PI_4};

use nalgebra::Vector3;
use perception::live::{Answer, Change, Job, Sighting, View};
use tower::geometry::{wrap_to, yaw_rad};
use tower::{Cuboid, Slot};

use crate::control::feed::region_around;
use crate::event::{Activity, Fault, Halt};
use crate::robot::{Belief, Eyes, Motion, NEAR_PACE, Robot, Step};

/// A lost frame or a passing shadow spoils one try, not several.
const TRIES: usize = 4;
/// Around the markers, for an arm that has not been corrected yet.
const TOOL_SEARCH_M: f64 = 0.022;
/// Sound fits are several times better.
const WORST_TOOL_RESIDUAL_PX: f64 = 1.5;
/// Within this of a corner, the camera sees the ends of both faces well enough to match their grain.
const TOWARD_CORNER_RAD: f64 = 0.26;
/// Past this, whole counts and backlash make more corrections pointless.
const MAX_CORRECTIONS: usize = 3;

/// A finger's rods then still enter their slots at under 20°.
const MOST_OFF_OUTLINE_RAD: f64 = 0.2;

/// Finds the tower from nothing, from four sides if the table turns.
pub async fn survey(robot: &mut Robot) -> Step {
    let can_turn = robot.motion.can_turn_table();
    robot.cx.doing(if can_turn { Activity::Surveying } else { Activity::LookingFromOneSide });
    if !can_turn && !robot.belief.tower().blocks.is_empty() {
        robot.motion.stand_back().await?;
    }
    for _ in 0..2 {
        let views = views_all_round(&robot.motion, &robot.eyes, &robot.belief).await?;
        let angle_rad = robot.motion.table_rad();
        let sighting = ask_tower(&robot.eyes, Job::Survey { views }).await?;
        believe(&mut robot.eyes, &mut robot.belief, sighting);
        // Only views toward the corners tell the distance of a camera that has not been calibrated.
        let aside_rad = corner_angle_rad(&robot.eyes, &robot.belief)
            .map_or(0.0, |corner_rad| wrap_to(corner_rad - angle_rad, FRAC_PI_2));
        if !can_turn || robot.motion.rig.measured.is_some() || aside_rad.abs() < TOWARD_CORNER_RAD {
            break;
        }
    }
    let by_rad =
        robot.belief.tower().layer_pose(0).map_or(0.0, |base| wrap_to(yaw_rad(&base) - FRAC_PI_4, FRAC_PI_2).abs());
    if !can_turn && by_rad > MOST_OFF_OUTLINE_RAD {
        return Err(Fault::NotCornerOn { by_rad }.into());
    }
    robot.eyes.forget_bump();
    robot.belief.touched.clear();
    let expected = robot.motion.rig.blocks.count;
    if robot.belief.tower().blocks.len() != expected {
        // Face-on views hide every other layer's gaps; corner views show them.
        let sighting = inspect(&robot.motion, &robot.eyes, &robot.belief).await?;
        believe(&mut robot.eyes, &mut robot.belief, sighting);
    }
    // A finger waits at the picture's edge, so as not to hide the tower, and is looked for before each push.
    if robot.motion.tool().finger.is_some() { Ok(()) } else { see_tool(&robot.motion, &robot.eyes).await }
}

/// Measures the tower from four sides, without believing the result yet.
pub async fn inspect(motion: &Motion, eyes: &Eyes, belief: &Belief) -> Step<Sighting> {
    let views = views_all_round(motion, eyes, belief).await?;
    ask_tower(eyes, Job::Look { views, expected: belief.tower(), unsure: Vec::new() }).await
}

/// Measures the tower again and believes the result.
pub async fn look(robot: &mut Robot) -> Step {
    let unsure = &robot.belief.touched.clone();
    let mut sighting = glance(&robot.motion, &robot.eyes, &robot.belief, unsure).await?;
    if sighting.change != Change::None {
        // One frame is not enough to end a game or rewrite the tower on.
        sighting = glance(&robot.motion, &robot.eyes, &robot.belief, unsure).await?;
    }
    if sighting.change == Change::Collapsed {
        return check_collapse(robot).await;
    }
    believe(&mut robot.eyes, &mut robot.belief, sighting);
    robot.belief.touched.clear();
    Ok(())
}

/// One view can lose several blocks that lie askew, so with none on the table, four views have the last word.
async fn check_collapse(robot: &mut Robot) -> Step {
    // A heap of blocks can pass for a hand.
    let scene = robot.eyes.scene();
    let angle_rad = robot.motion.table_rad();
    if scene.fallen_block || scene.intruder {
        return Err(Halt::Collapse);
    }
    robot.cx.doing(Activity::CheckingCollapse);
    clear_view(&mut robot.motion).await?;
    let views = views_all_round(&robot.motion, &robot.eyes, &robot.belief).await?;
    let answer = robot
        .eyes
        .ask(Job::Look { views, expected: robot.belief.tower(), unsure: robot.belief.touched.clone() })
        .await?;
    match answer {
        Answer::Tower(sighting) if sighting.change != Change::Collapsed => {
            believe(&mut robot.eyes, &mut robot.belief, sighting)
        }
        _ => return Err(Halt::Collapse),
    }
    robot.belief.touched.clear();
    robot.motion.turn_table(angle_rad);
    robot.motion.settle_in_view().await
}

/// The same from two sides, which one view cannot match for a block that has been moved. The tool must be clear.
/// Returns the slots that are still in doubt, or None if it had to make do with one view.
pub async fn look_twice(robot: &mut Robot) -> Step<Option<Vec<Slot>>> {
    if !robot.motion.can_turn_table() {
        robot.motion.stand_back().await?;
        return look(robot).await.map(|()| None);
    }
    let first = whole_view(&robot.motion, &robot.eyes).await?;
    turn_quarter(&robot.motion);
    let views = vec![first, whole_view(&robot.motion, &robot.eyes).await?];
    match robot
        .eyes
        .ask(Job::Look { views, expected: robot.belief.tower(), unsure: robot.belief.touched.clone() })
        .await?
    {
        Answer::Tower(sighting) if sighting.change != Change::Collapsed => {
            let doubtful = sighting.doubtful.clone();
            believe(&mut robot.eyes, &mut robot.belief, sighting);
            robot.belief.touched.clear();
            Ok(Some(doubtful))
        }
        _ => look(robot).await.map(|()| None),
    }
}

/// Gets the tool out of the way of a turn of the table, or with no turntable out of the camera's way.
pub async fn clear_view(motion: &mut Motion) -> Step {
    if motion.can_turn_table() { motion.back_clear().await } else { motion.stand_back().await }
}

/// Starts a quarter turn, away from the nearer end of the table's travel.
fn turn_quarter(motion: &Motion) {
    let now_rad = motion.table_rad();
    motion.turn_table(now_rad - FRAC_PI_2.copysign(now_rad));
}

/// Measures the tower without believing the result yet.
pub async fn glance(motion: &Motion, eyes: &Eyes, belief: &Belief, unsure: &[Slot]) -> Step<Sighting> {
    let mut answer = Answer::Unable(String::new());
    for _ in 0..TRIES {
        let views = vec![whole_view(motion, eyes).await?];
        answer = eyes.ask(Job::Look { views, expected: belief.tower(), unsure: unsure.to_vec() }).await?;
        if let Answer::Tower(sighting) = answer {
            return Ok(sighting);
        }
    }
    Err(Fault::TowerUnseen(cause(answer)).into())
}

pub fn believe(eyes: &mut Eyes, belief: &mut Belief, sighting: Sighting) {
    eyes.camera.table_from_camera = sighting.table_from_camera;
    belief.adopt(sighting);
}

/// Finds the tool by its markers, and corrects the arm's model by it.
pub async fn see_tool(motion: &Motion, eyes: &Eyes) -> Step {
    let mut fault = Fault::ToolOutOfView;
    for _ in 0..TRIES {
        motion.settle_in_view().await?;
        let joints_rad = motion.measured().arm_rad;
        let expected = motion.estimator().table_from_tool(&joints_rad);
        let near =
            |card: Cuboid| Cuboid { half_extents_m: card.half_extents_m + Vector3::repeat(TOOL_SEARCH_M), ..card };
        let corners = motion.tool().cards().into_iter().flat_map(|card| near(card).moved(&expected).corners());
        let Some(region) = region_around(&eyes.camera, corners) else { break };
        let answer = eyes.ask(Job::FindTool { frame: eyes.frame(region).await?, expected }).await?;
        if let Answer::Tool(sighting) = &answer
            && sighting.residual_px < WORST_TOOL_RESIDUAL_PX
        {
            motion.learn(&joints_rad, sighting);
            return Ok(());
        }
        fault = Fault::ToolUnseen(cause(answer));
    }
    Err(fault.into())
}

/// Looks at the tool and corrects it until its tip is within `tolerance_m` of a nearby point, sideways and up.
pub async fn align(motion: &Motion, eyes: &Eyes, target_m: Vector3<f64>, tolerance_m: f64) -> Step {
    see_tool(motion, eyes).await?;
    for _ in 0..MAX_CORRECTIONS {
        if (motion.tip().translation.vector - target_m).yz().amax() < tolerance_m {
            break;
        }
        let (off_m, planned_m) = (motion.tip().translation.vector - target_m, motion.planned_tip().translation.vector);
        if off_m.y.abs() < tolerance_m {
            // That leaves the waist where it is in its backlash.
            motion.stroke(planned_m - off_m.z * Vector3::z(), NEAR_PACE).await?;
        } else {
            motion.shift(target_m, NEAR_PACE).await?;
        }
        see_tool(motion, eyes).await?;
    }
    Ok(())
}

async fn ask_tower(eyes: &Eyes, job: Job) -> Step<Sighting> {
    match eyes.ask(job).await? {
        Answer::Tower(sighting) => Ok(sighting),
        other => Err(Fault::TowerUnseen(cause(other)).into()),
    }
}

/// Four views a quarter turn apart, starting from the nearer end of the table's travel; or the only one that there is.
pub async fn views_all_round(motion: &Motion, eyes: &Eyes, belief: &Belief) -> Step<Vec<View>> {
    if !motion.can_turn_table() {
        return Ok(vec![whole_view(motion, eyes).await?]);
    }
    let direction = if motion.table_rad() > 0.0 { -1.0 } else { 1.0 };
    let offset_rad = corner_angle_rad(eyes, belief).map_or(0.0, |angle_rad| wrap_to(angle_rad - FRAC_PI_4, FRAC_PI_2));
    let mut views = Vec::new();
    for quarter in [-1.5, -0.5, 0.5, 1.5] {
        motion.turn_table(direction * quarter * FRAC_PI_2 + offset_rad);
        views.push(whole_view(motion, eyes).await?);
    }
    Ok(views)
}

/// A table angle that shows the camera a corner, and so the ends of every layer, once the tower is known.
fn corner_angle_rad(eyes: &Eyes, belief: &Belief) -> Option<f64> {
    let camera_m = eyes.camera.table_from_camera.translation.vector;
    Some(camera_m.y.atan2(camera_m.x) + FRAC_PI_4 - yaw_rad(&belief.tower().layer_pose(0)?))
}

/// Starts a turn to the nearest corner view.
pub fn turn_corner_to_camera(motion: &Motion, eyes: &Eyes, belief: &Belief) {
    let now_rad = motion.table_rad();
    motion.turn_table(now_rad + wrap_to(corner_angle_rad(eyes, belief).unwrap_or(now_rad) - now_rad, FRAC_PI_2));
}

async fn whole_view(motion: &Motion, eyes: &Eyes) -> Step<View> {
    motion.settle_in_view().await?;
    eyes.view(eyes.whole()).await
}

fn cause(answer: Answer) -> Option<String> {
    if let Answer::Unable(cause) = answer { Some(cause) } else { None }
}

#[cfg(test)]
mod tests {
    use std::cell::RefCell;

    use std::pin::pin;
    use std::rc::Rc;
    use std::task::{self, Poll, Waker};

    use perception::Frame;
    use perception::live::SceneState;
    use rig::{Rig, TICK};
    use tower::{Layout, Pose, Tower};

    use super::*;
    use crate::control::control_loop::ControlLoop;
    use crate::event::{Devices, Output};

    /// A look in which one view always shows a collapse. Returns its result, and the table's angle at each frame and after.
    fn look_at_seeming_collapse(scene: SceneState, from_all_round: Change) -> (Step, Vec<f64>) {
        let rig = Rig::preset("wx250s").unwrap();
        let tower = Tower::ideal(rig.blocks().size, &Layout::full(18), &Pose::identity());
        let mut control = ControlLoop::new(&rig, rig.kinematics().unwrap(), Devices::ALL);
        control.arm.restart_at(rig.park_rad());
        (control.obstacles.tower, control.monitor.scene) = (tower.clone(), scene);
        let control = Rc::new(RefCell::new(control));
        let mut robot = Robot::new(&rig, Rc::clone(&control), false);
        let (mut looking, mut angles_rad) = (pin!(look(&mut robot)), Vec::new());
        for _ in 0..10_000 {
            let progress = looking.as_mut().poll(&mut task::Context::from_waker(Waker::noop()));
            let mut control = control.borrow_mut();
            let table_angle_rad = control.table.at.x;
            if let Poll::Ready(result) = progress {
                angles_rad.push(table_angle_rad);
                return (result, angles_rad);
            }
            control.now += TICK;
            control.arm.advance(false);
            control.table.advance(false);
            for output in std::mem::take(&mut control.mail.outputs) {
                match output {
                    Output::Frame { ticket, region } => {
                        angles_rad.push(table_angle_rad);
                        control.mail.deliver_frame(ticket, Frame { region, jpeg: [].into() });
                    }
                    Output::Vision { ticket, job: Job::Look { views, .. } } => {
                        let sighting = Sighting {
                            tower: tower.clone(),
                            table_angle_rad,
                            table_from_camera: rig.camera.model().table_from_camera,
                            change: if views.len() == 4 { from_all_round.clone() } else { Change::Collapsed },
                            moved: Vec::new(),
                            doubtful: Vec::new(),
                        };
                        control.mail.answers.insert(ticket, Answer::Tower(sighting));
                    }
                    _ => {}
                }
            }
        }
        panic!("the look never ended");
    }

    #[test]
    fn four_views_overrule_a_collapse_that_left_nothing_on_the_table() {
        let (result, angles_rad) = look_at_seeming_collapse(SceneState::default(), Change::None);
        assert!(result.is_ok());
        assert!(angles_rad.iter().any(|angle_rad| angle_rad.abs() > FRAC_PI_2));
        assert!((angles_rad[angles_rad.len() - 1] - angles_rad[0]).abs() < 1e-9, "the table turns back");

        let (result, _) = look_at_seeming_collapse(SceneState::default(), Change::Collapsed);
        assert!(matches!(result, Err(Halt::Collapse)));
    }

    #[test]
    fn the_table_does_not_turn_among_fallen_blocks() {
        let clear = SceneState::default();
        for scene in [SceneState { fallen_block: true, ..clear }, SceneState { intruder: true, ..clear }] {
            let (result, angles_rad) = look_at_seeming_collapse(scene, Change::None);
            assert!(matches!(result, Err(Halt::Collapse)));
            assert!(angles_rad.iter().all(|&angle_rad| angle_rad == 0.0));
        }
    }
}
