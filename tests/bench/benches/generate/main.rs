//! Generation beside oas3-gen and openapi-to-rust, which are taken from `PATH`.
//!
//! `cargo bench -p nexusgen-bench --bench generate -- [--no-check] [DOCUMENT]...`
//!
//! For each document: time and peak memory, and how they grow at ten times its size. For the first:
//! the CPU that `cargo check` spends on the generated crate alone, and its dependencies.

mod measure;
mod tenfold;
mod tool;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use measure::{Usage, median};
use tool::{Tool, cargo};

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Larger documents are not also tried at ten times their size.
const MAX_TENFOLD_BYTES: u64 = 2 << 20;

fn main() -> Result {
    let arguments: Vec<String> = env::args().skip(1).collect();
    if let [flag, from, to] = &arguments[..]
        && flag == "--tenfold"
    {
        return tenfold::write(from, to);
    }
    let root = Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("../..")
        .canonicalize()?;
    let given = arguments
        .iter()
        .filter(|argument| !argument.starts_with("--"));
    let mut documents: Vec<PathBuf> = given.map(|path| root.join(path)).collect();
    if documents.is_empty() {
        documents.push(root.join("specs/nexus-0.8.1.yaml"));
    }
    let scratch = Path::new(env!("CARGO_TARGET_TMPDIR")).join("generate");
    fs::create_dir_all(&scratch)?;
    let tools = Tool::all();

    for document in &documents {
        let ours = compare(document, &tools, &scratch)?;
        if fs::metadata(document)?.len() <= MAX_TENFOLD_BYTES {
            growth(document, ours, &tools[0], &scratch)?;
        }
    }
    if !arguments.iter().any(|argument| argument == "--no-check") {
        check(&documents[0], &tools, &scratch)?;
    }
    Ok(())
}

/// Prints each tool's figures, and gives ours.
fn compare(document: &Path, tools: &[Tool], scratch: &Path) -> Result<Usage> {
    let name = document.file_name().unwrap_or_default().display();
    println!("\n| {name} | Wall | CPU | Peak memory | Time over ours | Memory over ours |");
    println!("|---|---:|---:|---:|---:|---:|");
    let run = |tool: &Tool| median(|| tool.generate(document, &scratch.join(tool.name)));
    let ours = run(&tools[0])?;
    ours.print_row(tools[0].name, ours);
    for peer in &tools[1..] {
        match run(peer) {
            Ok(theirs) => theirs.print_row(peer.name, ours),
            Err(why) => println!("| {} | {why} |", peer.name),
        }
    }
    Ok(ours)
}

fn growth(document: &Path, once: Usage, ours: &Tool, scratch: &Path) -> Result {
    let tenfold = scratch.join("tenfold.json");
    // A child's peak memory counts its parent's, so this process must stay small.
    measure::run(
        Command::new(env::current_exe()?)
            .arg("--tenfold")
            .args([document, &tenfold]),
    )?;
    let usage = median(|| ours.generate(&tenfold, &scratch.join(ours.name)))?;
    usage.print_row("nexusgen, ten times the document", once);
    Ok(())
}

fn check(document: &Path, tools: &[Tool], scratch: &Path) -> Result {
    println!(
        "\n| Default features off | `cargo check` CPU, the crate alone | Over ours | Dependencies, build ones too |"
    );
    println!("|---|---:|---:|---:|");
    let mut ours = None;
    for tool in tools {
        let folder = scratch.join(tool.name);
        measure::run(&mut tool.generate(document, &folder)?)?;
        let lib = tool.make_crate(&folder)?;
        let touch_and_check = || {
            fs::write(&lib, fs::read(&lib)?)?;
            let mut command = cargo(&folder, &["check", "--offline", "--no-default-features"]);
            command.arg("--target-dir").arg(scratch.join("target"));
            command
                .env("CARGO_INCREMENTAL", "0")
                .env("RUSTC_WRAPPER", "");
            Ok(command)
        };
        let tree = [
            "tree",
            "--no-default-features",
            "-e",
            "normal,build",
            "--prefix",
            "none",
            "--format",
            "{p}",
        ];
        let tree = String::from_utf8(cargo(&folder, &tree).output()?.stdout)?;
        let crates: std::collections::BTreeSet<_> = tree
            .lines()
            .skip(1)
            .map(|line| line.split(" (").next())
            .collect();
        // The first run builds the dependencies.
        measure::run(&mut touch_and_check()?)?;
        let cpu = median(touch_and_check)?.cpu.as_secs_f64();
        let ratio = cpu / *ours.get_or_insert(cpu);
        println!(
            "| {} | {cpu:.2} s | {ratio:.1} | {} |",
            tool.name,
            crates.len()
        );
    }
    Ok(())
}
