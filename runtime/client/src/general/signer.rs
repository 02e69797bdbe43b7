//! A signer of the user's own.

use std::{collections::BTreeSet, fmt, mem, sync::Mutex, time::SystemTime};

use bytes::Bytes;
use futures_util::future::BoxFuture;
use nexusgen_limit::lock;
use reqwest::Url;

use super::auth::{AuthPlan, Source};
use crate::{
    Api, BoxError, ClientBuilder, Error, HeaderMap, Operation, Scheme,
    call::insert_header,
    token::{credential_error, retain_query, set_query, spellings},
};

/// Of what a signer sets, anything shorter is a time or a count, and to strike it out would spoil other text.
const SHORTEST_SIGNATURE: usize = 16;

impl<C> ClientBuilder<C> {
    /// Signs each attempt after its wait, just before it leaves. An error fails the call as never sent.
    pub fn signer<F>(mut self, sign: impl Fn(Signing) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Result<Signing, BoxError>> + Send + 'static,
    {
        self.options.sources.push(Box::new(SignerSource {
            sign,
            names: Mutex::default(),
        }));
        self
    }
}

struct SignerSource<S> {
    sign: S,
    /// What it has ever set, which a server's link may repeat.
    names: Mutex<BTreeSet<String>>,
}

/// Whether the settings have put a signature among `schemes`.
fn has_signature(schemes: &[Scheme]) -> bool {
    schemes
        .iter()
        .any(|scheme| matches!(scheme, Scheme::Signed(_)))
}

impl<S, F> Source for SignerSource<S>
where
    S: Fn(Signing) -> F + Send + Sync,
    F: Future<Output = Result<Signing, BoxError>> + Send,
{
    /// Documents describe a signature as keys or tokens, so it may be any scheme unless the settings say where it goes.
    fn meets(&self, scheme: Scheme, api: Api) -> bool {
        has_signature(&[scheme]) || !has_signature(api.schemes)
    }

    fn add<'a>(
        &'a self,
        plan: &'a AuthPlan<'_>,
        http: &'a mut reqwest::Request,
    ) -> BoxFuture<'a, Result<(), Error>> {
        Box::pin(async move {
            if has_signature(plan.auth.api.schemes) && !has_signature(plan.schemes) {
                return Ok(());
            }
            let mut url = http.url().clone();
            if plan.request.location.is_some() {
                retain_query(&mut url, |name, _| !lock(&self.names).contains(name));
            }
            let signed = (self.sign)(Signing {
                operation: plan.request.operation,
                url,
                headers: mem::take(http.headers_mut()),
                body: plan.request.body.clone(),
                now: plan.sender.clock()(),
                added: Vec::new(),
            });
            let signed = (signed.await)
                .map_err(|cause| credential_error("the signer failed").with_source(cause))?;
            (*http.url_mut(), *http.headers_mut()) = (signed.url, signed.headers);
            for (name, value) in signed.added {
                let is_secret =
                    value.len() >= SHORTEST_SIGNATURE || plan.sender.secret_names.has(&name);
                if is_secret && !value.is_empty() {
                    lock(&plan.made).extend(spellings(&value).map(String::from));
                }
                lock(&self.names).insert(name);
            }
            Ok(())
        })
    }
}

/// An attempt that has its budget and the client's credentials, and leaves once it is signed.
pub struct Signing {
    operation: &'static Operation,
    url: Url,
    headers: HeaderMap,
    body: Option<Bytes>,
    now: SystemTime,
    /// The names and values that the signer has set.
    added: Vec<(String, String)>,
}

impl Signing {
    /// The operation, with its `id` and `method`.
    pub fn operation(&self) -> &'static Operation {
        self.operation
    }

    /// The whole URL, as it will be sent.
    pub fn url(&self) -> &Url {
        &self.url
    }

    /// The percent-encoded query, without the `?`.
    pub fn query(&self) -> &str {
        self.url.query().unwrap_or_default()
    }

    /// The headers so far.
    pub fn headers(&self) -> &HeaderMap {
        &self.headers
    }

    /// The body. It is empty if there is none, or it comes from a reader.
    pub fn body(&self) -> &[u8] {
        self.body.as_deref().unwrap_or_default()
    }

    /// When signing began.
    pub fn now(&self) -> SystemTime {
        self.now
    }

    /// Puts a parameter last in the query, in place of any of that name.
    pub fn set_query(&mut self, name: &str, value: impl fmt::Display) {
        let value = value.to_string();
        set_query(&mut self.url, name, &value);
        self.added.push((name.to_owned(), value));
    }

    /// Sets a header.
    pub fn set_header(&mut self, name: &str, value: impl fmt::Display) -> Result<(), Error> {
        let value = value.to_string();
        insert_header(&mut self.headers, name, &value)
            .map_err(|why| credential_error(format_args!("the header {name:?} {why}")))?;
        self.added.push((name.to_owned(), value));
        Ok(())
    }
}

impl fmt::Debug for Signing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Signing").field(&self.operation.id).finish()
    }
}
