//! A bearer token that is fetched when first needed, and again when the server rejects it.

use std::{
    sync::{Arc, Mutex},
    time::Duration,
};

use nexusgen_limit::lock;
use tokio::{sync::watch, time::timeout};
use zeroize::Zeroizing;

use crate::{
    BoxError, BoxFuture, Error,
    token::{Token, TokenKind, credential_error},
};

/// After this a provider has failed, and the next call asks it again.
const FETCH_TIMEOUT: Duration = Duration::from_secs(60);

/// One run of the provider, which every call that wants a token waits for.
type Fetch = watch::Receiver<Option<Result<Arc<Token>, Error>>>;

pub(crate) struct Provider {
    fetch: Box<dyn Fn() -> BoxFuture<Result<String, BoxError>> + Send + Sync>,
    latest: Mutex<Option<Fetch>>,
}

impl Provider {
    pub fn new(
        fetch: impl Fn() -> BoxFuture<Result<String, BoxError>> + Send + Sync + 'static,
    ) -> Self {
        Self {
            fetch: Box::new(fetch),
            latest: Mutex::default(),
        }
    }

    pub async fn token(&self) -> Result<Arc<Token>, Error> {
        let mut fetch = {
            let mut latest = lock(&self.latest);
            // One that has ended without a token has failed.
            latest.take_if(|it| it.has_changed().is_err() && !matches!(*it.borrow(), Some(Ok(_))));
            latest.get_or_insert_with(|| self.start()).clone()
        };
        let fetched = fetch
            .wait_for(Option::is_some)
            .await
            .ok()
            .and_then(|it| it.clone());
        fetched.unwrap_or_else(|| {
            Err(credential_error(
                "the token provider panicked or was stopped",
            ))
        })
    }

    /// The server has rejected `token`. Nothing changes if that has been replaced already.
    pub fn forget(&self, token: &Arc<Token>) {
        lock(&self.latest)
            .take_if(|it| matches!(&*it.borrow(), Some(Ok(own)) if Arc::ptr_eq(own, token)));
    }

    /// On a task, since a refresh that is dropped halfway may have used up its refresh token.
    fn start(&self) -> Fetch {
        let (fetching, (done, fetch)) = ((self.fetch)(), watch::channel(None));
        tokio::spawn(async move {
            let token = match timeout(FETCH_TIMEOUT, fetching)
                .await
                .unwrap_or_else(|late| Err(late.into()))
            {
                Ok(text) => Token::new(TokenKind::Bearer, None, &Zeroizing::new(text)),
                Err(cause) => Err(credential_error("the token provider failed").with_source(cause)),
            };
            done.send_replace(Some(token.map(Arc::new)));
        });
        fetch
    }
}
