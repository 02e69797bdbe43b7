//! The runtime's copy beside a generated crate, and what the generated code tells it.

use crate::project::Project;

const PETS: &str = "\
openapi: 3.1.0
info: { title: Pets, version: '1' }
paths: { /pets: { get: { operationId: listPets, responses: { '204': { description: Fine. } } } } }
";

#[test]
fn another_apis_copy_is_small_and_has_no_tests_and_nothing_of_nexus() {
    let project = Project::shop("");
    project.run(&["generate"]).exits(0);
    assert!(project.path("out/runtime/nexus/src/lib.rs").exists());

    project.write("api.yaml", PETS);
    project.run(&["generate"]).exits(0);
    let copy = project.files("out/runtime");
    let mut crates = Vec::from_iter(
        copy.keys()
            .filter_map(|path| path.strip_suffix("Cargo.toml")),
    );
    crates.sort();
    assert_eq!(crates, ["client/", "limit/", "model/"]);
    assert!(!project.path("out/runtime/nexus").exists());
    let lines: usize = copy.values().map(|text| text.lines().count()).sum();
    assert!(lines < 8_000, "{lines}");
    for (path, text) in &copy {
        let text = text.to_lowercase().replace("nexusgen", "");
        assert!(
            !text.contains("nexus") && !text.contains("cfg(test)"),
            "{path}"
        );
    }
}

#[test]
fn the_runtime_gets_its_own_operations_from_the_document_even_if_they_are_not_selected() {
    let project = Project::new();
    project.run(&["init", "."]).exits(0);
    project.write(
        "dearer.yaml",
        "overlay: 1.1.0\ninfo: { title: Dearer, version: '1' }\nactions:\n\
         - { target: \"$.paths['/orders/{order_id}'].delete\", update: { x-nexus-rate-limit-weight: 7 } }\n",
    );
    let settings = project.read("nexusgen.toml") + "\n[select]\noperations = ['createOrder']\n";
    project.write("nexusgen.toml", settings);
    project
        .run(&["generate", "--overlay", "dearer.yaml"])
        .exits(0);
    let client = String::from_iter(
        project
            .read("nexus-client/src/client.rs")
            .split_whitespace(),
    );
    let cancel =
        r#"id:"cancelOrder",method:rt::Method::Delete,path:"/orders/{order_id}",weight:7,"#;
    assert!(client.contains(cancel), "{client}");
}
