//! What a page asks for, and what it is sent. `web/page/types.ts` is the other side of this.

use std::io;
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use perception::Region;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::orders::{Order, Refusal};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Role {
    Operator,
    Guest,
}

/// A game, now or in the past. Nothing here may wait for the robot or for the network.
pub(crate) trait Source: Send + Sync {
    fn view(&self, wanted: &Wanted, role: Role) -> io::Result<View>;
    fn stop(&self) -> Result<(), Refusal>;
    fn order(&self, order: Order) -> Result<(), Refusal>;
}

/// A page says what it has already, and is not sent that again.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(crate) struct Wanted {
    pub story: u64,
    /// With commas between.
    pub shots: String,
    /// In a replay.
    pub at_s: f64,
}

impl Wanted {
    pub fn lacks_shot(&self, id: u64) -> bool {
        !self.shots.split(',').any(|had| had.parse() == Ok(id))
    }
}

#[derive(Clone)]
pub(crate) struct Shot {
    pub id: u64,
    pub region: Region,
    /// When the picture was taken.
    pub table_angle_rad: f64,
    pub jpeg: Arc<[u8]>,
}

impl Shot {
    pub fn sent(&self, wanted: &Wanted) -> Value {
        let jpeg = wanted.lacks_shot(self.id).then(|| BASE64_STANDARD.encode(&self.jpeg));
        json!({ "id": self.id, "region": self.region, "table_angle_rad": self.table_angle_rad, "jpeg": jpeg })
    }
}

#[derive(Default, Serialize)]
pub(crate) struct View {
    pub story_id: u64,
    /// Null when the page has it.
    pub story: Value,
    pub now: Value,
    pub shots: Vec<Value>,
    /// When the person at the page plays in the simulator.
    pub seat: Value,
    /// In the simulator: whether it runs as fast as it can.
    pub hurry: Option<bool>,
    /// In a replay.
    pub timeline: Value,
}
