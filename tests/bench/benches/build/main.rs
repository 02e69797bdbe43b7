//! Times the clean build of the bot that `init` writes, beside the same bot on the official SDK.
//!
//! `cargo bench -p nexusgen-bench --bench build [-- --release]`

use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use nexusgen_bench::commands::{nexusgen, time};

const RUNS: usize = 3;
const SDK: &str = r#"nexus-exchange = "=0.13.1""#;

fn main() {
    let (scratch, tool) = (tempfile::tempdir().unwrap(), nexusgen());
    let with = |features| {
        let client = r#"nexus-client = { path = "nexus-client", default-features = false"#;
        Some(format!("{client}, features = [{features}] }}"))
    };
    let bots = [
        (
            "nexus-exchange, which always has `ring` and agent keys",
            Some(SDK.to_owned()),
        ),
        ("nexusgen, with `ring`", with(r#""ring", "ws""#)),
        (
            "nexusgen, with `ring` and agent keys",
            with(r#""agent", "ring", "ws""#),
        ),
        ("nexusgen, by default: `aws-lc-rs` and agent keys", None),
    ];
    let projects = [0, 1, 2, 3].map(|index| {
        let project = scratch.path().join(format!("bot{index}"));
        time(Command::new(&tool).arg("init").arg(&project), 0);
        if let Some(dependency) = &bots[index].1 {
            depend_on(&project, dependency);
        }
        time(cargo(&project).arg("fetch"), 0);
        project
    });
    fs::write(projects[0].join("src/main.rs"), include_str!("sdk_bot.rs")).unwrap();

    let runs = [(); RUNS].map(|()| projects.each_ref().map(|project| clean_build(project)));
    let median = |index: usize| {
        let mut times = runs.map(|run| run[index].as_secs_f64());
        times.sort_by(f64::total_cmp);
        times[RUNS / 2]
    };
    println!("| A bot on | Seconds | The SDK's time over this |\n|---|--:|--:|");
    for (index, (name, _)) in bots.iter().enumerate() {
        let seconds = median(index);
        println!("| {name} | {seconds:.1} | {:.2} |", median(0) / seconds);
    }
}

/// Puts `dependency` in the place of the generated client.
fn depend_on(project: &Path, dependency: &str) {
    let path = project.join("Cargo.toml");
    let manifest = fs::read_to_string(&path).unwrap();
    let client = manifest.lines().find(|it| it.starts_with("nexus-client"));
    fs::write(path, manifest.replace(client.unwrap(), dependency)).unwrap();
}

fn cargo(project: &Path) -> Command {
    let mut command = Command::new(env!("CARGO"));
    command
        .current_dir(project)
        .env("RUSTC_WRAPPER", "")
        .env("CARGO_TARGET_DIR", project.join("target"));
    command
}

fn clean_build(project: &Path) -> Duration {
    let profile = std::env::args().filter(|argument| argument == "--release");
    let took = time(cargo(project).args(["build", "--offline"]).args(profile), 0);
    time(cargo(project).arg("clean"), 0);
    took
}
