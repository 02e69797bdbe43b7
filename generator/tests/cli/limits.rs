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

#[test]
fn what_would_grow_with_the_square_of_the_input() {
    let each =
        |count: usize, entry: &dyn Fn(usize) -> String| (0..count).map(entry).collect::<String>();
    let long = "word ".repeat(40_000);
    let parameters = each(2000, &|n| {
        format!("{{name: p{n}, in: query, schema: {{}}}},")
    });
    let fields = each(2000, &|n| format!("p{n}: {{type: string}},"));
    let using = |item: &str, shared: String| {
        let paths = each(3000, &|n| format!("  /p{n}: {item}\n"));
        format!("openapi: 3.1.0\npaths:\n{paths}x-shared: {shared}\n")
    };
    let shared = "{$ref: '#/x-shared'}";
    let repeated = "what operations repeat of shared parts is past the limit";
    let project = Project::new();
    for (document, message) in [
        (
            using(shared, format!("{{get: {{parameters: [{parameters}]}}}}")),
            repeated,
        ),
        (
            using(
                &format!("{{get: {shared}}}"),
                format!("{{description: {long}}}"),
            ),
            repeated,
        ),
        (
            using(
                &format!("{{get: {{parameters: [{shared}]}}}}"),
                format!("{{name: a, in: query, description: {long}}}"),
            ),
            repeated,
        ),
        (
            using(
                &format!("{{get: {{parameters: [{shared}]}}}}"),
                format!("{{name: a, in: query, schema: {{default: {long}}}}}"),
            ),
            repeated,
        ),
        (
            using(
                &format!("{{get: {{responses: {{200: {shared}}}}}}}"),
                format!("{{description: {long}}}"),
            ),
            repeated,
        ),
        (
            using(
                &format!(
                    "{{put: {{requestBody: {{content: {{multipart/form-data: {{schema: {shared}}}}}}}}}}}"
                ),
                format!("{{type: object, properties: {{{fields}}}}}"),
            ),
            repeated,
        ),
        (
            using(
                "{get: {}}",
                format!(
                    "0\ncomponents: {{securitySchemes: {{a: {{type: apiKey, in: query, name: {long}}}}}}}"
                ),
            ),
            repeated,
        ),
        (
            format!("openapi: 3.1.0\n? {long}\n: [{}]", "0,".repeat(50_000)),
            "shorten any key",
        ),
    ] {
        project.write("api", document);
        project
            .run_under(CAPS, &["costs", "api"])
            .refuses(&[message]);
    }

    project.write(
        "api",
        using("{get: {}}", format!("[{}]", "0,".repeat(10_000))),
    );
    for actions in [
        "- {target: $..nothing, remove: true}\n".repeat(5000),
        "- {target: \"$['x-shared'][?count($..*) > 0]\", remove: true}".to_owned(),
        format!(
            "- {{target: '${}', remove: true}}",
            "[*,*,*,*,*,*,*,*,*,*,*,*,*,*,*,*]".repeat(6)
        ),
    ] {
        project.write("fix.yaml", format!("overlay: 1.1.0\nactions:\n{actions}"));
        let run = project.run_under(CAPS, &["costs", "api", "--overlay", "fix.yaml"]);
        run.refuses(&["may visit more values than the limit"]);
    }
}
