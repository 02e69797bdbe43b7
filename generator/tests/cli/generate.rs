use crate::project::{NEXUSGEN, Project, Run, SHOP, shop_with};

#[test]
fn a_document_alone_gives_a_named_crate_with_its_own_runtime() {
    let project = Project::new();
    project.write("api.yaml", SHOP);
    let run = project.run(&["generate", "api.yaml"]).exits(0);
    assert!(
        run.stdout
            .starts_with("nexus-client: 3 operations of Nexus Exchange Shop 1.0.0; "),
        "{run:?}"
    );
    assert_eq!(run.stdout.lines().count(), 1);
    assert!(!run.stdout.contains('\x1b'));

    let manifest: toml::Table = project.read("nexus-client/Cargo.toml").parse().unwrap();
    let want = toml::toml! { nexusgen-runtime = { package = "nexus-client-runtime", path = "runtime", default-features = false, features = ["nexus"] } };
    assert_eq!(manifest["dependencies"], want.into());
    assert!(
        project
            .read("nexus-client/runtime/src/nexus.rs")
            .contains("pub mod prelude")
    );
}

#[test]
fn a_title_stays_text_in_the_manifest() {
    let project = Project::new();
    let title = "3 Café\"\n[build-dependencies]";
    let document = serde_json::json!({"openapi": "3.0.3", "info": {"title": title, "version": "1"}, "paths": {}});
    project
        .run_with_input(&["generate", "-", "--out", "out"], &document.to_string())
        .exits(0);
    let manifest: toml::Table = project.read("out/Cargo.toml").parse().unwrap();
    assert_eq!(
        manifest.keys().collect::<Vec<_>>(),
        ["package", "features", "dependencies"]
    );
    assert_eq!(
        manifest["package"]["name"].as_str(),
        Some("api-3-cafe-build-dependencies-client")
    );
}

#[test]
fn with_a_document_the_settings_file_is_not_read() {
    let project = Project::shop("not even TOML");
    project
        .run(&["generate", "api.yaml", "--out", "there", "--name", "shop"])
        .exits(0);
    assert!(project.read("there/Cargo.toml").contains("name = \"shop\""));
}

#[test]
fn the_output_is_the_same_from_any_working_folder() {
    let project = Project::shop("");
    project.run(&["generate"]).exits(0);
    let output = project
        .command(NEXUSGEN)
        .current_dir(project.path("out/src"))
        .args(["generate", "--check"])
        .output();
    Run::from(output.unwrap()).exits(0);
}

#[test]
fn check_shows_what_is_stale_and_writes_nothing() {
    let project = Project::shop("");
    project
        .run(&["generate", "--check"])
        .exits(1)
        .prints("missing: out/Cargo.toml");
    assert!(!project.path("out").exists());
    project.run(&["generate"]).exits(0);
    project
        .run(&["generate", "--check"])
        .exits(0)
        .prints("up to date");

    let before = project.files("out");
    project.write("api.yaml", shop_with("weight: 1", "weight: 7"));
    project
        .run(&["generate", "--check"])
        .exits(1)
        .prints("stale: out/src/ops/")
        .prints("u32 = 7");
    assert_eq!(project.files("out"), before);
}

#[test]
fn a_bad_document_gets_every_problem_and_leaves_the_output() {
    let project = Project::shop("");
    project.run(&["generate"]).exits(0);
    let before = project.files("out");
    project.write(
        "api.yaml",
        shop_with("schemas/Order'", "schemas/Ordr'").replace("class: trading", "class: gambling"),
    );
    project.run(&["generate"]).refuses(&[
        "api.yaml#/paths/~1orders~1batch/post/requestBody/content/application~1json/schema/items/$ref",
        "api.yaml#/paths/~1orders~1batch/post/x-nexus-rate-limit-class",
        "help: ",
    ]);
    assert_eq!(project.files("out"), before);
}

#[test]
fn cargo_accepts_the_crate_inside_any_workspace() {
    let package = "[package]\nname = 'app'\nedition = '2024'\n";
    for (case, root) in [
        ("no workspace", package.to_owned()),
        ("not listed", "[workspace]\nmembers = []".to_owned()),
        (
            "a member",
            "[workspace]\nmembers = ['./crates/client/']".to_owned(),
        ),
        (
            "a member by pattern",
            "[workspace]\nmembers = ['crates/*']".to_owned(),
        ),
        ("excluded", "[workspace]\nexclude = ['crates']".to_owned()),
        (
            "a dependency",
            format!("{package}[dependencies]\nnexus-client.path = 'crates/client'\n[workspace]"),
        ),
        (
            "an inherited dependency",
            format!(
                "{package}[target.'cfg(unix)'.dev-dependencies]\nnexus-client.workspace = true\n[workspace.dependencies]\nnexus-client.path = 'crates/client'"
            ),
        ),
    ] {
        let project = Project::shop("");
        project.write("Cargo.toml", root);
        project.write("src/lib.rs", "");
        project
            .run(&["generate", "--out", "crates/client"])
            .exits(0);
        for manifest in ["Cargo.toml", "crates/client/Cargo.toml"] {
            let arguments = [
                "metadata",
                "--no-deps",
                "--offline",
                "--format-version=1",
                "--manifest-path",
                manifest,
            ];
            let run = Run::from(
                project
                    .command(env!("CARGO"))
                    .args(arguments)
                    .output()
                    .unwrap(),
            );
            assert_eq!(run.status, Some(0), "{case}: {}", run.stderr);
        }
    }
}

#[test]
fn the_name_of_a_workspaces_folder_is_no_pattern() {
    let project = Project::shop("");
    project.write("a [b]/Cargo.toml", "[workspace]\nmembers = ['apps/*']");
    project.write(
        "a [b]/apps/bot/Cargo.toml",
        "dependencies.client.path = '../../used'",
    );
    for (out, is_member) in [("apps/client", true), ("used", true), ("unused", false)] {
        let out = format!("a [b]/{out}");
        project.run(&["generate", "--out", &out]).exits(0);
        let manifest = project.read(&format!("{out}/Cargo.toml"));
        assert_eq!(!manifest.contains("[workspace]"), is_member, "{out}");
    }
}

#[test]
fn help_has_examples_and_misuse_is_bad_input() {
    let project = Project::new();
    project
        .run(&["--version"])
        .exits(0)
        .prints(env!("CARGO_PKG_VERSION"));
    for command in ["generate", "costs", "diff", "pin", "init"] {
        project
            .run(&[command, "--help"])
            .exits(0)
            .prints(&format!("Examples:\n  nexusgen {command}"));
    }
    project
        .run(&["generate"])
        .refuses(&["no document is given", "nexusgen init"]);
    project
        .run(&["generate", "http://127.0.0.1:1/api"])
        .refuses(&["does not use the network", "nexusgen pin"]);
    for name in ["", "my client", "fn", "9lives", "../up", "std"] {
        project
            .run(&["generate", "api.yaml", "--name", name])
            .refuses(&["cannot be the name of the crate"]);
    }
}

#[test]
fn one_repricing_changes_three_files_at_most() {
    let project = Project::shop("");
    project.run(&["generate"]).exits(0);
    let before = project.files("out");
    project.write(
        "api.yaml",
        shop_with("weight: 1", "weight: 5").replace("1.0.0", "1.0.1"),
    );
    project.run(&["generate"]).exits(0);
    let mut changed = project.files("out");
    assert_eq!(
        changed
            .values()
            .filter(|text| text.contains("Document SHA-256"))
            .count(),
        1
    );
    changed.retain(|path, text| before[path] != *text);
    assert_eq!(
        Vec::from_iter(changed.keys()),
        ["src/client.rs", "src/lib.rs", "src/ops/account.rs"]
    );
}

#[test]
fn a_client_with_weights_for_another_api_has_nothing_of_nexus() {
    let project = Project::new();
    project.write(
        "api.yaml",
        shop_with("Nexus Exchange Shop", "Ferry Tickets"),
    );
    project.run(&["generate", "api.yaml"]).exits(0);
    let code = project.code("ferry-tickets-client/src");
    assert!(code.contains("pub const SERVERS") && !code.contains("nexus.xyz"));
}

#[test]
fn no_character_of_a_title_breaks_the_manifest() {
    let controls = ('\0'..='\u{9f}')
        .filter(|c| c.is_control())
        .collect::<String>();
    let text = serde_json::to_string(&format!("a{controls}\u{202e}'''\"\"\"\\z")).unwrap();
    let project = Project::new();
    project.write(
        "api.json",
        format!(r#"{{"openapi": "3.1.0", "info": {{"title": {text}, "version": {text}}}}}"#),
    );
    project
        .run(&["generate", "api.json", "--out", "out"])
        .exits(0);
    let manifest: toml::Table = project.read("out/Cargo.toml").parse().unwrap();
    // Cargo passes the description to rustc in a variable, which cannot hold a NUL.
    let description = manifest["package"]["description"].as_str().unwrap();
    assert!(description.ends_with("\\z") && !description.contains(char::is_control));
    assert!(
        !project
            .code("out/src")
            .contains(|c: char| c.is_control() && c != '\n')
    );
}
