//! Documents as people save them.

use nexusgen::load::Document;
use serde_json::{Value, json};

use crate::project::{Project, SHOP, shop_with};

#[test]
fn every_way_to_save_a_document_gives_the_same_client() {
    let project = Project::shop("");
    project.run(&["generate"]).exits(0);
    let want = project.code("out/src");

    let json = serde_json::to_string_pretty(&serde_yaml::from_str::<Value>(SHOP).unwrap()).unwrap();
    let utf16 = |text: &str| {
        format!("\u{feff}{text}")
            .encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect()
    };
    let saved: [(&str, Vec<u8>); 8] = [
        ("mark.yaml", format!("\u{feff}{SHOP}").into()),
        ("mark.json", format!("\u{feff}{json}").into()),
        ("windows.yaml", SHOP.replace('\n', "\r\n").into()),
        ("powershell.json", utf16(&json.replace('\n', "\r\n"))),
        (
            "really-yaml.json",
            format!("# A comment.\n---\n{SHOP}").into(),
        ),
        ("no-extension", json.replace("  ", "\t").into()),
        ("dossier d'été/mon api.yaml", SHOP.into()),
        (
            "unquoted.yaml",
            SHOP.replace("'200'", "200")
                .replace("'204'", "204")
                .replace("3.1.0", "3.1")
                .into(),
        ),
    ];
    for (name, bytes) in saved {
        project.write(name, bytes);
        project.run(&["generate", name, "--out", "out"]).exits(0);
        assert_eq!(project.code("out/src"), want, "{name}");
    }
    project
        .run_with_input(&["generate", "-", "--out", "out"], &json)
        .exits(0);
    assert_eq!(project.code("out/src"), want);
}

#[test]
fn yaml_means_what_its_writer_meant() {
    for (yaml, want) in [
        (
            "info: {version: 1.10}",
            json!({"info": {"version": "1.10"}}),
        ),
        (
            "{200: a, 1.10: b, true: c, null: d}",
            json!({"200": "a", "1.10": "b", "true": "c", "null": "d"}),
        ),
        (
            "[yes, no, 2020-01-02, 007]",
            json!(["yes", "no", "2020-01-02", "007"]),
        ),
        ("[&a {x: 1}, *a]", json!([{"x": 1}, {"x": 1}])),
        (
            "[&a {x: 1, y: 1}, {x: 2, <<: *a}]",
            json!([{"x": 1, "y": 1}, {"x": 2, "y": 1}]),
        ),
        (
            "[&a {x: 1}, &b {<<: *a, x: 2}, {<<: [*b, *a]}]",
            json!([{"x": 1}, {"x": 2}, {"x": 2}]),
        ),
        (r#"{"<<": {"x": 1}}"#, json!({"<<": {"x": 1}})),
        (r#"{"face": "\ud83d\ude00"}"#, json!({"face": "😀"})),
        ("[a &b c, a &b c, '*b']", json!(["a &b c", "a &b c", "*b"])),
    ] {
        assert_eq!(Document::parse("test", yaml).unwrap().tree, want, "{yaml}");
    }
}

#[test]
fn what_is_not_a_document_is_named() {
    let project = Project::new();
    let cases: [(&[u8], &[&str]); 17] = [
        (b" \n", &["the file is empty"]),
        (
            b"\n<!DOCTYPE html><title>502</title>",
            &["HTML", "error or login page"],
        ),
        (b"swagger: 2.0\npaths: {}", &["Swagger 2.0", "api#/swagger"]),
        (b"openapi: 4.0.0", &["version `4.0.0` is not supported"]),
        (b"overlay: 1.0.0", &["this is an overlay", "--overlay"]),
        (br#"{"message": "Not Found"}"#, &["not an OpenAPI document"]),
        (b"404: Not Found", &["not an OpenAPI document"]),
        (
            b"{\n\"openapi\": \"3.1.0\",\n\"info\": {",
            &["invalid JSON", "line 3"],
        ),
        (
            b"openapi: 3.1.0\ninfo:\n\ttitle: x",
            &["invalid YAML", "line 3", "YAML forbids tabs"],
        ),
        (b"openapi: 3.1.0\ninfo: caf\xe9", &["line 2 is not UTF-8"]),
        (
            br#"{"paths": {"/a": {}, "/a": {}}, "x": [{"b": 1, "b": 1}]}"#,
            &["key `/a` is repeated", "#/paths/~1a", "#/x/0/b"],
        ),
        (
            b"```yaml\nopenapi: 3.1.0\n```",
            &["line 1 is a Markdown fence"],
        ),
        (
            b"// Saved\n{\n  \"openapi\": \"3.1.0\"\n}",
            &["line 1 is a JavaScript comment"],
        ),
        (
            b"openapi:\xc2\xa03.1.0\ninfo: {}",
            &["line 1 has a no-break space"],
        ),
        (b"responses: {200: a, '200': b}", &["key `200` is repeated"]),
        (
            b"a: &x 1\nb: &x 2\nc: &y 3\nd: *x",
            &["anchor `&x` is defined twice"],
        ),
        (
            b"paths: !include paths.yaml",
            &["tag `!include`", "api#/paths"],
        ),
    ];
    for (bytes, parts) in cases {
        project.write("api", bytes);
        project.run(&["costs", "api"]).refuses(parts);
    }
    project
        .run(&["costs", "missing.yaml"])
        .refuses(&["cannot read", "missing.yaml"]);
}

#[test]
fn references_stay_in_the_documents_folder_unless_allowed() {
    let project = Project::new();
    let refer_to = |file: &str| {
        project.write(
            "specs/api.yaml",
            shop_with("#/components/schemas/Fill", file),
        )
    };
    project.write(
        "specs/my parts/fill.yaml",
        "{type: object, properties: {inside: {type: string}}}",
    );
    project.write(
        "fill.yaml",
        "{type: object, properties: {outside: {type: string}}}",
    );
    project.write("nexusgen.toml", "spec = 'specs/api.yaml'\nout = 'out'");

    refer_to("my%20parts/fill.yaml");
    project.run(&["generate"]).exits(0);
    assert!(project.code("out/src").contains("pub inside:"));
    for remote in [
        "http://127.0.0.1:1/fill.yaml",
        r"\\127.0.0.1\fill.yaml",
        "%2F%5C127.0.0.1/fill.yaml",
    ] {
        refer_to(remote);
        project
            .run(&["generate"])
            .refuses(&["is a URL, and references are never fetched"]);
    }
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink("../fill.yaml", project.path("specs/link.yaml")).unwrap();
        refer_to("link.yaml");
        project
            .run(&["generate"])
            .refuses(&["outside the document's folder"]);
    }
    refer_to("../fill.yaml");
    project
        .run(&["generate"])
        .refuses(&["outside the document's folder"]);
    project.write(
        "nexusgen.toml",
        project.read("nexusgen.toml") + "\nallow-outside-references = true",
    );
    project.run(&["generate"]).exits(0);
    assert!(project.code("out/src").contains("pub outside:"));
}
