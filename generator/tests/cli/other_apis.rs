//! `[limits]`, `[signer]` and `[pages]`, and what OpenAPI 3.2 has that is not supported.

use crate::project::Project;

const DESK: &str = "\
openapi: 3.2.0
info: { title: Desk, version: '1' }
paths:
  /book:
    get:
      operationId: book
      x-weight: 20
      x-pool: Spot
      parameters: [{ name: after, in: query, schema: { type: string } }]
      responses:
        '200':
          description: Rows.
          content:
            application/json: { schema: { properties: { rows: { items: { type: string } }, next: { type: string } } } }
";
const SETTINGS: &str = "\
spec = 'api.yaml'
out = 'out'
[limits]
weight = 'x-weight'
bucket = 'x-pool'
buckets = { Spot = { weight = 6000, per = '1m' }, Orders = { weight = 100, per = '10s' } }
[pages]
book = { items = '/rows', cursor = 'after', next = '/next' }
";

/// The project, with `old` replaced in the document and the settings.
fn desk(old: &str, new: &str) -> Project {
    let project = Project::new();
    project.write("api.yaml", DESK.replace(old, new));
    project.write("nexusgen.toml", SETTINGS.replace(old, new));
    project
}

#[test]
fn a_document_given_by_name_does_not_replace_the_client_that_the_settings_made() {
    let project = desk("out = 'out'", "");
    project.run(&["generate"]).exits(0);
    let before = project.files("desk-client");
    for flags in [&[][..], &["--check"], &["--name", "desk-client"]] {
        let run = project.run(&[&["generate", "api.yaml"], flags].concat());
        run.refuses(&["generated from nexusgen.toml"]);
    }
    assert_eq!(project.files("desk-client"), before);
    project
        .run(&["generate", "api.yaml", "--out", "other"])
        .exits(0);

    project.write("bank.yaml", DESK.replace("Desk", "Bank"));
    project.run(&["generate", "bank.yaml"]).exits(0);
    let run = project.run(&["generate", "bank.yaml", "--name", "desk-client"]);
    run.refuses(&["generated from nexusgen.toml"]);

    project.write("nexusgen.toml", "spec = 'api.yaml'");
    project.run(&["generate", "api.yaml"]).exits(0);
}

#[test]
fn costs_and_diff_speak_of_the_named_buckets() {
    let project = desk("", "");
    let costs = project.run(&["costs", "--json"]).exits(0).json();
    assert_eq!(
        (&costs[0]["bucket"], &costs[0]["weight"]),
        (&"Spot".into(), &20.into())
    );
    project.run(&["costs"]).prints("300 per 1m");
    project.write(
        "new.yaml",
        DESK.replace("Spot", "Orders").replace("t: 20", "t: 25"),
    );
    let diff = project.run(&["diff", "api.yaml", "new.yaml"]).exits(1);
    diff.prints("20 → 25")
        .prints("Spot → Orders")
        .prints("300 per 1m → 4 per 10s");
}

#[test]
fn a_setting_that_cannot_hold_stops_generation() {
    for (old, new, want) in [
        (
            "x-pool: Spot",
            "x-pool: Futures",
            "unknown bucket \"Futures\"",
        ),
        (
            "x-weight: 20",
            "x-weight: 6001",
            "can never fit the bucket `Spot`",
        ),
        ("x-weight: 20", "x-weight: '20'", "not a whole number"),
        (
            "x-weight: 20",
            "x-wieght: 20",
            "no operation has `x-weight`",
        ),
        (
            "    get:",
            "    x-weight: 3\n    get:",
            "has no meaning here",
        ),
        ("'1m'", "'0s'", "not a period"),
        ("'1m'", "'99999999999999999d'", "not a period"),
        ("Orders =", "spot =", "the same name in Rust"),
        ("Orders =", "'a\"b' =", "cannot be the name of a bucket"),
        ("'/next'", "'/nxet'", "the reply has no `nxet`"),
        ("'/rows'", "'/next'", "no list at `items`"),
        (
            "cursor = 'after'",
            "cursor = 'before'",
            "no query parameter `before`",
        ),
        ("cursor = 'after'", "page = 'after'", "not one way to page"),
        ("book =", "boko =", "did you mean `book`"),
        (
            "[pages]",
            "[signer]\nparameters = ['sig']\n[pages]",
            "parameter `sig`",
        ),
        ("title: Desk", "title: Nexus Exchange", "is for other APIs"),
    ] {
        let project = desk(old, new);
        project.run(&["generate"]).refuses(&[want]);
        assert!(!project.path("out").exists());
    }
}

#[test]
fn a_star_gives_pages_to_the_operations_that_fit_and_turns_on_only_that_part() {
    let project = desk("book =", "'*' =");
    project.run(&["generate"]).exits(0);
    assert!(project.code("out/src").contains("call::Items<String>"));
    assert!(
        project
            .read("out/Cargo.toml")
            .contains(r#"features = ["limits", "pages"]"#)
    );
    assert!(
        !project
            .read("out/runtime/client/Cargo.toml")
            .contains("sse-core")
    );
}

#[test]
fn items_that_are_not_read_get_a_warning() {
    let project = desk(
        "application/json: {",
        "multipart/mixed: { itemSchema: {} }\n            application/json: {",
    );
    let run = project.run(&["generate"]).exits(0);
    assert!(
        run.stderr.contains("`itemSchema` is not applied"),
        "{}",
        run.stderr
    );
}

#[test]
fn diff_compares_events() {
    let with = |kind| {
        DESK.replace("application/json: {", &format!("application/jsonl: {{ itemSchema: {{ type: {kind} }} }}\n            application/json: {{"))
    };
    let project = desk("", "");
    project.write("old.yaml", with("integer"));
    project.write("new.yaml", with("boolean"));
    project
        .run(&["diff", "old.yaml", "new.yaml"])
        .exits(1)
        .prints("book events");
}
