//! Where Nexus publishes its documents.

/// The address of the document of a release.
pub(crate) fn release_url(tag: &str) -> String {
    format!("https://github.com/nexus-xyz/nexus-exchange-api/releases/download/{tag}/openapi.json")
}
