//! Building the projects takes minutes, so `.ci/install` does that.

use crate::project::{NEXUSGEN, Project, Run};

#[test]
fn a_new_project_is_up_to_date_and_takes_our_crates_from_its_own_folder() {
    for flags in [&[][..], &["--build-rs"]] {
        let project = Project::new();
        project.write("Cargo.toml", "[workspace]");
        project
            .run(&[&["init", "Mön bot"], flags].concat())
            .exits(0);
        assert_eq!(project.path("Mön bot/build.rs").exists(), !flags.is_empty());
        let inside = |program: &str, arguments: &[&str]| {
            let output = project
                .command(program)
                .current_dir(project.path("Mön bot"))
                .args(arguments)
                .output();
            Run::from(output.unwrap()).exits(0)
        };
        inside(NEXUSGEN, &["generate", "--check"]);

        let metadata = inside(
            env!("CARGO"),
            &["metadata", "--no-deps", "--offline", "--format-version=1"],
        )
        .json();
        let packages = metadata["packages"].as_array().unwrap();
        assert!(packages.iter().any(|package| package["name"] == "mon-bot"));
        let dependencies = packages
            .iter()
            .flat_map(|package| package["dependencies"].as_array().unwrap());
        let ours: Vec<_> = dependencies
            .filter(|dependency| dependency["name"].as_str().unwrap().starts_with("nexus"))
            .collect();
        assert!(ours.len() >= 2);
        assert!(
            ours.iter().all(|dependency| dependency["path"].is_string()),
            "{ours:?}"
        );
    }
}

#[test]
fn nothing_is_written_if_anything_is_in_the_way() {
    for taken in [
        "Cargo.toml",
        "src/main.rs",
        "specs/pins.toml",
        "sandbox/notes.md",
        "nexus-client/notes.md",
    ] {
        let project = Project::new();
        project.write(taken, "mine");
        project.run(&["init", "."]).refuses(&["already exists"]);
        assert_eq!(
            project.files(""),
            [(taken.to_owned(), "mine".to_owned())].into()
        );
    }
}

#[test]
fn a_trading_helper_is_there_only_with_all_that_it_needs() {
    let helpers = [
        "preflight",
        "cancel_until_empty",
        "dead_mans_switch",
        "settled",
        "round_price",
        "check",
        "signed_size",
    ];
    let project = Project::new();
    project.run(&["init", "."]).exits(0);
    let settings = project.read("nexusgen.toml");
    for (operations, wanted) in [
        ("", &helpers[..]),
        (
            "'fetchMarkets', 'fetchPositions'",
            &["round_price", "signed_size"],
        ),
        ("'createOrder', 'cancelAllOrders', 'connectWebSocket'", &[]),
        (
            "'createOrder', 'cancelAllOrders', 'fetchOpenOrders'",
            &["cancel_until_empty"],
        ),
        (
            "'editOrder', 'fetchOpenOrders', 'fetchOrderHistory'",
            &["settled"],
        ),
    ] {
        let select = format!("[select]\noperations = [{operations}]\n");
        let select = if operations.is_empty() { "" } else { &select };
        project.write("nexusgen.toml", format!("{settings}{select}"));
        project.run(&["generate"]).exits(0);
        let code = project.code("nexus-client/src");
        let has = |name: &&str| code.contains(&format!("fn {name}("));
        assert_eq!(
            Vec::from_iter(helpers.into_iter().filter(has)),
            wanted,
            "{operations}"
        );
    }
}
