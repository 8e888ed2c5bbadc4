mod belief;
mod pulse;
mod watch;

pub(super) use belief::flaw_in_new;
pub(super) use pulse::Pulse;
pub(super) use watch::Refereeing;
