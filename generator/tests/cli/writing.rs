//! What happens to the output folder.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::process::Stdio;
use std::time::SystemTime;

use crate::project::{NEXUSGEN, Project, shop_with};

#[test]
fn a_file_that_would_not_change_is_not_touched() {
    let project = Project::shop("");
    project.run(&["generate"]).exits(0);
    project.write(
        "out/src/lib.rs",
        project.read("out/src/lib.rs").replace('\n', "\r\n"),
    );
    let paths: Vec<_> = project
        .files("out")
        .keys()
        .map(|name| project.path("out").join(name))
        .collect();
    for path in &paths {
        File::options()
            .write(true)
            .open(path)
            .unwrap()
            .set_modified(SystemTime::UNIX_EPOCH)
            .unwrap();
    }
    project
        .run(&["generate"])
        .exits(0)
        .prints("0 files written");
    for path in &paths {
        assert_eq!(
            fs::metadata(path).unwrap().modified().unwrap(),
            SystemTime::UNIX_EPOCH,
            "{path:?}"
        );
    }
}

#[test]
fn obsolete_files_go_and_the_users_stay() {
    let project = Project::shop("");
    project.run(&["generate"]).exits(0);
    let own = [
        ("examples/bot.rs", "fn main() {}".to_owned()),
        ("src/ops/copy.rs", project.read("out/src/ops/trading.rs")),
    ];
    for (path, content) in &own {
        project.write(&format!("out/{path}"), content);
    }
    project.write(
        "nexusgen.toml",
        project.read("nexusgen.toml")
            + "select.tags = ['account']\nruntime.git = 'file:///nexusgen'",
    );
    project
        .run(&["generate", "--check"])
        .exits(1)
        .prints("no longer needed: out/src/ops/trading.rs");
    project.run(&["generate"]).exits(0);

    project.run(&["generate", "--out", "fresh"]).exits(0);
    let mut want = project.files("fresh");
    want.extend(own.map(|(path, content)| (path.to_owned(), content)));
    assert_eq!(project.files("out"), want);
    assert!(!project.path("out/runtime").exists());
}

#[test]
fn a_file_that_was_not_generated_is_never_replaced() {
    let project = Project::shop("");
    project.write("out/src/lib.rs", "// mine");
    project.write("out/Cargo.toml", "# mine");
    let before = project.files("out");
    project.run(&["generate"]).refuses(&[
        "did not generate it",
        "out/src/lib.rs",
        "out/Cargo.toml",
    ]);
    assert_eq!(project.files("out"), before);
}

#[test]
fn the_list_of_files_cannot_reach_outside_the_folder() {
    let project = Project::shop("");
    project.run(&["generate"]).exits(0);
    project.run(&["generate", "--out", "other"]).exits(0);
    let before = project.files("other");
    let lines = format!(
        "../other/Cargo.toml\n{}\n",
        project.path("other/src/lib.rs").display()
    );
    project.write(
        "out/.nexusgen-files",
        project.read("out/.nexusgen-files") + &lines,
    );
    project.run(&["generate"]).exits(0);
    assert_eq!(project.files("other"), before);
}

/// The output of one document, and of another that changes, adds and drops files.
struct Upgrade {
    project: Project,
    old: BTreeMap<String, String>,
    new: BTreeMap<String, String>,
}

impl Upgrade {
    fn new() -> Self {
        let project = Project::shop("");
        project.write("new.yaml", shop_with("[trading]", "[orders]"));
        project
            .run(&["generate", "new.yaml", "--out", "out"])
            .exits(0);
        let new = project.files("out");
        project.run(&["generate"]).exits(0);
        Self {
            old: project.files("out"),
            new,
            project,
        }
    }

    /// Checks that each file is whole, and that the next run gives exactly the old output again.
    fn assert_whole_then_repaired(&self) {
        for (path, content) in self
            .project
            .files("out")
            .iter()
            .filter(|(path, _)| !path.contains(".nexusgen-"))
        {
            assert!(
                [&self.old, &self.new]
                    .iter()
                    .any(|files| files.get(path) == Some(content)),
                "{path} is torn"
            );
        }
        self.project.run(&["generate"]).exits(0);
        assert_eq!(self.project.files("out"), self.old);
    }
}

#[cfg(unix)]
#[test]
fn a_run_that_dies_or_fails_in_the_middle_of_a_write_leaves_whole_files() {
    let (upgrade, arguments) = (Upgrade::new(), ["generate", "new.yaml", "--out", "out"]);
    let largest = upgrade
        .new
        .iter()
        .filter(|(path, _)| path.starts_with("src/"))
        .map(|(_, content)| content.len())
        .max()
        .unwrap();
    // Past its limit on the size of a file, in blocks of 512 or 1024 bytes, a process is killed.
    for blocks in 0..largest / 1024 {
        assert_eq!(
            upgrade
                .project
                .run_under(&format!("ulimit -f {blocks}"), &arguments)
                .status,
            None
        );
        upgrade.assert_whole_then_repaired();
    }
    // With the signal ignored, the write fails as on a full disk.
    let before = upgrade.project.files("out/src");
    upgrade
        .project
        .run_under("trap '' XFSZ; ulimit -f 1", &arguments)
        .refuses(&["cannot write"]);
    assert_eq!(upgrade.project.files("out/src"), before);
}

#[test]
fn a_run_killed_at_any_step_is_repaired_by_the_next() {
    let upgrade = Upgrade::new();
    let out = upgrade.project.path("out");
    // Each sign is a step further into the writing. A kill that comes late checks a later moment.
    for sign in [
        "..nexusgen-files.nexusgen-new",
        "src/.client.rs.nexusgen-new",
        "src/ops/.orders.rs.nexusgen-new",
        "src/ops/orders.rs",
    ]
    .repeat(3)
    {
        let mut command = upgrade.project.command(NEXUSGEN);
        let mut child = command
            .args(["generate", "new.yaml", "--out", "out"])
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        while !out.join(sign).exists() && child.try_wait().unwrap().is_none() {
            std::thread::yield_now();
        }
        child.kill().unwrap();
        child.wait().unwrap();
        upgrade.assert_whole_then_repaired();
    }
}
