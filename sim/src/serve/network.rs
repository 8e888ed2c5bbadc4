//! The MJPEG stream on loopback, and the signals that end the serving.

use std::convert::Infallible;
use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::thread::{self, JoinHandle};

use axum::Router;
use axum::body::Body;
use axum::extract::State;
use axum::http::{Version, header};
use axum::response::{IntoResponse, Response};
use axum::serve::ListenerExt;
use tokio::net::TcpListener;
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::watch;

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
        let serving = serve(listener, screen.clone());
        let thread = thread::Builder::new().name("stream".into()).spawn(move || {
            runtime.block_on(async {
                tokio::select! {
                    _ = serving => {}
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

async fn serve(listener: TcpListener, screen: Screen) -> io::Result<()> {
    let listener = listener.tap_io(|client| drop(client.set_nodelay(true)));
    axum::serve(listener, Router::new().fallback(stream).with_state(screen)).await
}

/// Every request gets the stream. It ends when the client goes.
async fn stream(State(screen): State<Screen>) -> Response {
    let parts = futures_util::stream::unfold(screen.0.subscribe(), |mut frames| async move {
        frames.changed().await.ok()?;
        let jpeg = frames.borrow_and_update().clone();
        // With its length given, a client need not wait for the next frame to find this one's end.
        let head = format!("--frame\r\nContent-Type: image/jpeg\r\nContent-Length: {}\r\n\r\n", jpeg.len());
        Some((Ok::<_, Infallible>([head.as_bytes(), &jpeg, b"\r\n"].concat()), frames))
    });
    let headers =
        [(header::CACHE_CONTROL, "no-store"), (header::CONTENT_TYPE, "multipart/x-mixed-replace; boundary=frame")];
    let mut response = (headers, Body::from_stream(parts)).into_response();
    // As a network camera answers: the parts follow one another with no chunked encoding around them.
    *response.version_mut() = Version::HTTP_10;
    response
}

#[cfg(test)]
mod tests {
    use std::io::{BufRead, BufReader, Read, Write};
    use std::net::TcpStream;

    use super::*;

    #[test]
    fn a_client_gets_each_frame_as_a_bare_part_with_its_length() {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        let listener = runtime.block_on(TcpListener::bind((Ipv4Addr::LOCALHOST, 0))).unwrap();
        let (mut client, screen) = (TcpStream::connect(listener.local_addr().unwrap()).unwrap(), Screen::default());
        let serving = serve(listener, screen.clone());
        thread::spawn(move || runtime.block_on(serving));

        client.write_all(b"GET /camera.mjpg HTTP/1.1\r\nHost: localhost\r\n\r\n").unwrap();
        let mut client = BufReader::new(client);
        let head: Vec<_> = client.by_ref().lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
        assert_eq!(head[0], "HTTP/1.0 200 OK");
        assert!(head.contains(&"content-type: multipart/x-mixed-replace; boundary=frame".into()), "{head:?}");
        assert!(screen.is_watched());

        screen.show(b"jpeg".as_slice().into());
        let wanted = b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: 4\r\n\r\njpeg\r\n";
        let mut part = vec![0; wanted.len()];
        client.read_exact(&mut part).unwrap();
        assert_eq!(part, wanted);
    }
}
