//! The MJPEG stream on loopback, and the signals that end the serving.

use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::Duration;

use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::watch;
use tokio::time::{sleep, timeout};

const MAX_REQUEST_BYTES: u64 = 16 * 1024;
/// A client that neither asks nor reads for this long is dropped.
const CLIENT_TIMEOUT: Duration = Duration::from_secs(10);
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);
const RESPONSE: &[u8] =
    b"HTTP/1.0 200 OK\r\nCache-Control: no-store\r\nContent-Type: multipart/x-mixed-replace; boundary=frame\r\n\r\n";

/// The newest frame. A slow client misses frames instead of holding anything up.
#[derive(Clone, Debug, Default)]
pub(super) struct Screen(watch::Sender<Arc<[u8]>>);

impl Screen {
    pub fn show(&self, jpeg: Arc<[u8]>) {
        self.0.send_replace(jpeg);
    }

    pub fn is_watched(&self) -> bool {
        self.0.receiver_count() > 0
    }
}

pub(super) struct Network {
    address: SocketAddr,
    thread: JoinHandle<()>,
}

impl Network {
    pub fn start() -> io::Result<(Self, Screen)> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let listener = runtime.block_on(TcpListener::bind((Ipv4Addr::LOCALHOST, 0)))?;
        let (mut interrupt, mut terminate) = {
            let _inside = runtime.enter();
            (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?)
        };
        let (address, screen) = (listener.local_addr()?, Screen::default());
        let serving = accept(listener, screen.clone());
        let thread = thread::Builder::new().name("stream".into()).spawn(move || {
            runtime.block_on(async {
                tokio::select! {
                    () = serving => {}
                    _ = interrupt.recv() => {}
                    _ = terminate.recv() => {}
                }
            });
        })?;
        Ok((Self { address, thread }, screen))
    }

    pub fn url(&self) -> String {
        format!("http://{}/camera.mjpg", self.address)
    }

    pub fn signalled(&self) -> bool {
        self.thread.is_finished()
    }
}

async fn accept(listener: TcpListener, screen: Screen) {
    loop {
        match listener.accept().await {
            Ok((client, _)) => drop(tokio::spawn(stream_to(client, screen.clone()))),
            // Out of descriptors, most likely, until a client leaves.
            Err(_) => sleep(ACCEPT_PAUSE).await,
        }
    }
}

/// Every request gets the stream. It ends when the client goes.
async fn stream_to(mut client: TcpStream, screen: Screen) -> io::Result<()> {
    client.set_nodelay(true)?;
    timeout(CLIENT_TIMEOUT, async {
        let mut lines = BufReader::new((&mut client).take(MAX_REQUEST_BYTES)).lines();
        while !lines.next_line().await?.ok_or(io::ErrorKind::UnexpectedEof)?.is_empty() {}
        client.write_all(RESPONSE).await
    })
    .await??;
    let mut frames = screen.0.subscribe();
    while frames.changed().await.is_ok() {
        let jpeg = frames.borrow_and_update().clone();
        // With its length given, a client need not wait for the next frame to find this one's end.
        let head = format!("--frame\r\nContent-Type: image/jpeg\r\nContent-Length: {}\r\n\r\n", jpeg.len());
        timeout(CLIENT_TIMEOUT, client.write_all(&[head.as_bytes(), &jpeg, b"\r\n"].concat())).await??;
    }
    Ok(())
}
