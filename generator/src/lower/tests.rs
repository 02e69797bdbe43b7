//! Costs, and the problems that lowering an operation reports.

use super::expect::MAX_ENTRIES;
use super::lower;
use crate::diagnostic::{Diagnostics, Severity::*};
use crate::ir::{Api, Bucket::*, Scheme};
use crate::load::Document;
use crate::settings::Settings;

const NEXUS: &str = "Nexus Exchange API";

fn lower_paths(title: &str, paths: &str, settings: &Settings) -> (Api, Diagnostics) {
    // A marker, without which a Nexus document gets a warning.
    let marked = if title == NEXUS {
        ", /z: {get: {X-weight: 1, OK}}"
    } else {
        ""
    };
    let text = format!(
        "openapi: 3.1.0\ninfo: {{title: {title}, version: '1'}}\npaths: {{{paths}{marked}}}\n\
         components: {{securitySchemes: {{key: {{type: apiKey, in: query, name: key}}}}}}"
    );
    let text = text
        .replace("OK", "responses: {'204': {}}")
        .replace("X-", "x-nexus-rate-limit-");
    let mut diagnostics = Diagnostics::default();
    let api = lower(
        &Document::parse("api.yaml", &text).unwrap(),
        settings,
        &mut diagnostics,
    );
    (api, diagnostics)
}

#[test]
fn costs_follow_the_markers_and_the_route() {
    for (title, path, method, fields, want) in [
        (
            NEXUS,
            "/fills",
            "get",
            "security: [{key: []}]",
            (1, Request),
        ),
        (
            NEXUS,
            "/fills",
            "get",
            "security: [{key: []}], X-weight: 5.0",
            (5, Request),
        ),
        (NEXUS, "/fills", "get", "X-weight-formula: 2 * 3", (6, Ip)),
        (NEXUS, "/fills", "get", "security: [{key: []}, {}]", (1, Ip)),
        (NEXUS, "/orders", "delete", "X-class: trading", (1, Cancel)),
        (NEXUS, "/orders", "patch", "X-class: trading", (1, Order)),
        (
            NEXUS,
            "/orders",
            "post",
            "X-class: cancel, X-weight: 0",
            (0, Cancel),
        ),
        (NEXUS, "/auth/login", "post", "security: []", (1, Login)),
        (
            NEXUS,
            "/api/v1/account/rate-limit",
            "get",
            "security: [{key: []}]",
            (0, Request),
        ),
        ("Other", "/auth/login", "post", "security: []", (1, Ip)),
        (
            "Other",
            "/account/rate-limit",
            "get",
            "security: [{key: []}]",
            (1, Request),
        ),
    ] {
        let paths = format!("{path}: {{{method}: {{{fields}, OK}}}}");
        let (api, diagnostics) = lower_paths(title, &paths, &Settings::default());
        let cost = &api.operations[0].cost;
        assert_eq!((cost.weight, cost.bucket), want, "{paths}");
        assert_eq!(diagnostics.to_string(), "", "{paths}");
    }
}

#[test]
fn only_its_networks_or_its_title_and_hosts_make_a_document_nexus() {
    let servers = |urls: &[&str]| {
        let listed = urls.iter().map(|url| format!("{{url: '{url}'}},"));
        format!("servers: [{}]", listed.collect::<String>())
    };
    let (local, other) = ("http://localhost:9090", "https://nexus.xyz.example/v1");
    for (title, more, nexus) in [
        ("Ferry", servers(&[]), false),
        ("Ferry", servers(&["https://api.nexus.xyz"]), false),
        ("Ferry", "x-nexus-networks: {networks: {}}".to_owned(), true),
        (NEXUS, servers(&[]), true),
        (NEXUS, servers(&[local, "/v1"]), true),
        (NEXUS, servers(&[other, "https://api.nexus.xyz"]), true),
        ("Nexus Exchange Rates", servers(&[other, local]), false),
    ] {
        let text = format!(
            "{{openapi: 3.1.0, info: {{title: {title}}}, {more}, paths: {{/a: {{get: {{x-nexus-rate-limit-weight: 2}}}}}}}}"
        );
        let document = Document::parse("api.yaml", &text).unwrap();
        let api = lower(&document, &Settings::default(), &mut Diagnostics::default());
        let got = (api.nexus, !api.networks.is_empty(), api.metered);
        assert_eq!(got, (nexus, nexus, true), "{text}");
    }
}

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
        let document = Document::parse("api.yaml", &text).unwrap();
        let api = lower(&document, &Settings::default(), &mut Diagnostics::default());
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
fn a_flawed_server_or_scheme_is_named_by_its_pointer() {
    let text = "
openapi: 3.1.0
servers:
  - {url: 'http://a:{port}/{v}', variables: {port: {default: 80, enum: [80, 81]}}, description: }
  - {description: Nowhere.}
components: {securitySchemes: {key: {type: apiKey, in: body, name: key}}}";
    let (document, mut found) = (
        Document::parse("api", text).unwrap(),
        Diagnostics::default(),
    );
    let api = lower(&document, &Settings::default(), &mut found);
    assert_eq!(api.servers, ["http://a:80/{v}"]);
    let [server, scheme] = found
        .iter()
        .map(ToString::to_string)
        .collect::<Vec<_>>()
        .try_into()
        .unwrap();
    assert!(
        server.contains("missing field `url`\n  --> api#/servers/1\n"),
        "{server}"
    );
    assert!(
        scheme.contains("`body`") && scheme.contains("securitySchemes/key\n"),
        "{scheme}"
    );
}

#[test]
fn untagged_operations_are_grouped_by_the_word_that_tells_them_apart() {
    for (paths, want) in [
        ("/shop/boats /shop/oars/{id}", "boats oars"),
        (
            "/api/v1/boats /api/v2beta/boats /health",
            "boats boats health",
        ),
        ("/shop/pets /shop/pets/{id}/toys", "pets pets"),
        ("/{tenant}/videos /", "videos root"),
    ] {
        let paths = Vec::from_iter(
            paths
                .split(' ')
                .map(|path| format!("'{path}': {{get: {{OK}}}}")),
        );
        let (api, _) = lower_paths("Other", &paths.join(", "), &Settings::default());
        let modules = api
            .operations
            .iter()
            .map(|operation| &*operation.names.module);
        assert_eq!(Vec::from_iter(modules).join(" "), want);
    }
}

#[test]
fn each_flaw_gets_one_message_at_its_place() {
    let body =
        |schema| format!("requestBody: {{content: {{application/json: {{schema: {schema}}}}}}}");
    let two_lists = format!(
        "X-weight-formula: n_count, {}",
        body(
            "{type: object, properties: {a: {type: array, items: {type: string}}, b: {type: array, items: {type: string}}}}"
        )
    );
    for (path, fields, severity, place, words) in [
        (
            "/a",
            "X-weight: '5'",
            Error,
            "-weight",
            "not a whole number",
        ),
        ("/a", "X-weight: -1", Error, "-weight", "not a whole number"),
        (
            "/a",
            "X-weight: 1.5",
            Error,
            "-weight",
            "not a whole number",
        ),
        (
            "/a",
            "X-weight: 4294967296",
            Error,
            "-weight",
            "not a whole number",
        ),
        (
            "/a",
            "X-weight: null",
            Error,
            "-weight",
            "not a whole number",
        ),
        (
            "/a",
            "X-class: heavy",
            Error,
            "-class",
            "unknown rate-limit class",
        ),
        (
            "/a",
            "X-burst: 2",
            Error,
            "-burst",
            "unknown rate-limit marker",
        ),
        (
            "/a",
            "x-nexus-ratelimit-weight: 2",
            Error,
            "-weight",
            "unknown rate-limit marker",
        ),
        (
            "/a",
            "X-weight-formula: sqrt(4)",
            Error,
            "-formula",
            "unknown function",
        ),
        (
            "/a",
            "X-weight-formula: n_count",
            Error,
            "-formula",
            "no one list",
        ),
        ("/a", &two_lists, Error, "-formula", "no one list"),
        (
            "/a",
            "x-nexus-network-availability: testnet",
            Error,
            "-availability",
            "list of networks",
        ),
        (
            "/a",
            "x-nexus-network-availability: [moon]",
            Warning,
            "-availability",
            "not a known network",
        ),
        (
            "/a",
            "security: [{lost: []}]",
            Error,
            "security/0/lost",
            "not defined",
        ),
        (
            "/a",
            "security: [{lost: []}, {key: []}]",
            Warning,
            "security/0/lost",
            "left out",
        ),
        (
            "/a",
            "security: {key: []}",
            Error,
            "security",
            "must be a list",
        ),
        (
            "/a",
            "parameters: [{name: b, in: body}]",
            Error,
            "parameters/0",
            "not a parameter",
        ),
        (
            "/a",
            "parameters: [{in: query, required: true}]",
            Error,
            "parameters/0",
            "no name",
        ),
        (
            "/a",
            "parameters: [{name: a b, in: header}]",
            Error,
            "parameters/0",
            "header name",
        ),
        (
            "/a",
            "parameters: [{$ref: '#/lost'}]",
            Error,
            "0/$ref",
            "does not exist",
        ),
        (
            "/a",
            "parameters: [{name: q, in: query}]",
            Warning,
            "parameters/0",
            "no schema",
        ),
        (
            "/a",
            "parameters: [{name: q, in: query, schema: {}, required: 'yes'}]",
            Error,
            "required",
            "boolean",
        ),
        (
            "/a",
            "parameters: [{name: q, in: query, schema: {}, style: label}]",
            Error,
            "style",
            "not a style",
        ),
        (
            "/a",
            "parameters: [{name: q, in: query, schema: {type: string}, style: simple}]",
            Warning,
            "style",
            "not a style",
        ),
        (
            "/a",
            "parameters: [{name: id, in: path}]",
            Warning,
            "parameters/0",
            "no placeholder",
        ),
        (
            "/a",
            "parameters: [{name: Accept, in: header}]",
            Warning,
            "parameters/0",
            "sets that header",
        ),
        (
            "/a",
            "parameters: [{name: key, in: query}], security: [{key: []}]",
            Warning,
            "parameters/0",
            "credentials",
        ),
        (
            "/a",
            "requestBody: {schema: {}}",
            Error,
            "requestBody",
            "no `content`",
        ),
        (
            "/a",
            "requestBody: {content: {json: {}}}",
            Error,
            "content/json",
            "not a media type",
        ),
        (
            "/a",
            "requestBody: {content: {text/xml: {schema: {type: object}}}}",
            Warning,
            "schema",
            "not applied",
        ),
        (
            "/a",
            "callbacks: {done: {}}",
            Warning,
            "callbacks",
            "no methods",
        ),
        ("/{id}", "tags: []", Warning, "post", "no parameter"),
        ("/{id", "tags: []", Error, "post", "brace"),
        ("/a/%2E./b", "tags: []", Error, "post", "`..` segment"),
        ("/a?q=x{q}", "tags: []", Error, "post", "of its query"),
        ("http://h/a", "tags: []", Error, "post", "whole URL"),
        ("a", "tags: []", Warning, "post", "start with `/`"),
    ] {
        let paths = format!("'{path}': {{post: {{{fields}, OK}}}}");
        let (_, diagnostics) = lower_paths(NEXUS, &paths, &Settings::default());
        let [found] = diagnostics.iter().collect::<Vec<_>>()[..] else {
            panic!("{paths}: {diagnostics:?}");
        };
        let is_placed = found.location.pointer.as_str().ends_with(place);
        assert!(
            found.severity == severity && is_placed && found.message.contains(words),
            "{paths}: {found}"
        );
    }
}

#[test]
fn a_marker_outside_an_operation_is_an_error() {
    for paths in [
        "X-weight: 5",
        "/a: {X-weight: 5, get: {OK}}",
        "/a: {get: {responses: {'204': {}, X-weight: 5}}}",
        "/a: {get: {responses: {'204': {X-weight: 5}}}}",
        "/a: {get: {parameters: [{name: b, in: query, schema: {}, X-weight: 5}], OK}}",
        "/a: {put: {requestBody: {content: {text/plain: {}}, X-weight: 5}, OK}}",
        "/a: {get: {$ref: '#/paths/~1z/get', X-weight: 5}}",
    ] {
        let (_, diagnostics) = lower_paths(NEXUS, paths, &Settings::default());
        let error = diagnostics.iter().find(|found| found.severity == Error);
        assert!(error.expect(paths).message.contains("-weight`"), "{paths}");
    }
}

#[test]
fn only_a_nexus_document_needs_markers_and_its_default_scheme() {
    for (title, severity) in [(NEXUS, Error), ("Other", Warning)] {
        let document = format!(
            "{{openapi: 3.1.0, info: {{title: {title}}}, security: [{{lost: []}}], paths: {{/a: {{get: {{}}}}}}}}"
        );
        let mut diagnostics = Diagnostics::default();
        lower(
            &Document::parse("api.yaml", &document).unwrap(),
            &Settings::default(),
            &mut diagnostics,
        );
        let found = diagnostics
            .iter()
            .find(|found| found.message.contains("`lost`"));
        assert_eq!(found.unwrap().severity, severity);
        let is_unpaced = diagnostics.to_string().contains("no rate-limit markers");
        assert_eq!(is_unpaced, title == NEXUS);
    }
}

#[test]
fn an_operation_at_the_limits_is_emitted_and_one_past_them_is_refused() {
    for count in [MAX_ENTRIES, MAX_ENTRIES + 1] {
        let each = |entry: fn(usize) -> String| (0..count).map(entry).collect::<String>();
        let placeholders = each(|n| format!("/{{p{n}}}"));
        let shared = each(|n| format!("{{name: h{n}, in: header, required: true}},"));
        let own = each(|n| format!("{{name: q{n}, in: query, required: true, schema: {{}}}},"));
        let paths = format!(
            "? '{placeholders}' : {{parameters: [{shared}], get: {{parameters: [{own}], OK}}}}"
        );
        let (api, diagnostics) = lower_paths("Other", &paths, &Settings::default());
        let errors = diagnostics
            .iter()
            .filter(|found| found.severity == Error)
            .count();
        if count > MAX_ENTRIES {
            assert_eq!(errors, 3);
        } else {
            let files = crate::emit::emit(&api, crate::emit::Layout::Crate);
            assert!(
                errors == 0
                    && files
                        .iter()
                        .any(|file| file.contents.contains("h1999: &str"))
            );
        }
    }
}

#[test]
fn only_nexus_sockets_go_without_a_method() {
    let paths = "/ws: {get: {responses: {'101': {}}}}";
    for (title, socket, warnings) in [(NEXUS, true, 0), ("Other", false, 1)] {
        let (api, diagnostics) = lower_paths(title, paths, &Settings::default());
        assert_eq!(
            (api.operations[0].socket, diagnostics.iter().count()),
            (socket, warnings)
        );
    }
}

#[test]
fn settings_select_and_rename() {
    let paths = "/a: {get: {operationId: getA, OK}, put: {operationId: putA, tags: [write], OK}, post: {OK}}";
    let mut settings = Settings::default();
    settings.select.operations.push("getA".into());
    settings.select.tags.push("write".into());
    settings
        .rename
        .operations
        .insert("putA".into(), "get_a".into());
    let (api, diagnostics) = lower_paths("Other", paths, &settings);
    let methods: Vec<_> = api
        .operations
        .iter()
        .map(|operation| &operation.names.method)
        .collect();
    assert_eq!(methods, ["get_a_2", "get_a"]);
    assert_eq!(diagnostics.to_string(), "");

    settings.select.operations.push("getB".into());
    settings.select.tags.push("writes".into());
    settings.rename.operations.extend([
        ("getA".into(), "builder".into()),
        ("lost".into(), "x".into()),
    ]);
    let (_, diagnostics) = lower_paths("Other", paths, &settings);
    let places: Vec<_> = diagnostics
        .iter()
        .map(|found| found.location.pointer.as_str())
        .collect();
    assert_eq!(
        places,
        [
            "/rename/operations/lost",
            "/rename/operations/getA",
            "/select/operations/1",
            "/select/tags/1"
        ]
    );
}
