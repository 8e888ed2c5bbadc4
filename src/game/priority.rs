//! The control loop goes before other programs, as far as the system allows.

use serde::Serialize;
use thread_priority::unix::{
    NormalThreadSchedulePolicy, RealtimeThreadSchedulePolicy, ThreadSchedulePolicy, set_thread_priority_and_policy,
    thread_native_id,
};
use thread_priority::{ThreadPriority, ThreadPriorityValue};

/// Before every ordinary program, and after the kernel's threads for USB, on which the servos' replies wait.
const REAL_TIME_LEVEL: u8 = 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Priority {
    RealTime,
    Ordinary,
}

/// Does the work at real-time priority if this user may have it, and says which it got.
pub fn ahead_of_others<T>(work: impl FnOnce() -> T) -> (T, Priority) {
    let level = ThreadPriority::Crossplatform(ThreadPriorityValue::try_from(REAL_TIME_LEVEL).unwrap_or_default());
    let policy = ThreadSchedulePolicy::Realtime(RealtimeThreadSchedulePolicy::Fifo);
    let is_granted = set_thread_priority_and_policy(thread_native_id(), level, policy).is_ok();
    let result = work();
    if is_granted {
        be_ordinary();
    }
    (result, if is_granted { Priority::RealTime } else { Priority::Ordinary })
}

/// A thread that the control loop starts has its priority too, and must give it up.
pub fn be_ordinary() {
    let is_real_time = matches!(thread_priority::unix::thread_schedule_policy(), Ok(ThreadSchedulePolicy::Realtime(_)));
    if is_real_time {
        let policy = ThreadSchedulePolicy::Normal(NormalThreadSchedulePolicy::Other);
        let _ = set_thread_priority_and_policy(thread_native_id(), ThreadPriority::Os(Default::default()), policy);
    }
}

#[cfg(test)]
mod tests {
    use thread_priority::unix::thread_schedule_policy;

    use super::*;

    #[test]
    fn the_priority_that_is_reported_is_the_one_held_and_only_the_work_holds_it() {
        let is_real_time = || matches!(thread_schedule_policy(), Ok(ThreadSchedulePolicy::Realtime(_)));
        let in_new_thread = move || {
            be_ordinary();
            is_real_time()
        };
        let (held, priority) = ahead_of_others(|| [is_real_time(), std::thread::spawn(in_new_thread).join().unwrap()]);
        assert_eq!((held, is_real_time()), ([priority == Priority::RealTime, false], false));
    }
}
