//! Every official release, as published, gives a crate that compiles without a warning.

use std::fs;
use std::path::Path;
use std::process::Command;

use nexusgen::Runtime;

use crate::{official, repository, with_overlay};

#[test]
fn every_release_generates_unmodified_and_compiles() {
    let releases = [
        ("nexus-071", official("0.7.1")),
        ("nexus-073", official("0.7.3")),
        ("nexus-081", official("0.8.1")),
        ("nexus-081-served", with_overlay(official("0.8.1"))),
    ];
    // One workspace, so that the dependencies are checked once.
    let workspace = Path::new(env!("CARGO_TARGET_TMPDIR")).join("releases");
    let members: Vec<_> = releases.iter().map(|(name, _)| name).collect();
    // With this workspace's profile, what it has already checked is not checked again.
    let profile = "[profile.dev.package.\"*\"]\ndebug = false\n";
    fs::create_dir_all(&workspace).unwrap();
    fs::write(
        workspace.join("Cargo.toml"),
        format!("[workspace]\nresolver = \"3\"\nmembers = {members:?}\n\n{profile}"),
    )
    .unwrap();
    fs::copy(
        repository().join("Cargo.lock"),
        workspace.join("Cargo.lock"),
    )
    .unwrap();

    for (name, mut config) in releases {
        let mut runtime = Runtime::default();
        runtime.path = Some(repository().join("runtime"));
        (config.name, config.out, config.runtime) = (
            Some(name.to_owned()),
            Some(workspace.join(name)),
            Some(runtime),
        );
        let generated = config
            .generate()
            .and_then(|generated| generated.files.write());
        generated.unwrap_or_else(|problems| panic!("{name}: {problems}"));
    }

    let clippy = Command::new(env!("CARGO"))
        .args([
            "clippy",
            "--quiet",
            "--workspace",
            "--no-default-features",
            "--features",
            "ws",
            "--target-dir",
        ])
        .arg(Path::new(env!("CARGO_TARGET_TMPDIR")).parent().unwrap())
        .args(["--", "-D", "warnings"])
        .current_dir(&workspace)
        .output()
        .unwrap();
    assert!(
        clippy.status.success(),
        "{}",
        String::from_utf8_lossy(&clippy.stderr)
    );
}
