//! Keeps connections few, so that they cannot use up the files that the robot needs.

use std::collections::VecDeque;
use std::io;
use std::net::{Shutdown, SocketAddr};
use std::pin::Pin;
use std::sync::{Arc, Weak};
use std::task::{Context, Poll};

use axum::serve::Listener;
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::{TcpListener, TcpStream};

/// A browser keeps up to six, and mostly one. Each takes two of the process's 1024 files.
const MOST_CONNECTIONS: usize = 96;

/// When it is full the oldest connection makes way, so a new one, which may carry a stop, always gets in.
pub(super) struct Connections {
    listener: TcpListener,
    /// Oldest first.
    open: VecDeque<Weak<std::net::TcpStream>>,
}

pub(super) struct Connection {
    stream: TcpStream,
    /// The same socket, by which it can be shut from outside.
    _handle: Arc<std::net::TcpStream>,
}

impl Connections {
    pub fn new(listener: std::net::TcpListener) -> io::Result<Self> {
        listener.set_nonblocking(true)?;
        Ok(Self { listener: TcpListener::from_std(listener)?, open: VecDeque::new() })
    }

    fn admit(&mut self, stream: TcpStream) -> io::Result<Connection> {
        self.open.retain(|handle| handle.strong_count() > 0);
        if self.open.len() >= MOST_CONNECTIONS
            && let Some(oldest) = self.open.pop_front().and_then(|handle| handle.upgrade())
        {
            // It fails only if the other end has gone already.
            let _ = oldest.shutdown(Shutdown::Both);
        }
        stream.set_nodelay(true)?;
        let stream = stream.into_std()?;
        let handle = Arc::new(stream.try_clone()?);
        self.open.push_back(Arc::downgrade(&handle));
        Ok(Connection { stream: TcpStream::from_std(stream)?, _handle: handle })
    }
}

impl Listener for Connections {
    type Io = Connection;
    type Addr = SocketAddr;

    async fn accept(&mut self) -> (Connection, SocketAddr) {
        loop {
            // Lets a connection that was shut close its files before the next takes more.
            tokio::task::yield_now().await;
            let (stream, from) = Listener::accept(&mut self.listener).await;
            if let Ok(connection) = self.admit(stream) {
                return (connection, from);
            }
        }
    }

    fn local_addr(&self) -> io::Result<SocketAddr> {
        self.listener.local_addr()
    }
}

impl AsyncRead for Connection {
    fn poll_read(mut self: Pin<&mut Self>, task: &mut Context<'_>, into: &mut ReadBuf<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_read(task, into)
    }
}

impl AsyncWrite for Connection {
    fn poll_write(mut self: Pin<&mut Self>, task: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.stream).poll_write(task, bytes)
    }

    fn poll_flush(mut self: Pin<&mut Self>, task: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_flush(task)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, task: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(task)
    }
}
