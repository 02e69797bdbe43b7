//! Times each command, and a build script, on the Nexus description and on a large document.
//!
//! `cargo bench -p nexusgen-bench --bench cli [-- LARGE_DOCUMENT]`

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, SystemTime};

use nexusgen_bench::commands::{nexusgen, synthetic_document, time};

const RUNS: usize = 7;

fn main() {
    let scratch = tempfile::tempdir().unwrap();
    let tool = nexusgen();
    let small = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../specs/nexus-0.8.1.yaml");
    let large = match std::env::args()
        .skip(1)
        .find(|argument| !argument.starts_with("--"))
    {
        Some(path) => fs::read(path).unwrap(),
        None => synthetic_document(4500).into_bytes(),
    };
    let documents = [("small", fs::read(small).unwrap()), ("large", large)];
    let sizes = documents
        .each_ref()
        .map(|(_, bytes)| format!("{:.2} MB", bytes.len() as f64 / 1e6));
    let [small, large] = documents.map(|(name, bytes)| {
        let bench = Bench {
            tool: tool.clone(),
            folder: scratch.path().join(name),
        };
        fs::create_dir(&bench.folder).unwrap();
        fs::write(bench.folder.join("api"), bytes).unwrap();
        [bench.commands(), bench.build_script()].concat()
    });

    println!("Median wall time of {RUNS} runs; one run for a cold build.\n");
    println!("| Command | {} | {} |\n|---|---|---|", sizes[0], sizes[1]);
    for ((name, small), (_, large)) in small.iter().zip(large) {
        println!("| {name} | {small:.1?} | {large:.1?} |");
    }
}

/// A folder with a document in the file `api`.
struct Bench {
    tool: PathBuf,
    folder: PathBuf,
}

impl Bench {
    fn commands(&self) -> Vec<(&'static str, Duration)> {
        let generate = "generate api --out client";
        let commands = [
            ("`generate`, into an empty folder", generate, Some("client")),
            ("`generate`, nothing changed", generate, None),
            (
                "`generate --check`",
                "generate api --out client --check",
                None,
            ),
            ("`costs`", "costs api", None),
            ("`diff`", "diff api api", None),
            ("`pin`", "pin api", Some("specs")),
            (
                "`init` (always the Nexus description)",
                "init project",
                Some("project"),
            ),
        ];
        let timed = commands.map(|(name, arguments, output)| {
            let median = median(|| {
                if let Some(output) = output
                    .map(|output| self.folder.join(output))
                    .filter(|output| output.exists())
                {
                    fs::remove_dir_all(output).unwrap();
                }
                self.run(arguments)
            });
            (name, median)
        });
        timed.to_vec()
    }

    /// Times the build script alone, in a crate that does not compile what it generates.
    fn build_script(&self) -> Vec<(&'static str, Duration)> {
        self.run("init vendor --build-rs");
        let manifest = "[package]\nname = 'script'\nedition = '2024'\n\n[lib]\npath = 'lib.rs'\n\n\
            [build-dependencies]\nnexusgen = { path = 'vendor/nexusgen/generator', default-features = false }";
        let script = "fn main() { nexusgen::Config::new(\"api\").build().unwrap() }";
        for (name, content) in [
            ("Cargo.toml", manifest),
            ("build.rs", script),
            ("lib.rs", ""),
        ] {
            fs::write(self.folder.join(name), content).unwrap();
        }
        let cargo = |arguments: &[&str]| {
            let mut command = Command::new(env!("CARGO"));
            command
                .args(arguments)
                .current_dir(&self.folder)
                .env("RUSTC_WRAPPER", "");
            time(&mut command, 0)
        };
        cargo(&["fetch"]);
        let build = || cargo(&["build", "--offline", "--target-dir", "target"]);
        let touch_and_build = || {
            let document = File::options()
                .append(true)
                .open(self.folder.join("api"))
                .unwrap();
            document.set_modified(SystemTime::now()).unwrap();
            build()
        };
        vec![
            ("build.rs, cold, with compiling the generator", build()),
            ("build.rs, nothing changed", median(build)),
            ("build.rs, document changed", median(touch_and_build)),
        ]
    }

    fn run(&self, arguments: &str) -> Duration {
        time(
            Command::new(&self.tool)
                .args(arguments.split(' '))
                .current_dir(&self.folder),
            0,
        )
    }
}

fn median(mut run: impl FnMut() -> Duration) -> Duration {
    let mut times = [(); RUNS].map(|()| run());
    times.sort();
    times[RUNS / 2]
}
