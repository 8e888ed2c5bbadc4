//! What can be made to go wrong with a device.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ServoTrouble {
    /// Its data wire is loose: it holds, but neither hears nor answers.
    Silent,
    /// It warms by two degrees a second, until it is cooled or shuts down.
    Overheating,
    /// Its overload protection has tripped.
    Overloaded,
    /// Its power dipped, once.
    Rebooted,
    /// Its joint cannot turn.
    Jammed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ForceTrouble {
    /// The board repeats one number.
    Frozen,
    /// A wire of the bridge is broken, and the converter reads its end of scale.
    Saturated,
    /// Its zero runs away at 0.02 N a second, as a cell does whose screws are loose.
    Drifting,
    /// The stop button is pressed, on a board that has one.
    StopPressed,
}
