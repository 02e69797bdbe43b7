//! Input past a stated limit is refused in little memory and processor time.

use std::fs::File;

use crate::project::{Project, SHOP, shop_with};

/// 400 MiB of data, and ten seconds of processor time, which other processes do not use up.
const CAPS: &str = "ulimit -d 409600; ulimit -t 10";

#[test]
fn a_file_past_the_size_limit() {
    let project = Project::new();
    File::create(project.path("huge.json"))
        .unwrap()
        .set_len(8 << 30)
        .unwrap();
    project
        .run_under(CAPS, &["costs", "huge.json"])
        .refuses(&["larger than the limit of 64 MiB"]);
}

#[test]
fn documents_past_the_other_limits() {
    let many = 200_000;
    let laughs = (1..40).map(|level| {
        format!(
            "x-{level}: &a{level} [{}]\n",
            format!("*a{},", level - 1).repeat(9)
        )
    });
    let indented = (0..500).map(|level| format!("{}a:\n", " ".repeat(level)));
    let project = Project::new();
    for (document, message) in [
        (
            "{\"a\":".repeat(many),
            "nesting is deeper than the limit of 120",
        ),
        (
            format!("a: {}", "[".repeat(many)),
            "nesting is deeper than the limit of 120",
        ),
        ("- ".repeat(many), "nesting is deeper than the limit of 120"),
        (
            indented.collect(),
            "nesting is deeper than the limit of 120",
        ),
        (
            "a: &a [*a]".to_owned(),
            "nesting is deeper than the limit of 120",
        ),
        (
            format!("{SHOP}x-0: &a0 ha\n{}", laughs.collect::<String>()),
            "aliases",
        ),
        (
            format!("a: &a {}\nb: [{}]", "x".repeat(many), "*a,".repeat(20_000)),
            "aliases",
        ),
        (
            shop_with("1 + floor", &format!("{}floor", "1 + ".repeat(many))),
            "formula",
        ),
        (
            shop_with(
                "1 + floor",
                &format!("{}1{} + floor", "(".repeat(2000), ")".repeat(2000)),
            ),
            "formula",
        ),
    ] {
        project.write("api", document);
        project
            .run_under(CAPS, &["costs", "api"])
            .refuses(&[message]);
    }
}

#[test]
fn overlays_past_their_limits() {
    let doubling = (0..40).map(|step| format!("- {{target: $, update: {{x-{step}: {{}}}}}}\n- {{target: \"$['x-{step}']\", copy: $}}\n"));
    let project = Project::shop("");
    for (actions, message) in [
        (doubling.collect(), "past the limit on size or nesting"),
        (
            format!(
                "- {{remove: true, target: '${}{}'}}",
                "[?@".repeat(100),
                "]".repeat(100)
            ),
            "nested brackets",
        ),
    ] {
        project.write("fix.yaml", format!("overlay: 1.1.0\nactions:\n{actions}"));
        project
            .run_under(CAPS, &["costs", "--overlay", "fix.yaml"])
            .refuses(&[message]);
    }
}
