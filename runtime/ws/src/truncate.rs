//! Keeps one bad message from ending a connection.
//!
//! tungstenite fails for good on a message that is too long or is not UTF-8, and each resume would replay it.

use std::{
    io::{self, Cursor, Read, Write},
    ops::Range,
};

use tungstenite::protocol::frame::{
    FrameHeader,
    coding::{Data, OpCode},
};

/// The longest message that is delivered.
pub(crate) const MAX_MESSAGE_BYTES: usize = 4 << 20;
/// What is kept of a longer one. The extra byte shows that it was longer.
pub(crate) const KEPT_BYTES: usize = MAX_MESSAGE_BYTES + 1;
/// Large, so that a burst takes few system calls.
const BUFFER_BYTES: usize = 128 << 10;

/// A stream of frames whose headers are rewritten as they are read.
pub(crate) struct Truncate<Io> {
    pub io: Io,
    buffer: Box<[u8]>,
    unread: Range<usize>,
    /// What is left of the present frame: bytes to hand on, and then bytes to drop.
    to_pass: u64,
    to_skip: u64,
    /// How much more of the present message is kept.
    room: u64,
}

impl<Io> Truncate<Io> {
    pub fn new(io: Io) -> Self {
        Self {
            io,
            buffer: vec![0; BUFFER_BYTES].into(),
            unread: 0..0,
            to_pass: 0,
            to_skip: 0,
            room: 0,
        }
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

    /// Moves what it can from the buffer to `out`. Returns how much.
    fn drain(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let mut filled = 0;
        while !self.unread.is_empty() && filled < out.len() {
            let unread = &self.buffer[self.unread.clone()];
            if self.to_pass > 0 {
                let count = self
                    .to_pass
                    .min(unread.len().min(out.len() - filled) as u64)
                    as usize;
                out[filled..][..count].copy_from_slice(&unread[..count]);
                self.to_pass -= count as u64;
                self.unread.start += count;
                filled += count;
            } else if self.to_skip > 0 {
                let count = self.to_skip.min(unread.len() as u64);
                self.to_skip -= count;
                self.unread.start += count as usize;
            } else {
                match self.start_frame() {
                    Ok(true) => {}
                    Err(error) if filled == 0 => return Err(error),
                    // The frames before a bad header are delivered first.
                    Ok(false) | Err(_) => break,
                }
            }
        }
        Ok(filled)
    }
}

impl<Io: Read> Read for Truncate<Io> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        loop {
            let filled = self.drain(out)?;
            if filled > 0 || out.is_empty() {
                return Ok(filled);
            }
            // At most a part of a header is left.
            self.buffer.copy_within(self.unread.clone(), 0);
            self.unread = 0..self.unread.len();
            match self.io.read(&mut self.buffer[self.unread.end..])? {
                0 => return Ok(0),
                count => self.unread.end += count,
            }
        }
    }
}

impl<Io: Write> Write for Truncate<Io> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.io.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.io.flush()
    }
}
