//! Overlays and `diff` on other people's files, which lie in `../shared` beside the repository.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use nexusgen::load::Document;
use nexusgen::overlay::{Origins, apply};
use serde_json::Value;

fn shared(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("../../shared")
        .join(path)
}

fn entries(folder: &str) -> Vec<PathBuf> {
    fs::read_dir(shared(folder))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect()
}

/// The exit status and the differences.
fn diff(old: &Path, new: &Path) -> (Option<i32>, Vec<Value>) {
    let output = Command::new(env!("CARGO_BIN_EXE_nexusgen"))
        .args(["diff", "--json", "--documents-only"])
        .args([old, new])
        .output()
        .unwrap();
    let differences = serde_json::from_slice(&output.stdout)
        .unwrap_or_else(|_| panic!("{}", String::from_utf8_lossy(&output.stderr)));
    (output.status.code(), differences)
}

#[test]
fn the_overlay_specifications_own_sets_pass() {
    let sets = entries("corpus/overlay");
    assert_eq!(sets.len(), 8);
    for set in sets {
        let read = |name| Document::read(set.join(name)).unwrap();
        let mut document = read("openapi.yaml");
        apply(
            &mut document,
            &read("overlay.yaml"),
            &mut Origins::default(),
        )
        .unwrap();
        assert_eq!(document.tree, read("output.yaml").tree, "{set:?}");
    }
}

#[test]
fn the_upgrade_to_0_8_1_shows_its_weights_and_classes() {
    let (status, differences) = diff(
        &shared("nexus/official/v0.7.3.json"),
        &shared("nexus/official/v0.8.1.json"),
    );
    assert_eq!(status, Some(1));
    let costs = differences
        .iter()
        .take_while(|found| found["effect"].is_string());
    let mut costs: Vec<_> = costs
        .map(|found| ["subject", "change"].map(|key| found[key].as_str().unwrap().to_owned()))
        .collect();
    let want = [
        ["fetchAccountSummary", "1 → 5"],
        ["fetchFills", "1 → 5"],
        ["fetchOrderHistory", "1 → 5"],
        ["fetchPortfolioHistory", "1 → 5"],
        ["createOrdersBatch", "1 → `1 + floor(order_count / 40)`"],
        ["cancelAllOrders", "request → cancel"],
        ["cancelOrder", "request → cancel"],
        ["createOrder", "request → order"],
        ["createOrdersBatch", "request → order"],
        ["editOrder", "request → order"],
        ["previewOrder", "request → order"],
    ];
    assert_eq!(costs.len(), 2 * want.len(), "each has a twin under /api/v1");
    costs.retain(|[subject, _]| !subject.ends_with("V1"));
    assert_eq!(costs, want);
}

#[test]
fn no_document_differs_from_itself() {
    let mut documents = [entries("corpus"), entries("nexus/official")].concat();
    documents.retain(|path| path.extension().is_some_and(|extension| extension != "md"));
    assert!(!documents.is_empty());
    for document in documents {
        assert_eq!(
            diff(&document, &document),
            (Some(0), Vec::new()),
            "{document:?}"
        );
    }
}

#[test]
fn the_recorded_checksums_are_those_of_the_releases() {
    let pins: toml::Table = include_str!("../../specs/pins.toml").parse().unwrap();
    for (tag, release) in pins["releases"].as_table().unwrap() {
        let document = Document::read(shared(&format!("nexus/official/{tag}.json"))).unwrap();
        assert_eq!(release["sha256"].as_str(), Some(&*document.sha256), "{tag}");
    }
}

#[test]
fn a_new_project_takes_the_releases_and_runs_the_example_of_diff() {
    let folder = tempfile::tempdir().unwrap();
    let run = |arguments: &[&str]| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_nexusgen"));
        let output = command
            .current_dir(&folder)
            .args(arguments)
            .output()
            .unwrap();
        let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        (output.status.code().unwrap(), text)
    };
    assert_eq!(run(&["init", "."]).0, 0);
    for version in ["0.7.1", "0.7.3", "0.8.1"] {
        let release = shared(&format!("nexus/official/v{version}.json"));
        assert_eq!(run(&["pin", release.to_str().unwrap()]).0, 0);
    }
    for version in ["0.7.3", "0.8.1"] {
        let spec = format!("specs/nexus-exchange-api-{version}.json");
        let (status, text) = run(&["costs", &spec, "--overlay", "specs/served.overlay.yaml"]);
        assert_eq!(status, 0, "{text}");
    }
    for old in ["0.7.1", "0.7.3"] {
        let (status, text) = run(&["diff", old, "0.8.1"]);
        let is_shown = text.contains("! fetchFills 1 → 5") && !text.contains("Conflicts");
        assert!(status == 1 && is_shown, "{text}");
    }
}
