use crate::project::Project;

fn code(settings: &str) -> String {
    let project = Project::shop(settings);
    project.run(&["generate"]).exits(0);
    project.code("out/src")
}

#[test]
fn selecting_operations_prunes_the_schemas_that_they_do_not_use() {
    let names = [
        "fn fetch_fills",
        "struct Fill ",
        "Side",
        "fn create_orders",
        "struct Order ",
        "fn fetch_time",
    ];
    for (select, want) in [
        (
            "tags = ['account']",
            [true, true, true, false, false, false],
        ),
        (
            "operations = ['createOrders']",
            [false, false, false, true, true, false],
        ),
        (
            "tags = ['trading']\noperations = ['fetchTime']",
            [false, false, false, true, true, true],
        ),
    ] {
        let code = code(&format!("[select]\n{select}"));
        assert_eq!(names.map(|name| code.contains(name)), want, "{select}");
    }
}

/// Every later release must go on reading this text as it stands.
#[test]
fn every_setting_of_format_1_takes_effect() {
    let project = Project::shop(
        r#"
format = 1
overlays = []
name = "shop"
style = "crate"
allow-outside-references = false
runtime = { git = "file:///nexusgen", tag = "v1" }

[select]
operations = ["fetchFills"]
tags = ["trading"]

[rename]
operations = { fetchFills = "my_trades" }
schemas = { Fill = "Trade" }

[types]
schemas = { Side = "my_types::Side" }
formats = { date-time = "chrono::DateTime<chrono::Utc>" }

[manifest.package]
version = "2.0.0"

[manifest.dependencies]
chrono = { version = "0.4", features = ["serde"] }

[[manifest.example]]
name = "bot"
"#,
    );
    project.run(&["generate"]).exits(0);
    let code = project.code("out/src");
    for part in [
        "fn my_trades",
        "pub struct Trade ",
        "my_types::Side",
        "chrono::DateTime<chrono::Utc>",
    ] {
        assert!(code.contains(part), "no `{part}`");
    }
    let manifest: toml::Table = project.read("out/Cargo.toml").parse().unwrap();
    let dependencies = toml::toml! {
        nexusgen-runtime = { git = "file:///nexusgen", tag = "v1", default-features = false, features = ["nexus"] }
        chrono = { version = "0.4", features = ["serde"] }
    };
    assert_eq!(manifest["dependencies"], dependencies.into());
    assert_eq!(manifest["package"]["name"].as_str(), Some("shop"));
    assert_eq!(manifest["package"]["version"].as_str(), Some("2.0.0"));
    assert_eq!(manifest["example"][0]["name"].as_str(), Some("bot"));
    assert!(!project.path("out/runtime").exists());
}

#[test]
fn a_runtime_path_is_rewritten_for_the_crate() {
    let project = Project::shop("runtime = { path = 'vendor/runtime' }");
    project.write("vendor/runtime/Cargo.toml", "");
    project.run(&["generate", "--out", "deep/er"]).exits(0);
    assert!(
        project
            .read("deep/er/Cargo.toml")
            .contains(r#"path = "../../vendor/runtime""#)
    );
}

#[test]
fn a_mistake_is_named_with_its_place() {
    let cases: [(&str, &[&str]); 14] = [
        (
            "style = 'build-script'\nmanifest.dependencies.chrono = '0.4'",
            &["nexusgen.toml#/manifest", "has no effect"],
        ),
        (
            "overlay = []",
            &["unknown field `overlay`", "nexusgen.toml:3"],
        ),
        (
            "[select]\ntag = []",
            &["unknown field `tag`", "nexusgen.toml:4"],
        ),
        ("out = 'again'", &["duplicate key", "nexusgen.toml:3"]),
        ("overlays = 'one.yaml'", &["expected a sequence"]),
        ("format = 2\nnovelty = 1", &["upgrade nexusgen"]),
        ("runtime = { tag = 'v1' }", &["the runtime has no source"]),
        (
            "runtime = { path = 'nowhere' }",
            &["there is no crate in `nowhere`"],
        ),
        (
            "select.tags = ['acount']",
            &["acount", "nexusgen.toml#/select/tags"],
        ),
        (
            "select.operations = ['fetchFils']",
            &["fetchFils", "nexusgen.toml#/select/operations"],
        ),
        (
            "rename.schemas.Fil = 'Trade'",
            &["nexusgen.toml#/rename/schemas/Fil"],
        ),
        (
            "rename.operations.fetchFills = 'fn'",
            &["`fn` is not a Rust name"],
        ),
        (
            "types.schemas.Sid = 'u8'",
            &["nexusgen.toml#/types/schemas/Sid"],
        ),
        (
            "types.formats.date-time = 'u8; fn evil() {}'",
            &["is not a Rust type"],
        ),
    ];
    for (settings, parts) in cases {
        let project = Project::shop(settings);
        project.run(&["generate"]).refuses(parts);
        assert!(!project.path("out").exists());
    }
}
