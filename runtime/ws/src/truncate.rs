//! Keeps one bad message from ending a connection.
//!
//! tungstenite fails for good on a message that is too long or is not UTF-8, and each resume would replay it.

use std::{
    io::{self, Cursor},
    mem,
    ops::Range,
    pin::Pin,
    task::{Context, Poll, ready},
};

use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio_tungstenite::{
    WebSocketStream,
    tungstenite::protocol::{
        Role, WebSocketConfig,
        frame::{
            FrameHeader,
            coding::{Data, OpCode},
        },
    },
};

/// The longest message that is delivered.
pub(crate) const MAX_MESSAGE_BYTES: usize = 4 << 20;
/// What is kept of a longer one. The extra byte shows that it was longer.
const KEPT_BYTES: usize = MAX_MESSAGE_BYTES + 1;
/// tungstenite zeroes this much before each read, so its default of 128 KiB would cost more than a lone frame does.
const READ_BUFFER_BYTES: usize = 16 << 10;

pub(crate) type Connection<Io> = WebSocketStream<Truncate<Io>>;

/// Speaks WebSocket over an upgraded stream. Every data message comes as binary, of [`KEPT_BYTES`] at most.
pub(crate) async fn connection<Io: AsyncRead + AsyncWrite + Unpin>(io: Io) -> Connection<Io> {
    let config = WebSocketConfig::default()
        .read_buffer_size(READ_BUFFER_BYTES)
        .max_write_buffer_size(MAX_MESSAGE_BYTES)
        .max_frame_size(Some(KEPT_BYTES))
        .max_message_size(Some(KEPT_BYTES));
    let io = Truncate {
        io,
        buffer: vec![0; READ_BUFFER_BYTES].into(),
        unread: 0..0,
        to_pass: 0,
        to_skip: 0,
        room: 0,
        has_read: false,
    };
    WebSocketStream::from_raw_socket(io, Role::Client, Some(config)).await
}

/// A stream of frames whose headers are rewritten as they are read.
pub(crate) struct Truncate<Io> {
    io: Io,
    buffer: Box<[u8]>,
    unread: Range<usize>,
    /// What is left of the present frame: bytes to hand on, and then bytes to drop.
    to_pass: u64,
    to_skip: u64,
    /// How much more of the present message is kept.
    room: u64,
    has_read: bool,
}

impl<Io> Truncate<Io> {
    /// Whether any bytes have come since the last call.
    pub fn take_has_read(&mut self) -> bool {
        mem::take(&mut self.has_read)
    }

    /// Takes in the next frame's header. Returns whether all of it has come.
    fn start_frame(&mut self) -> io::Result<bool> {
        let mut cursor = Cursor::new(&self.buffer[self.unread.clone()]);
        let Some((mut header, length)) =
            FrameHeader::parse(&mut cursor).map_err(io::Error::other)?
        else {
            return Ok(false);
        };
        let payload_start = self.unread.start + cursor.position() as usize;
        let mut kept = length;
        if let OpCode::Data(kind) = header.opcode {
            if kind != Data::Continue {
                (header.opcode, self.room) = (OpCode::Data(Data::Binary), KEPT_BYTES as u64);
            }
            kept = length.min(self.room);
            self.room -= kept;
        }
        // The new header is no longer than the old, so it is written over the old one's end.
        let header_bytes = header.len(kept);
        self.unread.start = payload_start - header_bytes;
        header
            .format(kept, &mut &mut self.buffer[self.unread.start..])
            .map_err(io::Error::other)?;
        self.to_pass = kept.saturating_add(header_bytes as u64);
        self.to_skip = length - kept;
        Ok(true)
    }

    /// Moves what it can from the buffer to `out`.
    fn drain(&mut self, out: &mut ReadBuf<'_>) -> io::Result<()> {
        while !self.unread.is_empty() && out.remaining() > 0 {
            let unread = &self.buffer[self.unread.clone()];
            if self.to_pass > 0 {
                let count = self.to_pass.min(unread.len().min(out.remaining()) as u64);
                out.put_slice(&unread[..count as usize]);
                self.to_pass -= count;
                self.unread.start += count as usize;
            } else if self.to_skip > 0 {
                let count = self.to_skip.min(unread.len() as u64);
                self.to_skip -= count;
                self.unread.start += count as usize;
            } else {
                match self.start_frame() {
                    Ok(true) => {}
                    Err(error) if out.filled().is_empty() => return Err(error),
                    // The frames before a bad header are delivered first.
                    Ok(false) | Err(_) => break,
                }
            }
        }
        Ok(())
    }
}

impl<Io: AsyncRead + Unpin> AsyncRead for Truncate<Io> {
    fn poll_read(
        self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        out: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        let (this, filled) = (self.get_mut(), out.filled().len());
        loop {
            this.drain(out)?;
            if out.filled().len() > filled || out.remaining() == 0 {
                return Poll::Ready(Ok(()));
            }
            // At most a part of a header is left.
            this.buffer.copy_within(this.unread.clone(), 0);
            this.unread = 0..this.unread.len();
            let mut free = ReadBuf::new(&mut this.buffer[this.unread.end..]);
            ready!(Pin::new(&mut this.io).poll_read(cx, &mut free))?;
            if free.filled().is_empty() {
                return Poll::Ready(Ok(()));
            }
            this.unread.end += free.filled().len();
            this.has_read = true;
        }
    }
}

impl<Io: AsyncWrite + Unpin> AsyncWrite for Truncate<Io> {
    fn poll_write(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.io).poll_write(cx, bytes)
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.io).poll_flush(cx)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.io).poll_shutdown(cx)
    }
}
