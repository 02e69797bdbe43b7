use sha2::{Digest, Sha256};

use crate::project::{Project, SHOP, shop_with};
use crate::server::{reply, serve};

const STORED: &str = "specs/nexus-exchange-shop-1.0.0.yaml";

fn sha256(text: &str) -> String {
    Sha256::digest(text)
        .iter()
        .map(|byte| format!("{byte:02x}"))
        .collect()
}

#[test]
fn a_download_is_stored_as_it_came_and_recorded_without_secrets() {
    let (project, document) = (
        Project::new(),
        format!("\u{feff}{}", SHOP.replace('\n', "\r\n")),
    );
    let url = serve([reply(200, &document)]);
    let moved = serve([format!(
        "HTTP/1.1 302 Found\r\nlocation: {url}\r\ncontent-length: 0\r\n\r\n"
    )]);
    let run = project
        .run(&[
            "pin",
            &format!("{}?token=hunter2", moved.replace("://", "://me:hunter2@")),
        ])
        .exits(0);
    assert_eq!(run.stderr, "");
    assert_eq!(project.read(STORED), document);
    let want = format!(
        "format = 1\n\n[files.\"nexus-exchange-shop-1.0.0.yaml\"]\nversion = \"1.0.0\"\nsource = \"{moved}\"\nsha256 = \"{}\"\ntext-sha256 = \"{}\"\n",
        sha256(&document),
        sha256(SHOP),
    );
    assert_eq!(
        project.read("specs/pins.toml").split_once('\n').unwrap().1,
        want
    );

    project.write(STORED, SHOP);
    project.run(&["costs", STORED]).exits(0);
}

#[test]
fn a_changed_file_is_refused_until_it_is_pinned_again() {
    let project = Project::shop("");
    project.run(&["pin", "api.yaml"]).exits(0);
    for file in [STORED, "specs/pins.toml"] {
        project.write(file, project.read(file).replace('\n', "\r\n"));
    }
    project.run(&["generate", STORED]).exits(0);

    project.write(STORED, shop_with("weight: 1", "weight: 2"));
    project.run(&["generate", STORED]).refuses(&[
        "changed since it was pinned",
        &format!("nexusgen pin {STORED}"),
    ]);
    project.run(&["pin", STORED]).exits(0);
    assert_eq!(
        project.run(&["costs", STORED, "--json"]).exits(0).json()[0]["weight"],
        2
    );
}

#[test]
fn a_release_must_have_its_recorded_checksum() {
    let project = Project::new();
    let url = serve([
        reply(200, &shop_with("weight: 1", "weight: 0")),
        reply(200, SHOP),
    ]);
    project.write(
        "specs/pins.toml",
        format!(
            "format = 1\n[releases.rehearsal]\nurl = '{url}'\nsha256 = '{}'",
            sha256(SHOP)
        ),
    );
    let before = project.files("");
    project
        .run(&["pin", "rehearsal"])
        .refuses(&["checksum recorded for rehearsal"]);
    assert_eq!(project.files(""), before);
    project.run(&["pin", "rehearsal"]).exits(0);
    assert_eq!(project.read(STORED), SHOP);
}

#[test]
fn a_pinned_version_is_never_replaced_by_a_download() {
    let project = Project::new();
    let url = serve(
        [
            SHOP,
            &shop_with("weight: 1", "weight: 9"),
            &shop_with("1.0.0", "../../2"),
        ]
        .map(|body| reply(200, body)),
    );
    project.run(&["pin", &url]).exits(0);
    project
        .run(&["pin", &url])
        .refuses(&["version 1.0.0 is already pinned"]);
    project.run(&["pin", &url]).exits(0);
    assert_eq!(project.read(STORED), SHOP);
    let names: Vec<_> = project.files("specs").into_keys().collect();
    assert_eq!(
        names,
        [
            "nexus-exchange-shop-..-..-2.yaml",
            "nexus-exchange-shop-1.0.0.yaml",
            "pins.toml"
        ]
    );
}

#[test]
fn a_failed_download_changes_nothing() {
    let ok = "HTTP/1.1 200 OK\r\nconnection: close\r\n";
    for (answer, message) in [
        (reply(404, SHOP), "status 404"),
        (reply(206, SHOP), "status 206"),
        (reply(200, "<html>Sign in</html>"), "HTML"),
        (reply(200, "{}"), "not an OpenAPI document"),
        (
            format!("{ok}content-length: {}\r\n\r\n{SHOP}", SHOP.len() + 1),
            "the download failed",
        ),
        (
            format!("{ok}content-length: 99999999999\r\n\r\n"),
            "limit of 64 MiB",
        ),
        (
            format!("{ok}\r\n{}", " ".repeat(65 << 20)),
            "limit of 64 MiB",
        ),
        (String::new(), "the download failed"),
    ] {
        let project = Project::new();
        project.run(&["pin", &serve([answer])]).refuses(&[message]);
        assert!(!project.path("specs").exists());
    }
}

#[test]
fn a_users_file_in_the_specs_folder_is_kept() {
    let project = Project::shop("");
    project.write(STORED, "mine");
    project.run(&["pin", "api.yaml"]).refuses(&["in the way"]);
    assert_eq!(project.read(STORED), "mine");
}

/// Every later release must go on reading this text as it stands.
#[test]
fn format_1_is_read_and_a_later_one_is_named() {
    let project = Project::new();
    let pins = r#"
format = 1

[files."api.yaml"]
version = "1"
source = "http://127.0.0.1/openapi.json"
sha256 = "0000000000000000000000000000000000000000000000000000000000000000"
text-sha256 = "f39db8e8ede3dc2457c613e2a304e6d478f6e5ec660e4746464f41e76ac77006"

[files."fix.yaml"]
version = "1"
overlay = true
sha256 = "0000000000000000000000000000000000000000000000000000000000000000"

[releases."v1.0.0"]
url = "http://127.0.0.1/openapi.json"
sha256 = "0000000000000000000000000000000000000000000000000000000000000000"
"#;
    project.write("pins.toml", pins);
    project.write("api.yaml", "openapi: 3.1.0\n");
    project.write("fix.yaml", "overlay: 1.0.0\nactions: []\n");
    project.run(&["costs", "api.yaml"]).exits(0);
    project
        .run(&["costs", "api.yaml", "--overlay", "fix.yaml"])
        .refuses(&["changed since it was pinned", "fix.yaml"]);
    project.write("pins.toml", "format = 2\nnovelty = true");
    project
        .run(&["costs", "api.yaml"])
        .refuses(&["in format 2", "upgrade nexusgen"]);
}
