//! A bearer token that is fetched when first needed, and again when the server rejects it.

use std::{
    borrow::Cow,
    sync::{Arc, Mutex},
    time::Duration,
};

use futures_util::future::BoxFuture;
use nexusgen_limit::lock;
use reqwest::header::AUTHORIZATION;
use tokio::{sync::watch, time::timeout};
use zeroize::Zeroizing;

use super::auth::{AuthPlan, Source};
use crate::{
    Api, BoxError, ClientBuilder, Error, HeaderMap, KeyPlace, Scheme,
    credentials::Tokens,
    token::{Token, TokenKind, credential_error},
};

const BEARER: Scheme = Scheme::Bearer("");
/// After this a provider has failed, and the next call asks it again.
const FETCH_TIMEOUT: Duration = Duration::from_secs(60);

/// One run of the provider, which every call that wants a token waits for.
type Fetch = watch::Receiver<Option<Result<Arc<Token>, Error>>>;

impl<C> ClientBuilder<C> {
    /// Gets the bearer token from `fetch`: before the first call that needs it, and again after a 401.
    pub fn token_provider<F>(mut self, fetch: impl Fn() -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Result<String, BoxError>> + Send + 'static,
    {
        let provider = Provider {
            fetch: Box::new(move || Box::pin(fetch())),
            latest: Mutex::default(),
        };
        // Before any signer, which may sign the token.
        self.options.sources.insert(0, Box::new(provider));
        self
    }
}

struct Provider {
    fetch: Box<dyn Fn() -> BoxFuture<'static, Result<String, BoxError>> + Send + Sync>,
    latest: Mutex<Option<Fetch>>,
}

/// Swagger 2 had no bearer scheme, so many documents call it a key in the `authorization` header.
fn is_bearer(scheme: Scheme) -> bool {
    match scheme {
        Scheme::ApiKey {
            place: KeyPlace::Header,
            name,
            ..
        } => name.eq_ignore_ascii_case(AUTHORIZATION.as_str()),
        _ => matches!(scheme, Scheme::Bearer(_)),
    }
}

/// A document with no scheme at all says nothing against a token.
fn takes_bearer(schemes: &[Scheme], api: Api) -> bool {
    api.schemes.is_empty() || schemes.iter().copied().any(is_bearer)
}

impl Source for Provider {
    fn check(&self, api: Api, held: &Tokens) -> Result<(), Error> {
        match takes_bearer(api.schemes, api) && !held.meets(BEARER, &HeaderMap::new()) {
            true => Ok(()),
            false => Err(credential_error(
                "the provider's token would never be sent: the client holds a bearer token, or the document takes none",
            )),
        }
    }

    fn meets(&self, scheme: Scheme, _: Api) -> bool {
        is_bearer(scheme)
    }

    fn add<'a>(
        &'a self,
        plan: &'a AuthPlan<'_>,
        http: &'a mut reqwest::Request,
    ) -> BoxFuture<'a, Result<(), Error>> {
        Box::pin(async move {
            if !takes_bearer(plan.schemes, plan.auth.api)
                || http.headers().contains_key(AUTHORIZATION)
            {
                return Ok(());
            }
            let token = self.token().await?;
            lock(&plan.made).extend(token.spellings().map(Cow::into_owned));
            *lock(&plan.provided) = Some(token.clone());
            token.attach(BEARER, http)
        })
    }

    /// Forgets the token that was rejected, unless another call has done so already.
    fn renew(&self, plan: &AuthPlan<'_>) -> bool {
        let Some(token) = lock(&plan.provided).take() else {
            return false;
        };
        lock(&self.latest)
            .take_if(|it| matches!(&*it.borrow(), Some(Ok(own)) if Arc::ptr_eq(own, &token)));
        true
    }
}

impl Provider {
    async fn token(&self) -> Result<Arc<Token>, Error> {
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
