//! Emits what rustdoc says of an operation wherever it appears.

use super::docs::{Docs, code, doc};
use crate::ir::{Api, Operation};

/// The route and the cost, for rustdoc.
pub(super) fn summary(api: &Api, operation: &Operation) -> Docs {
    let Operation {
        method, path, cost, ..
    } = operation;
    let mut text = code(&format!("{method} {path}"));
    let weight = match &cost.formula {
        Some(formula) => code(&formula.source),
        None => cost.weight.to_string(),
    };
    text += &match api.nexus || !api.windows.is_empty() {
        true => format!(" costs **{weight}** from the **{}** bucket.", cost.bucket),
        false => format!(
            " costs {weight} from the {} bucket, if that is given a limit.",
            cost.bucket
        ),
    };
    if !operation.networks.is_empty() {
        let names: Vec<_> = operation.networks.iter().map(|name| code(name)).collect();
        text += &format!("\nIt is served only on {}.", names.join(" and "));
    }
    if let Some(server) = operation.servers.first() {
        text += &format!(
            "\nIt needs a client built for its own server, {}.",
            code(server)
        );
    }
    doc(&text)
}
