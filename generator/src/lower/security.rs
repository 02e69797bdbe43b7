//! Works out which credentials an operation takes.

use std::collections::HashSet;

use super::Lowerer;
use super::expect::{expect_list, expect_object};
use super::paths::FoundOperation;
use super::scheme::Schemes;
use crate::diagnostic::{Diagnostic, Diagnostics, Severity};
use crate::ir::{Parameter, Place, Scheme, SchemeKind};
use crate::normalise::Node;

/// The most mentions of schemes in one `security`, whose alternatives are compared with each other.
const MAX_MENTIONS: usize = 100;

/// The most unnamed schemes of which every combination is listed for each operation.
const MAX_COMBINED: usize = 4;

/// Sets of credentials, any one of which is enough.
type Alternatives = Vec<Vec<Scheme>>;

impl<'a> Lowerer<'a, '_> {
    /// The operation's alternatives, or else the document's. One that cannot be met is passed over
    /// as long as another can.
    pub(super) fn security(&mut self, operation: &Node<'a>) -> Alternatives {
        let listed = operation
            .get("security")
            .or_else(|| self.source.root().get("security"));
        let listed = listed.filter(|listed| self.repeats.admit(listed, self.diagnostics));
        let Some(listed) = listed.and_then(|listed| expect_list(listed, self.diagnostics)) else {
            return Vec::new();
        };
        if listed.items().flat_map(|item| item.entries()).count() > MAX_MENTIONS {
            let message = format!("this names more schemes than the limit of {MAX_MENTIONS}");
            let help = "remove those that you do not use, with an overlay";
            self.diagnostics.error(&listed.location, message, help);
            return Vec::new();
        }
        let (mut alternatives, mut unmet) = (Vec::new(), Vec::new());
        for alternative in listed.items() {
            let Some(alternative) = expect_object(alternative, self.diagnostics) else {
                continue;
            };
            match requirement(&alternative, &self.schemes) {
                Ok(schemes) => (separate(schemes).into_iter())
                    .for_each(|schemes| add(&mut alternatives, schemes)),
                Err(problem) => unmet.push(problem),
            }
        }
        // Frameworks leave stale defaults behind, and an operation that needs a credential says so.
        let is_stale_default =
            operation.get("security").is_none() && self.vendor.may_have_stale_security();
        let passed_over = match alternatives.is_empty() {
            false => Some(", so this alternative is left out"),
            true => {
                is_stale_default.then_some(", so operations that inherit it need no credential")
            }
        };
        for mut problem in unmet {
            if let Some(effect) = passed_over {
                problem.severity = Severity::Warning;
                problem.message += effect;
            }
            self.diagnostics.push(problem);
        }
        alternatives
    }
}

fn requirement(alternative: &Node<'_>, schemes: &Schemes<'_>) -> Result<Vec<Scheme>, Diagnostic> {
    let mentions = alternative.entries();
    let each = mentions.filter_map(|(name, mention)| schemes.get(name, &mention).transpose());
    each.collect()
}

/// The schemes that the document defines and that no operation, selected or not, can use by name.
pub(super) fn unnamed(
    root: &Node<'_>,
    operations: &[FoundOperation<'_>],
    schemes: &Schemes<'_>,
    diagnostics: &mut Diagnostics,
) -> Vec<Scheme> {
    let mut seen = HashSet::new();
    let lists = (operations.iter())
        .filter_map(|found| found.node.get("security").or_else(|| root.get("security")))
        .filter(|list| seen.insert(list.identity()));
    let named: HashSet<&str> = (lists.flat_map(|list| list.items()))
        .filter(|alternative| requirement(alternative, schemes).is_ok())
        .flat_map(|alternative| alternative.entries().map(|(name, _)| name))
        .collect();
    let mut unnamed = Vec::new();
    for name in schemes.names().filter(|name| !named.contains(name)) {
        match schemes.get(name, root) {
            Ok(scheme) => unnamed.extend(scheme),
            Err(problem) => diagnostics.push(Diagnostic {
                severity: Severity::Warning,
                ..problem
            }),
        }
    }
    let at = root.location.join("components").join("securitySchemes");
    let help = "say under `security` which of them go together";
    if unnamed.len() > MAX_MENTIONS {
        let message =
            format!("more schemes than the limit of {MAX_MENTIONS} are named by no operation");
        diagnostics.error(&at, message, help);
        return Vec::new();
    } else if unnamed.len() > MAX_COMBINED {
        let message = format!(
            "more than {MAX_COMBINED} schemes are named by no operation, so a client sends all of them or one"
        );
        diagnostics.warning(&at, message, help);
    }
    unnamed
}

/// `declared`, with whichever of the `unnamed` schemes the client holds sent as well.
pub(super) fn with_unnamed(
    declared: Alternatives,
    unnamed: &[Scheme],
    parameters: &[Parameter],
) -> Alternatives {
    // The caller gives a required parameter with every call, and it would be sent twice.
    let is_argument = |scheme: &Scheme| {
        let mut required = parameters.iter().filter(|given| given.required);
        required.any(|given| is_sent_as(scheme, given.place, &given.wire_name))
    };
    let unnamed: Vec<_> = unnamed
        .iter()
        .filter(|scheme| !is_argument(scheme))
        .collect();
    let combinations: Vec<Vec<&Scheme>> = match unnamed.len() {
        0 => return declared,
        count @ ..=MAX_COMBINED => (1..1_usize << count)
            .map(|bits| (0..count).filter(move |index| bits >> index & 1 == 1))
            .map(|chosen| chosen.map(|index| unnamed[index]).collect())
            .collect(),
        _ => (unnamed.iter().map(|scheme| vec![*scheme]))
            .chain([unnamed.clone()])
            .collect(),
    };
    let declared = if declared.is_empty() {
        vec![Vec::new()]
    } else {
        declared
    };
    let mut alternatives = declared.clone();
    for needed in &declared {
        for combination in &combinations {
            add(
                &mut alternatives,
                joined(needed.clone(), combination.iter().copied()),
            );
        }
    }
    alternatives
}

/// A client sends the first alternative that it holds, so each goes before those that are part of it.
fn add(alternatives: &mut Alternatives, schemes: Vec<Scheme>) {
    let is_part = |other: &Vec<Scheme>| other.iter().all(|scheme| schemes.contains(scheme));
    if !alternatives.contains(&schemes) {
        let index = alternatives.iter().position(is_part);
        alternatives.insert(index.unwrap_or(alternatives.len()), schemes);
    }
}

/// One header holds one credential, so schemes that are listed together and share it can only be
/// meant as alternatives.
fn separate(schemes: Vec<Scheme>) -> Alternatives {
    let has_rival = |scheme: &Scheme| {
        let mut others = schemes.iter().filter(|other| *other != scheme);
        others.any(|other| share_a_place(scheme, other))
    };
    let rivals = schemes.iter().filter(|scheme| has_rival(scheme));
    let with = |chosen: &Scheme| joined(vec![chosen.clone()], &schemes);
    let separated: Alternatives = rivals.map(with).collect();
    if separated.is_empty() {
        vec![schemes]
    } else {
        separated
    }
}

/// `schemes`, and each of `more` whose place is still free.
fn joined<'s>(mut schemes: Vec<Scheme>, more: impl IntoIterator<Item = &'s Scheme>) -> Vec<Scheme> {
    for scheme in more {
        if !schemes
            .iter()
            .any(|earlier| earlier == scheme || share_a_place(earlier, scheme))
        {
            schemes.push(scheme.clone());
        }
    }
    schemes
}

fn share_a_place(one: &Scheme, other: &Scheme) -> bool {
    match &one.kind {
        SchemeKind::ApiKey(place, name) => is_sent_as(other, *place, name),
        SchemeKind::Bearer | SchemeKind::Basic => is_sent_as(other, Place::Header, "authorization"),
        _ => false,
    }
}

/// Whether a credential of `scheme` is sent under this name.
pub(super) fn is_sent_as(scheme: &Scheme, place: Place, name: &str) -> bool {
    let (own_place, own_name) = match &scheme.kind {
        SchemeKind::ApiKey(place, name) => (*place, name.as_str()),
        SchemeKind::Bearer | SchemeKind::Basic | SchemeKind::Admin => {
            (Place::Header, "authorization")
        }
        SchemeKind::Hmac | SchemeKind::Agent | SchemeKind::Wallet | SchemeKind::Signer => {
            return false;
        }
    };
    own_place == place && place.is_same_name(own_name, name)
}

#[cfg(test)]
mod tests {
    use crate::diagnostic::Severity::{Error, Warning};
    use crate::ir::Bucket::*;
    use crate::ir::Scheme;
    use crate::lower::tests::{NEXUS, assert_each_is_reported, lower_text};
    use crate::settings::Settings;

    #[test]
    fn every_credential_that_a_client_holds_has_an_alternative() {
        let schemes = "a: {type: apikey, in: header, name: a}, b: {type: apiKey, in: query, name: b}, \
            basic: {type: http, scheme: Basic}, token: {type: oauth2}";
        let names_all = "security: [{a: []}, {b: []}, {basic: []}, {token: []}]";
        let b_argument = "parameters: [{name: b, in: query, required: true, schema: {}}]";
        #[rustfmt::skip]
        let cases = [
            ("tags: []", names_all, "", Ip),
            ("security: [{a: []}, {a: [], b: []}]", names_all, "a+b | a", Request),
            ("security: [{basic: [], token: [], a: []}]", names_all, "basic+a | token+a", Request),
            ("tags: []", "security: [{basic: [], token: []}]", "a+b | a | b | none", Ip),
            (b_argument, "security: [{basic: [], token: []}]", "a | none", Ip),
            ("tags: []", "security: [{a: [], b: []}]", "basic | token | none", Ip),
            ("security: [{basic: []}]", "security: [{a: []}]", "basic+b | basic", Request),
            ("security: [{}, {a: []}]", "security: [{basic: [], token: []}]", "a+b | a | b | none", Ip),
        ];
        for (own, other, want, bucket) in cases {
            let text = format!(
                "{{openapi: 3.1.0, components: {{securitySchemes: {{{schemes}}}}}, paths: {{/a: {{get: {{{own}}}, put: {{{other}}}}}}}}}"
            );
            let (api, _) = lower_text(&text, &Settings::default());
            let names = |schemes: &[Scheme]| match schemes {
                [] => "none".to_owned(),
                _ => Vec::from_iter(schemes.iter().map(|scheme| &*scheme.name)).join("+"),
            };
            let operation = &api.operations[0];
            let got = Vec::from_iter(operation.security.iter().map(|schemes| names(schemes)));
            assert_eq!(
                (&*got.join(" | "), operation.cost.bucket),
                (want, bucket),
                "{own}"
            );
            assert_eq!(names(&api.schemes), "a+b+basic+token");
        }
    }

    #[test]
    fn only_a_nexus_document_needs_markers_and_its_default_scheme() {
        for (title, severity) in [(NEXUS, Error), ("Other", Warning)] {
            let document = format!(
                "{{openapi: 3.1.0, info: {{title: {title}}}, security: [{{lost: []}}], paths: {{/a: {{get: {{}}}}}}}}"
            );
            let (_, diagnostics) = lower_text(&document, &Settings::default());
            let found = diagnostics
                .iter()
                .find(|found| found.message.contains("`lost`"));
            assert_eq!(found.unwrap().severity, severity);
            let is_unpaced = diagnostics.to_string().contains("no rate-limit markers");
            assert_eq!(is_unpaced, title == NEXUS);
        }
    }

    #[test]
    fn each_flaw_gets_one_message_at_its_place() {
        #[rustfmt::skip]
        let flaws = [
            ("/a", "security: [{lost: []}]", Error, "security/0/lost", "not defined"),
            ("/a", "security: [{lost: []}, {key: []}]", Warning, "security/0/lost", "left out"),
            ("/a", "security: {key: []}", Error, "security", "must be a list"),
        ];
        assert_each_is_reported(&flaws);
    }
}
