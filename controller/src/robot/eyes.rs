//! Looking at the tower and at the tool.

use std::f64::consts::{FRAC_PI_2, FRAC_PI_4};
use std::time::Duration;

use arm::Tool;
use nalgebra::Vector3;
use perception::live::{Answer, Change, Job, Sighting, View};
use perception::{Frame, Region};
use tower::geometry::{wrap_to, yaw_rad};
use tower::{Cuboid, Slot};

use super::{Robot, Step};
use crate::body::Halt;
use crate::event::Report;
use crate::sight::region_around;

/// A lost frame or a passing shadow spoils one try, not several.
const TRIES: usize = 4;
/// Around the markers, for an arm that has not been corrected yet.
const TOOL_SEARCH_M: f64 = 0.022;
/// Sound fits are several times better.
const WORST_TOOL_RESIDUAL_PX: f64 = 1.5;
/// Within this of a corner, the camera sees the ends of both faces well enough to match their grain.
const TOWARD_CORNER_RAD: f64 = 0.26;
/// Servos come to rest within this many times their lag.
const SETTLING_LAGS: f64 = 2.4;

impl Robot {
    /// Finds the tower from nothing, from four sides.
    pub(super) async fn survey(&mut self) -> Step {
        self.doing("looking at the tower from four sides");
        for _ in 0..2 {
            let views = self.views_all_round().await?;
            let angle_rad = self.body().table.at.x;
            let sighting = self.ask_tower(Job::Survey { views }).await?;
            self.believe(sighting);
            // Only views toward the corners tell the distance of a camera that has not been calibrated.
            let aside_rad =
                self.corner_angle_rad().map_or(0.0, |corner_rad| wrap_to(corner_rad - angle_rad, FRAC_PI_2));
            if self.rig.measured.is_some() || aside_rad.abs() < TOWARD_CORNER_RAD {
                break;
            }
        }
        self.body().lookout.expects_bump = false;
        let expected = self.rig.blocks.count;
        if self.tower().blocks.len() != expected {
            // Face-on views hide every other layer's gaps; corner views show them.
            let sighting = self.inspect().await?;
            self.believe(sighting);
        }
        self.see_tool().await
    }

    /// Measures the tower from four sides, without believing the result yet.
    pub(super) async fn inspect(&self) -> Step<Sighting> {
        let views = self.views_all_round().await?;
        self.ask_tower(Job::Look { views, expected: self.tower(), unsure: Vec::new() }).await
    }

    /// Measures the tower again and believes the result.
    pub(super) async fn look(&mut self) -> Step {
        let unsure = &self.touched.clone();
        let mut sighting = self.glance(unsure).await?;
        if sighting.change != Change::None {
            // One frame is not enough to end a game or rewrite the tower on.
            sighting = self.glance(unsure).await?;
        }
        if sighting.change == Change::Collapsed {
            return self.check_collapse().await;
        }
        self.believe(sighting);
        self.touched.clear();
        Ok(())
    }

    /// One view can lose several blocks that lie askew, so with none on the table, four views have the last word.
    async fn check_collapse(&mut self) -> Step {
        // A heap of blocks can pass for a hand.
        let scene = self.body().lookout.scene;
        let angle_rad = self.body().table.at.x;
        if scene.fallen_block || scene.intruder {
            return Err(Halt::Collapse);
        }
        self.doing("turning the table to see whether the tower stands");
        self.back_clear().await?;
        let views = self.views_all_round().await?;
        let answer = self.ask(Job::Look { views, expected: self.tower(), unsure: self.touched.clone() }).await?;
        match answer {
            Answer::Tower(sighting) if sighting.change != Change::Collapsed => self.believe(sighting),
            _ => return Err(Halt::Collapse),
        }
        self.touched.clear();
        self.turn_table(angle_rad);
        self.settle_in_view().await
    }

    /// The same from two sides, which one view cannot match for a block that has been moved. The tool must be clear.
    /// Returns the slots that are still in doubt, or None if it had to make do with one view.
    pub(super) async fn look_twice(&mut self) -> Step<Option<Vec<Slot>>> {
        let first = self.whole_view().await?;
        self.turn_quarter();
        let views = vec![first, self.whole_view().await?];
        match self.ask(Job::Look { views, expected: self.tower(), unsure: self.touched.clone() }).await? {
            Answer::Tower(sighting) if sighting.change != Change::Collapsed => {
                let doubtful = sighting.doubtful.clone();
                self.believe(sighting);
                self.touched.clear();
                Ok(Some(doubtful))
            }
            _ => self.look().await.map(|()| None),
        }
    }

    /// Starts a quarter turn, away from the nearer end of the table's travel.
    fn turn_quarter(&self) {
        let now_rad = self.body().table.at.x;
        self.turn_table(now_rad - FRAC_PI_2.copysign(now_rad));
    }

    /// Measures the tower without believing the result yet.
    pub(super) async fn glance(&self, unsure: &[Slot]) -> Step<Sighting> {
        let mut answer = Answer::Unable(String::new());
        for _ in 0..TRIES {
            let views = vec![self.whole_view().await?];
            answer = self.ask(Job::Look { views, expected: self.tower(), unsure: unsure.to_vec() }).await?;
            if let Answer::Tower(sighting) = answer {
                return Ok(sighting);
            }
        }
        Err(blind("the tower", &answer))
    }

    pub(super) fn believe(&mut self, sighting: Sighting) {
        let commanded_rad = self.body().table.at.x;
        self.table_error_rad = tower::geometry::wrap(sighting.table_angle_rad - commanded_rad);
        self.camera.table_from_camera = sighting.table_from_camera;
        self.body().tower = sighting.tower.clone();
        self.report(Report::Saw(sighting.tower));
    }

    /// Finds the tool by its markers, and corrects the arm's model by it.
    pub(super) async fn see_tool(&self) -> Step {
        let mut answer = Answer::Unable("it is out of the camera's view. Aim the camera as docs/rig.md shows.".into());
        for _ in 0..TRIES {
            self.settle_in_view().await?;
            let commanded_rad = self.body().servos.commanded().arm_rad;
            let expected = self.body().model.table_from_tool(&commanded_rad);
            let near =
                |card: Cuboid| Cuboid { half_extents_m: card.half_extents_m + Vector3::repeat(TOOL_SEARCH_M), ..card };
            let corners = Tool::DRAWN.cards().into_iter().flat_map(|card| near(card).moved(&expected).corners());
            let Some(region) = region_around(&self.camera, corners) else { break };
            answer = self.ask(Job::FindTool { frame: self.frame(region).await?, expected }).await?;
            if let Answer::Tool(sighting) = &answer
                && sighting.residual_px < WORST_TOOL_RESIDUAL_PX
            {
                self.body().model.learn(&commanded_rad, sighting);
                return Ok(());
            }
        }
        Err(blind("the tool", &answer))
    }

    pub(super) async fn settle(&self) -> Step {
        self.finish_moving().await?;
        self.wait(Duration::from_secs_f64(SETTLING_LAGS * self.rig.arm.lag_s)).await
    }

    /// Waits until the frames now arriving show the robot at rest, and no hand.
    pub(super) async fn settle_in_view(&self) -> Step {
        let still_for = Duration::from_secs_f64(SETTLING_LAGS * self.rig.arm.lag_s + self.rig.camera.latency_s);
        self.until(|body| (body.is_idle() && body.still_for() >= still_for && !body.sees_hand()).then_some(())).await
    }

    pub(super) async fn frame(&self, region: Region) -> Step<Frame> {
        let now = self.body().now;
        let ticket = self.body().mail.ask_frame(now, region);
        self.until(|body| body.mail.frames.remove(&ticket)).await
    }

    pub(super) async fn ask(&self, job: Job) -> Step<Answer> {
        let ticket = self.body().mail.ask_vision(job);
        self.until(|body| body.mail.answers.remove(&ticket)).await
    }

    async fn ask_tower(&self, job: Job) -> Step<Sighting> {
        match self.ask(job).await? {
            Answer::Tower(sighting) => Ok(sighting),
            other => Err(blind("the tower", &other)),
        }
    }

    /// Four views a quarter turn apart, starting from the nearer end of the table's travel.
    async fn views_all_round(&self) -> Step<Vec<View>> {
        let direction = if self.body().table.at.x > 0.0 { -1.0 } else { 1.0 };
        let offset_rad = self.corner_angle_rad().map_or(0.0, |angle_rad| wrap_to(angle_rad - FRAC_PI_4, FRAC_PI_2));
        let mut views = Vec::new();
        for quarter in [-1.5, -0.5, 0.5, 1.5] {
            self.turn_table(direction * quarter * FRAC_PI_2 + offset_rad);
            views.push(self.whole_view().await?);
        }
        Ok(views)
    }

    /// A table angle that shows the camera a corner, and so the ends of every layer, once the tower is known.
    fn corner_angle_rad(&self) -> Option<f64> {
        let camera_m = self.camera.table_from_camera.translation.vector;
        Some(camera_m.y.atan2(camera_m.x) + FRAC_PI_4 - yaw_rad(&self.tower().layer_pose(0)?))
    }

    /// Starts a turn to the nearest corner view.
    pub(super) fn turn_corner_to_camera(&self) {
        let now_rad = self.body().table.at.x;
        self.turn_table(now_rad + wrap_to(self.corner_angle_rad().unwrap_or(now_rad) - now_rad, FRAC_PI_2));
    }

    async fn whole_view(&self) -> Step<View> {
        self.settle_in_view().await?;
        let frame = self.frame(Region::whole(&self.camera.intrinsics)).await?;
        Ok(self.body().view(frame))
    }
}

fn blind(to_what: &str, answer: &Answer) -> Halt {
    let cause = match answer {
        Answer::Unable(cause) => cause,
        _ => "the picture does not fit it. Check the light and the camera's calibration.",
    };
    Halt::Fault(format!("cannot see {to_what}: {cause}"))
}

#[cfg(test)]
mod tests {
    use std::cell::RefCell;
    use std::pin::pin;
    use std::rc::Rc;
    use std::task::{Context, Poll, Waker};

    use perception::live::SceneState;
    use rig::{Rig, TICK};
    use tower::{Layout, Pose, Tower};

    use super::*;
    use crate::body::Body;
    use crate::event::{Devices, Output};

    /// A look in which one view always shows a collapse. Returns its result, and the table's angle at each frame and after.
    fn look_at_seeming_collapse(scene: SceneState, from_all_round: Change) -> (Step, Vec<f64>) {
        let rig = Rig::preset("wx250s").unwrap();
        let tower = Tower::ideal(rig.blocks().size, &Layout::full(18), &Pose::identity());
        let mut body = Body::new(&rig, rig.kinematics().unwrap(), Devices::ALL);
        body.arm.restart_at(rig.park_rad());
        (body.tower, body.lookout.scene) = (tower.clone(), scene);
        let body = Rc::new(RefCell::new(body));
        let mut robot = Robot::new(&rig, Rc::clone(&body));
        let (mut look, mut angles_rad) = (pin!(robot.look()), Vec::new());
        for _ in 0..10_000 {
            let progress = look.as_mut().poll(&mut Context::from_waker(Waker::noop()));
            let mut body = body.borrow_mut();
            let table_angle_rad = body.table.at.x;
            if let Poll::Ready(result) = progress {
                angles_rad.push(table_angle_rad);
                return (result, angles_rad);
            }
            body.now += TICK;
            body.arm.advance(false);
            body.table.advance(false);
            for output in std::mem::take(&mut body.mail.outputs) {
                match output {
                    Output::Frame { ticket, region } => {
                        angles_rad.push(table_angle_rad);
                        body.mail.deliver_frame(ticket, Frame { region, jpeg: [].into() });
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
                        body.mail.answers.insert(ticket, Answer::Tower(sighting));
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
