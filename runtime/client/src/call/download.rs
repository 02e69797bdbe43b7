//! A reply's body, piece by piece.

use std::{
    fmt,
    pin::Pin,
    sync::{Arc, OnceLock},
    task::{Context, Poll},
};

use futures_core::Stream;
use futures_util::{
    StreamExt, TryFutureExt,
    stream::{BoxStream, try_unfold},
};

use super::{Call, Reply};
use crate::{Bytes, Error, Operation, http};

/// The body of a success as it arrives, as a `Stream`. It ends after an error, and a body that is cut short is one.
#[must_use = "nothing is sent until a piece is awaited"]
pub struct BytesStream {
    pub(super) operation: &'static Operation,
    head: Arc<OnceLock<Reply>>,
    pieces: BoxStream<'static, Result<Bytes, Error>>,
}

impl Call {
    /// Sends the call when the first piece of its reply is awaited.
    pub fn bytes_stream(mut self) -> BytesStream {
        let streaming = self.request.streaming.get_or_insert_default().clone();
        streaming.want_download();
        let (operation, head) = (self.operation(), Arc::<OnceLock<Reply>>::default());
        let kept = head.clone();
        let pieces = self.execute().map_ok(move |reply| {
            kept.get_or_init(|| reply);
            try_unfold(
                (streaming.take_download(), streaming),
                |(mut body, streaming)| async {
                    let Some(http) = &mut body else {
                        return Ok(None);
                    };
                    let piece = streaming
                        .unless_idle(http.chunk())
                        .await?
                        .map_err(http::failed)?;
                    Ok(piece.map(|piece| (piece, (body, streaming))))
                },
            )
        });
        BytesStream {
            operation,
            head,
            pieces: pieces.try_flatten_stream().fuse().boxed(),
        }
    }
}

impl BytesStream {
    /// The next piece, or `None` at the end. Dropping this future loses nothing.
    pub async fn next(&mut self) -> Option<Result<Bytes, Error>> {
        StreamExt::next(self).await
    }

    /// The status and headers, once `next` has returned.
    pub fn response(&self) -> Option<&Reply> {
        self.head.get()
    }
}

impl Stream for BytesStream {
    type Item = Result<Bytes, Error>;

    fn poll_next(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        self.pieces
            .poll_next_unpin(cx)
            .map_err(|error| error.during(self.operation))
    }
}

impl fmt::Debug for BytesStream {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("BytesStream")
            .field(&self.operation.id)
            .finish()
    }
}
