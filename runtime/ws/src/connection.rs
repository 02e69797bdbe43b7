//! One WebSocket connection: tungstenite over a tokio stream.
//!
//! `tokio-tungstenite` lets two tasks share a connection, and pays for that on every message. Here there is one.

use std::{
    future::poll_fn,
    io::{self, ErrorKind::WouldBlock, Read, Write},
    mem,
    pin::Pin,
    task::{Context, Poll, Waker},
};

use nexusgen_nexus::client::Error;
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tungstenite::{
    Message, WebSocket,
    protocol::{Role, WebSocketConfig},
};

use crate::{
    session::lost,
    truncate::{KEPT_BYTES, MAX_MESSAGE_BYTES, Truncate},
};

/// tungstenite zeroes this much before each read, so its default of 128 KiB would cost more than a lone frame does.
const READ_BUFFER_BYTES: usize = 16 << 10;

/// Every data message comes as binary, of [`KEPT_BYTES`] at most.
pub(crate) struct Connection<Io>(WebSocket<Truncate<Polled<Io>>>);

impl<Io: AsyncRead + AsyncWrite + Unpin> Connection<Io> {
    /// Takes a stream that has been upgraded.
    pub fn new(io: Io) -> Self {
        let config = WebSocketConfig::default()
            .read_buffer_size(READ_BUFFER_BYTES)
            .max_write_buffer_size(MAX_MESSAGE_BYTES)
            .max_frame_size(Some(KEPT_BYTES))
            .max_message_size(Some(KEPT_BYTES));
        let io = Truncate::new(Polled {
            io,
            waker: Waker::noop().clone(),
            has_read: false,
        });
        Self(WebSocket::from_raw_socket(io, Role::Client, Some(config)))
    }

    #[inline]
    pub fn poll_message(&mut self, cx: &Context<'_>) -> Poll<Result<Message, Error>> {
        self.0.get_mut().io.waker.clone_from(cx.waker());
        polled(self.0.read())
    }

    /// Queues a message for [`Self::poll_flush`].
    pub fn queue(&mut self, message: Message) -> Result<(), Error> {
        // One that would block is queued all the same.
        _ = polled(self.0.write(message))?;
        Ok(())
    }

    pub fn poll_flush(&mut self, cx: &Context<'_>) -> Poll<Result<(), Error>> {
        self.0.get_mut().io.waker.clone_from(cx.waker());
        polled(self.0.flush())
    }

    /// Sends a close, and reads until the server has let go.
    pub async fn close(mut self) {
        _ = self.0.close(None);
        _ = poll_fn(|cx| self.poll_flush(cx)).await;
        while poll_fn(|cx| self.poll_message(cx)).await.is_ok() {}
    }

    /// Whether any bytes have come since the last call.
    pub fn take_has_read(&mut self) -> bool {
        mem::take(&mut self.0.get_mut().io.has_read)
    }
}

#[inline]
fn polled<T>(result: tungstenite::Result<T>) -> Poll<Result<T, Error>> {
    match result {
        Ok(value) => Poll::Ready(Ok(value)),
        Err(tungstenite::Error::Io(error)) if error.kind() == WouldBlock => Poll::Pending,
        Err(cause) => Poll::Ready(Err(lost("the connection was cut").with_source(cause))),
    }
}

/// A tokio stream as a standard one that does not block. After `WouldBlock` it wakes `waker`.
struct Polled<Io> {
    io: Io,
    waker: Waker,
    has_read: bool,
}

impl<Io: Unpin> Polled<Io> {
    fn poll<T>(
        &mut self,
        poll: impl FnOnce(Pin<&mut Io>, &mut Context<'_>) -> Poll<io::Result<T>>,
    ) -> io::Result<T> {
        match poll(
            Pin::new(&mut self.io),
            &mut Context::from_waker(&self.waker),
        ) {
            Poll::Ready(result) => result,
            Poll::Pending => Err(WouldBlock.into()),
        }
    }
}

impl<Io: AsyncRead + Unpin> Read for Polled<Io> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let mut out = ReadBuf::new(out);
        self.poll(|io, cx| io.poll_read(cx, &mut out))?;
        self.has_read |= !out.filled().is_empty();
        Ok(out.filled().len())
    }
}

impl<Io: AsyncWrite + Unpin> Write for Polled<Io> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.poll(|io, cx| io.poll_write(cx, bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.poll(Io::poll_flush)
    }
}
