use nexusgen::load::Document;
use nexusgen::overlay::{Origins, apply};
use serde_json::{Value, json};

use crate::project::Project;

const DOCUMENT: &str = "{a: {n: 1, list: [1, 2, 1, 3]}, b: {n: 2}, c: 0}";

fn overlaid(version: &str, actions: &str) -> Result<Value, String> {
    let mut document = Document::parse("api", DOCUMENT).unwrap();
    let overlay =
        Document::parse("fix", &format!("overlay: {version}\nactions: [{actions}]")).unwrap();
    apply(&mut document, &overlay, &mut Origins::default())
        .map_err(|problems| problems.to_string())?;
    Ok(document.tree)
}

#[test]
fn actions_follow_the_specification() {
    for (actions, pointer, want) in [
        (
            "{target: $.b, update: {n: 3, m: 4}}",
            "/b",
            json!({"n": 3, "m": 4}),
        ),
        (
            "{target: $, update: {a: {list: [4]}, b: }}",
            "/a/list",
            json!([1, 2, 1, 3, 4]),
        ),
        (
            "{target: $.a.list, update: [4, 5]}",
            "/a/list",
            json!([1, 2, 1, 3, 4, 5]),
        ),
        (
            "{target: $.a.list, update: {n: 4}}",
            "/a/list",
            json!([1, 2, 1, 3, {"n": 4}]),
        ),
        (
            "{target: \"$.a['list', 'list']\", update: 4}",
            "/a/list",
            json!([1, 2, 1, 3, 4]),
        ),
        ("{target: $..n, update: 9}", "/b/n", json!(9)),
        (
            "{target: $.b, copy: $.a}",
            "/b",
            json!({"n": 1, "list": [1, 2, 1, 3]}),
        ),
        (
            "{target: '$.a.list[?@ == 1]', remove: true}",
            "/a/list",
            json!([2, 3]),
        ),
        (
            "{target: '$.a.list[0, 3, 0]', remove: true}",
            "/a/list",
            json!([2, 1]),
        ),
        ("{target: $..*, remove: true}", "", json!({})),
        ("{target: $.nothing, remove: true}", "/c", json!(0)),
        (
            "{target: $.b, remove: true}, {target: $, update: {b: text}}",
            "/b",
            json!("text"),
        ),
    ] {
        assert_eq!(
            overlaid("1.1.0", actions).unwrap().pointer(pointer),
            Some(&want),
            "{actions}"
        );
    }
}

#[test]
fn a_removal_keeps_the_order_of_the_rest() {
    let tree = overlaid("1.0", "{target: $.a, remove: true}").unwrap();
    assert_eq!(tree.to_string(), r#"{"b":{"n":2},"c":0}"#);
}

#[test]
fn only_version_1_0_replaces_a_value_of_another_kind() {
    let action = "{target: $.b, update: {n: [1]}}";
    assert_eq!(overlaid("1.0.0", action).unwrap()["b"], json!({"n": [1]}));
    assert!(
        overlaid("1.1.0", action)
            .unwrap_err()
            .contains("a list cannot be merged into a plain value, at api#/b/n")
    );
}

#[test]
fn every_bad_action_is_reported_at_its_place() {
    let bad = [
        (
            "{target: $.nothing, update: {}}",
            "matches nothing in api\n  --> fix#/actions/0/target",
        ),
        ("{target: $.x-y, remove: true}", "is not JSONPath"),
        ("{target: $.b, updates: {}}", "unknown key `updates`"),
        ("{target: $.b, copy: $..n}", "`copy` matches 2 nodes"),
        ("{target: $.b, remove: 'true'}", "not a boolean"),
        (
            "{target: $, remove: true}",
            "the root of the document cannot be removed",
        ),
        (
            "{target: $.b, update: 1}",
            "a plain value cannot be merged into an object",
        ),
        (
            "{update: {}}",
            "query is missing\n  --> fix#/actions/7/target",
        ),
    ];
    let report = overlaid("1.1.0", &bad.map(|(action, _)| action).join(", ")).unwrap_err();
    for (_, message) in bad {
        assert!(report.contains(message), "no `{message}` in:\n{report}");
    }
    assert!(
        overlaid("2.0.0", "")
            .unwrap_err()
            .contains("not an Overlay 1.0 or 1.1")
    );
}

#[test]
fn a_damaged_overlay_is_applied_or_refused_with_a_place() {
    let intact = "overlay: 1.1.0\nx-base: &base {n: [1, 'é']}\nactions:\n\
        - {target: '$..[?@.n == 1 && match(@.s, \"a.*\")]', remove: true}\n\
        - {target: \"$['a', 'b']\", update: {m: {<<: *base}}}\n\
        - {target: '$.a.list[-1:0:-1]', copy: $.c}\n";
    let (mut random, mut applied) = (fastrand::Rng::with_seed(7), 0);
    for _ in 0..2000 {
        let mut text: Vec<char> = intact.chars().collect();
        for _ in 0..random.usize(1..4) {
            let (place, other) = (random.usize(..text.len()), text[random.usize(..text.len())]);
            text.splice(
                place..place + random.usize(..2),
                random.bool().then_some(other),
            );
        }
        let text = String::from_iter(text);
        let mut document = Document::parse("api", DOCUMENT).unwrap();
        match Document::parse("fix", &text)
            .and_then(|overlay| apply(&mut document, &overlay, &mut Origins::default()))
        {
            Ok(()) => applied += 1,
            Err(problems) => assert!(problems.to_string().contains("\n  --> "), "{text}"),
        }
    }
    assert!((100..1900).contains(&applied), "{applied} were applied");
}

#[test]
fn overlays_apply_in_order_and_are_blamed_for_what_they_add() {
    let project = Project::shop("overlays = ['first.yaml']");
    let set_weight = |weight| {
        format!(
            "overlay: 1.0.0\nactions:\n- target: $.paths['/fills'].get\n  update: {{x-nexus-rate-limit-weight: {weight}}}"
        )
    };
    project.write("first.yaml", set_weight("2"));
    project.write("second.yaml", set_weight("3"));
    assert_eq!(
        project
            .run(&["costs", "--json", "--overlay", "second.yaml"])
            .exits(0)
            .json()[0]["weight"],
        3
    );
    project.write("first.yaml", set_weight("heavy"));
    project
        .run(&["costs"])
        .refuses(&["first.yaml#/actions/0/update/x-nexus-rate-limit-weight"]);
}
