//! The server: one door for the operator on loopback, and by choice another for guests. Each has its own socket,
//! token and thread, so nothing that guests do reaches the operator's rights or delays the operator's stop.

mod connections;
mod files;
mod gate;
mod routes;

use std::io;
use std::net::{IpAddr, Ipv4Addr, SocketAddr, TcpListener};
use std::sync::Arc;

use qrcode::{Color, EcLevel, QrCode};
use serde_json::{Value, json};
use tokio::sync::{Semaphore, oneshot};

use crate::view::{Role, Source};
use connections::Connections;
use gate::Gate;
use routes::DoorState;

#[derive(Clone, Copy, Debug, Default)]
pub struct Doors {
    /// Any free port, if this is 0 or taken.
    pub port: u16,
    /// The address of this machine at which other devices may watch and stop.
    pub guests: Option<IpAddr>,
}

/// Serves until it is dropped.
pub struct Server {
    operator: Door,
    guests: Option<Door>,
}

struct Door {
    /// With the token after `#`, which a browser keeps to itself.
    address: String,
    _close: oneshot::Sender<()>,
}

impl Server {
    pub(crate) fn open(source: Arc<dyn Source>, Doors { port, guests }: Doors) -> io::Result<Self> {
        let own = bind(SocketAddr::new(Ipv4Addr::LOCALHOST.into(), port))?;
        let photos = Arc::new(Semaphore::new(1));
        let state = |role, invitation| DoorState { role, source: source.clone(), invitation, photos: photos.clone() };
        let guests = guests.and_then(|ip| {
            let door = bind(SocketAddr::new(ip, port));
            let door = door.and_then(|listener| Door::open(listener, state(Role::Guest, Value::Null)));
            let warn =
                |cause| tracing::warn!("cannot let guests in at {ip}: {cause}. Give an address of this machine.");
            door.map_err(warn).ok()
        });
        let invitation = guests.as_ref().map_or(Value::Null, |door| invitation(&door.address));
        Ok(Self { operator: Door::open(own, state(Role::Operator, invitation))?, guests })
    }

    /// Whoever has this, on this machine, can move the arm.
    pub fn address(&self) -> &str {
        &self.operator.address
    }

    pub fn guest_address(&self) -> Option<&str> {
        self.guests.as_ref().map(|door| door.address.as_str())
    }
}

impl Door {
    fn open(listener: TcpListener, state: DoorState) -> io::Result<Self> {
        let at = listener.local_addr()?;
        let (gate, token) = Gate::new(at.ip());
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let connections = {
            let _inside = runtime.enter();
            Connections::new(listener)?
        };
        let router = routes::router(gate, state);
        let (close, closed) = oneshot::channel();
        std::thread::Builder::new().name("page server".into()).spawn(move || {
            runtime.spawn(axum::serve(connections, router).into_future());
            let _ = runtime.block_on(closed);
        })?;
        Ok(Self { address: format!("http://{at}/#{token}"), _close: close })
    }
}

fn bind(wanted: SocketAddr) -> io::Result<TcpListener> {
    TcpListener::bind(wanted).or_else(|cause| {
        let listener = TcpListener::bind((wanted.ip(), 0))?;
        tracing::warn!("cannot use port {}: {cause}. The page is on another.", wanted.port());
        Ok(listener)
    })
}

/// The guests' address, and the rows of a QR code for it.
fn invitation(address: &str) -> Value {
    let rows = QrCode::with_error_correction_level(address, EcLevel::M).map_or(Vec::new(), |code| {
        let row = |row: &[Color]| row.iter().map(|module| module.select('#', '.')).collect::<String>();
        code.to_colors().chunks(code.width()).map(row).collect()
    });
    json!({ "address": address, "rows": rows })
}

/// This machine's address on a private network. Of several, the highest: homes use 192.168, containers 172 and 10.
pub fn lan_address() -> Option<IpAddr> {
    let addresses = if_addrs::get_if_addrs().ok()?.into_iter().map(|interface| interface.ip());
    addresses.filter(|ip| matches!(ip, IpAddr::V4(ip) if ip.is_private())).max()
}
