//! Where the exchange is served, and which networks serve an operation.

use crate::diagnostic::Diagnostics;
use crate::ir::Network;
use crate::names::{self, Scope};
use crate::normalise::Node;

pub(super) const KEY: &str = "x-nexus-networks";

/// The networks that every Nexus client has. `servers` is never read: its first entry is dead.
const KNOWN: [(&str, &str, bool); 3] = [
    ("testnet", "https://api.testnet.nexus.xyz/v1", false),
    ("mainnet", "https://api.nexus.xyz/v1", true),
    ("local", "http://localhost:9090", false),
];

/// Networks are compared with each other, and with every operation's list of them.
const MAX_NETWORKS: usize = 100;

/// Whether the document's `servers` name another's host, and none of Nexus's.
pub(super) fn is_elsewhere(root: &Node<'_>) -> bool {
    let servers = root.get("servers");
    let hosts: Vec<String> = (servers.iter().flat_map(Node::items))
        .filter_map(|server| {
            let (_, rest) = server.text("url")?.split_once("//")?;
            Some(rest.split(['/', ':']).next()?.to_ascii_lowercase())
        })
        .filter(|host| !matches!(host.as_str(), "localhost" | "127.0.0.1"))
        .collect();
    let is_nexus = |host: &String| host == "nexus.xyz" || host.ends_with(".nexus.xyz");
    !hosts.is_empty() && !hosts.iter().any(is_nexus)
}

/// The known networks, as corrected and extended by the document.
pub(super) fn lower(root: &Node<'_>, diagnostics: &mut Diagnostics) -> Vec<Network> {
    let mut variants = Scope::default();
    let mut network = |name: &str, base_url: &str, real_funds| Network {
        name: name.to_owned(),
        variant: variants.claim(&names::pascal(name)),
        base_url: base_url.to_owned(),
        real_funds,
    };
    let mut networks = Vec::from(KNOWN.map(|(name, url, real)| network(name, url, real)));
    let Some(map) = root.get(KEY) else {
        return networks;
    };
    let Some(listed) = map
        .get("networks")
        .filter(|listed| listed.value.is_object())
    else {
        let help = "add `networks`, with a `rest_base` under each network's name";
        diagnostics.error(&map.location, "this does not list the networks", help);
        return networks;
    };
    for (name, entry) in listed.entries() {
        if networks.len() > MAX_NETWORKS {
            let message = format!("there are more networks than the limit of {MAX_NETWORKS}");
            let help = "remove those that you do not use, with an overlay";
            diagnostics.error(&listed.location, message, help);
            break;
        }
        let is_url = |url: &&str| {
            let uri = url.parse::<http::Uri>();
            uri.is_ok_and(|uri| matches!(uri.scheme_str(), Some("http" | "https")))
        };
        let Some(base_url) = entry.text("rest_base").filter(is_url) else {
            let message = format!("the network `{name}` has no HTTP URL as its `rest_base`");
            diagnostics.error(
                &entry.location,
                message,
                "give the URL that its requests go to",
            );
            continue;
        };
        match networks.iter_mut().find(|known| known.name == name) {
            Some(known) => known.base_url = base_url.to_owned(),
            None => networks.push(network(name, base_url, entry.text("funds") != Some("play"))),
        }
    }
    networks
}

/// The networks that serve an operation, or none for all of them.
pub(crate) fn availability(
    operation: &Node<'_>,
    networks: &[Network],
    diagnostics: &mut Diagnostics,
) -> Vec<String> {
    let marker = operation.get("x-nexus-network-availability");
    let Some(marker) = marker.filter(|_| !networks.is_empty()) else {
        return Vec::new();
    };
    let known = networks.iter().map(|network| network.name.as_str());
    let help = format!(
        "list some of: {}",
        known.clone().collect::<Vec<_>>().join(", ")
    );
    let listed: Vec<String> = serde_json::from_value(marker.value.clone()).unwrap_or_default();
    if listed.is_empty() {
        diagnostics.error(&marker.location, "this must be a list of networks", &help);
    }
    for name in &listed {
        if !known.clone().any(|known| known == name) {
            diagnostics.warning(
                &marker.location,
                format!("`{name}` is not a known network"),
                &help,
            );
        }
    }
    listed
}
