//! Compiles the Rust snippets of the manual.

macro_rules! pages {
    ($($page:ident: $path:literal,)*) => {$(
        #[cfg(doctest)]
        #[doc = include_str!(concat!("../../../", $path))]
        mod $page {}
    )*};
}

pages! {
    readme: "README.md",
    client: "docs/client.md",
    errors: "docs/errors.md",
    fleets: "docs/fleets.md",
    generating: "docs/generating.md",
    openapi: "docs/openapi.md",
    other_apis: "docs/other-apis.md",
    pins: "docs/pins.md",
    rate_limits: "docs/rate-limits.md",
    sandbox: "docs/sandbox.md",
    signing: "docs/signing.md",
    streams: "docs/streams.md",
    trading: "docs/trading.md",
}
