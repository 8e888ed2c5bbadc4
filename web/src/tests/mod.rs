//! The server as a browser meets it, over loopback.

mod game;
mod refusals;
mod replay;

use std::io::{Read, Write};
use std::net::{Ipv4Addr, TcpStream};
use std::time::{Duration, Instant};

use controller::event::{Game, Output, Report};
use rig::Rig;
use serde_json::Value;
use tower::{Layout, Move, Seat, Slot};

use crate::{Doors, Live, Server, Setting};

/// Only there to turn a hang into a failure.
const PATIENCE: Duration = Duration::from_secs(60);
const WITH_GUESTS: Doors = Doors { port: 0, guests: Some(std::net::IpAddr::V4(Ipv4Addr::LOCALHOST)) };

fn rig() -> Rig {
    Rig::preset("wx250s").unwrap()
}

fn game() -> Game {
    Game { players: vec![Seat::Robot, Seat::Human], names: vec![String::new(), "<b>Ada</b>".into()], ..Game::default() }
}

fn setting() -> Setting {
    Setting::new(&rig(), &game(), false)
}

fn serve() -> (Live, Server) {
    Live::serve(setting(), None, WITH_GUESTS).unwrap()
}

fn report(live: &Live, report: Report) {
    live.exchange(Duration::ZERO, &[], &[Output::Report(report)]);
}

fn moved(player: usize) -> Report {
    Report::Moved {
        player,
        made: Move { from: Slot::new(0, 1), to: Slot::new(3, 0) },
        layout: Layout::full(3),
        block: Default::default(),
    }
}

#[derive(Clone)]
struct Browser {
    host: String,
    token: String,
}

struct Reply {
    status: u16,
    head: String,
    body: String,
}

impl Browser {
    fn at(address: &str) -> Self {
        let (host, token) = address.strip_prefix("http://").unwrap().split_once("/#").unwrap();
        Self { host: host.into(), token: token.into() }
    }

    /// The headers that the page's own requests have.
    fn headers(&self) -> String {
        format!("Host: {0}\r\nOrigin: http://{0}\r\nAuthorization: Bearer {1}\r\n", self.host, self.token)
    }

    fn send(&self, request: &str, headers: &str, body: &str) -> Reply {
        let mut stream = TcpStream::connect(&self.host).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        let length = body.len();
        let whole =
            format!("{request} HTTP/1.1\r\n{headers}Connection: close\r\nContent-Length: {length}\r\n\r\n{body}");
        stream.write_all(whole.as_bytes()).unwrap();
        let mut reply = Vec::new();
        // A server that leaves a body unread resets the connection after its reply.
        let _ = stream.read_to_end(&mut reply);
        let reply = String::from_utf8(reply).unwrap();
        let (head, body) = reply.split_once("\r\n\r\n").unwrap();
        Reply { status: head[9..12].parse().unwrap(), head: head.into(), body: body.into() }
    }

    fn stop(&self) -> u16 {
        self.send("POST /api/stop", &self.headers(), "").status
    }

    fn order(&self, order: impl ToString) -> u16 {
        self.send("POST /api/order", &self.headers(), &order.to_string()).status
    }

    fn view(&self, query: &str) -> Value {
        serde_json::from_str(&self.send(&format!("GET /api/view?{query}"), &self.headers(), "").body).unwrap()
    }

    /// The first view whose story is as wanted, since another thread keeps the board.
    fn view_once(&self, wanted: impl Fn(&Value) -> bool) -> Value {
        let started = Instant::now();
        loop {
            let view = self.view("");
            if wanted(&view["story"]) {
                return view;
            }
            assert!(started.elapsed() < PATIENCE, "still {view}");
            std::thread::sleep(Duration::from_millis(2));
        }
    }
}
