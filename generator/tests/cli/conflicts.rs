//! An overlay does not hide what a newer document says.

use crate::project::{Project, SHOP};

/// What `init` wrote in the first release, byte for byte.
const FIRST_RELEASE: [(&str, &str); 4] = [
    ("nexusgen.toml", include_str!("first-release/nexusgen.toml")),
    (
        "specs/pins.toml",
        include_str!("first-release/specs/pins.toml"),
    ),
    (
        "specs/served.overlay.yaml",
        include_str!("first-release/specs/served.overlay.yaml"),
    ),
    (
        DESCRIPTION,
        include_str!("first-release/specs/nexus-0.8.1.yaml"),
    ),
];

const DESCRIPTION: &str = "specs/nexus-0.8.1.yaml";

const GAINED: &str = "
paths:
  /account/activity:
    get:
      operationId: fetchAccountActivity
      x-nexus-rate-limit-weight: 20
      responses: {'200': {description: A page.}}
  /leverage:
    post:
      operationId: setLeverage
      requestBody:
        required: true
        content: {application/json: {schema: {type: object, properties: {symbol: {type: string}}}}}
      responses: {'204': {description: Set.}}
";

const CONFLICTS: [&str; 5] = [
    "#/paths/~1account~1activity/get/x-nexus-rate-limit-weight",
    "now has `20` here, but specs/served.overlay.yaml#/actions/",
    "/get/x-nexus-rate-limit-weight makes it `5`",
    "#/paths/~1leverage/post/requestBody/content/application~1json/schema/$ref",
    "nexusgen pin --keep-overlays",
];

fn first_release() -> Project {
    let project = Project::new();
    for (path, content) in FIRST_RELEASE {
        project.write(path, content);
    }
    project
}

fn newer(project: &Project) -> String {
    let text = project.read(DESCRIPTION).replace("\r\n", "\n");
    text.replacen("\npaths:\n", GAINED, 1)
}

fn point_at(project: &Project, spec: &str) {
    let settings = project.read("nexusgen.toml");
    let (_, rest) = settings.split_once('\n').unwrap();
    project.write("nexusgen.toml", format!("spec = '{spec}'\n{rest}"));
}

fn weight(project: &Project, id: &str) -> serde_json::Value {
    let costs = project.run(&["costs", "--json"]).exits(0).json();
    let mut all = costs.as_array().unwrap().iter();
    all.find(|cost| cost["operation_id"] == id).unwrap()["weight"].clone()
}

#[test]
fn a_project_of_the_first_release_still_opens() {
    let project = first_release();
    project.run(&["generate"]).exits(0);
    assert_eq!(weight(&project, "fetchAccountActivity"), 5);
    project.run(&["pin", "specs/served.overlay.yaml"]).exits(0);
    project.run(&["generate", "--check"]).exits(0);
}

#[test]
fn a_newer_document_stops_generation_however_it_arrives() {
    let arrivals: [fn(&Project); 4] = [
        |project| {
            project.write("newer.yaml", newer(project));
            project.run(&["pin", "newer.yaml"]).exits(0);
            point_at(project, "specs/nexus-exchange-api-0.8.1.yaml");
            std::fs::remove_file(project.path(DESCRIPTION)).unwrap();
        },
        |project| {
            project.write("newer.yaml", newer(project));
            point_at(project, "newer.yaml");
        },
        |project| {
            project.write("specs/newer.yaml", newer(project));
            point_at(project, "specs/newer.yaml");
            project.run(&["pin", "specs/newer.yaml"]).exits(0);
        },
        |project| {
            project.write(DESCRIPTION, newer(project));
            project.run(&["pin", DESCRIPTION]).exits(0);
        },
    ];
    for arrive in arrivals {
        let project = first_release();
        arrive(&project);
        project.run(&["generate"]).refuses(&CONFLICTS);
        assert!(!project.path("nexus-client").exists());

        // Neither of these is a decision.
        project.write("other.yaml", SHOP);
        project.run(&["pin", "other.yaml"]).exits(0);
        project.run(&["pin", "specs/served.overlay.yaml"]).exits(0);
        project.run(&["costs"]).refuses(&CONFLICTS);

        project.run(&["pin", "--keep-overlays"]).exits(0);
        assert_eq!(weight(&project, "fetchAccountActivity"), 5);
    }
}

/// A project whose overlay has these actions, and which has just moved from [`SHOP`] to `newer`.
fn upgraded(actions: &str, newer: &str) -> Project {
    let project = Project::shop("overlays = ['fix.yaml']");
    project.write("fix.yaml", format!("overlay: 1.1.0\nactions: [{actions}]"));
    project.run(&["costs"]).exits(0);
    project.run_with_input(&["pin", "-"], newer).exits(0);
    project.write("api.yaml", newer);
    project
}

const REPRICE: &str = "{target: $..get, update: {x-nexus-rate-limit-weight: 5}}";

#[test]
fn a_conflict_is_a_place_that_both_sides_changed() {
    let fill = |update| format!("{{target: $.components.schemas.Fill, update: {update}}}");
    let since = "{target: \"$.paths['/fills'].get\", update: {parameters: [{name: since, in: query, schema: {type: integer}}]}}";
    let limit = "- {name: limit,";
    let gained = |name, ty| {
        format!("- {{name: {name}, in: query, schema: {{type: {ty}}}}}\n        {limit}")
    };
    let no_time = "{target: \"$.paths['/time']\", remove: true}";
    let no_sell = "{target: \"$..enum[?@ == 'Sell']\", remove: true}";
    let (fee, at) = (fill("{properties: {fee: {type: number}}}"), "at: {");
    let cancel = "{target: $.paths, update: {/cancel: {post: {responses: {'204': {}}}}}}";
    #[rustfmt::skip]
    let cases = [
        (REPRICE, "weight: 1", "weight: 20", Some("changed this from `1` to `20`, but fix.yaml#/actions/0/update/x-nexus-rate-limit-weight makes it `5`")),
        (REPRICE, "      x-nexus-rate-limit-weight: 1\n", "", Some("no longer has this")),
        (REPRICE, "weight: 1", "weight: 5", None),
        (REPRICE, "weight: 1", "weight: 1.0", None),
        (REPRICE, "[Buy, Sell]", "[Buy]", None),
        (REPRICE, "  /time:", "  /new: {get: {responses: {'204': {}}}}\n  /time:", None),
        (REPRICE, "  /time:", "  /new: {get: {x-nexus-rate-limit-weight: 9}}\n  /time:", Some("now has `9` here")),
        (no_time, "fetchTime", "fetchClock", Some("from `\"fetchTime\"` to `\"fetchClock\"`, but fix.yaml#/actions/0 removes it")),
        (no_time, "Up.", "Running.", None),
        (no_sell, "[Buy, Sell]", "[Sell, Both, Buy]", None),
        (since, limit, &gained("since", "string"), Some("now has `\"string\"` here")),
        (since, limit, &gained("since", "integer"), None),
        (since, limit, &gained("until", "string"), None),
        (&fee, at, "fee: {$ref: '#/components/schemas/Side'}\n        at: {", Some("without this")),
        (&fee, at, "fee: {type: number, description: Paid.}\n        at: {", None),
        (&fill("{properties: {title: {type: number}}}"), at, "title: {type: string}\n        at: {", Some("now has `\"string\"`")),
        (&fill("{properties: {at: {x-nexusgen-aliases: [when]}}}"), at, "time: {", Some("no longer has this")),
        (&fill("{required: [at]}"), "[id]", "[id, side]", None),
        (&fill("{required: [id]}"), "[id]", "[side]", Some("from `[\"id\"]` to `[\"side\"]`")),
        (cancel, "  /time:", "  /cancel: {get: {responses: {'204': {}}}}\n  /time:", None),
    ];
    for (actions, old, new, conflict) in cases {
        let run = upgraded(actions, &crate::project::shop_with(old, new)).run(&["costs"]);
        assert_eq!(
            run.status,
            Some(if conflict.is_some() { 2 } else { 0 }),
            "{new}: {}",
            run.stderr
        );
        assert!(
            run.stderr.contains(conflict.unwrap_or_default()),
            "{}",
            run.stderr
        );
    }
}

#[test]
fn either_decision_lasts_until_the_document_changes_again() {
    let repriced = |weight| SHOP.replace("weight: 1", &format!("weight: {weight}"));
    let project = upgraded(REPRICE, &repriced(20));
    project.write("fix.yaml", "overlay: 1.1.0\nactions: []");
    assert_eq!(weight(&project, "fetchFills"), 20);

    let project = upgraded(REPRICE, &repriced(20));
    project
        .run(&["pin", "--keep-overlays"])
        .exits(0)
        .prints("win 1 conflict");
    assert_eq!(weight(&project, "fetchFills"), 5);
    project.write("api.yaml", repriced(20).replace("Up.", "Running."));
    assert_eq!(weight(&project, "fetchFills"), 5);
    project.write("api.yaml", repriced(30));
    project.run(&["costs"]).refuses(&["from `20` to `30`"]);
}

#[test]
fn diff_shows_the_client_that_the_project_would_get() {
    let project = first_release();
    project.write("newer.yaml", newer(&project));
    project.run(&["pin", "newer.yaml"]).exits(0);
    let shown = project.run(&["diff", "0.8.1", "newer.yaml"]).exits(1);
    let shown = shown
        .prints(CONFLICTS[0])
        .prints(CONFLICTS[2])
        .prints(CONFLICTS[3]);
    assert!(!shown.stdout.contains("fetchAccountActivity added"));
    let plain = project.run(&["diff", "0.8.1", "newer.yaml", "--documents-only"]);
    plain.exits(0).prints("fetchAccountActivity added");

    // The overlay is for neither of these.
    project.write("a.yaml", SHOP);
    project.write("b.yaml", SHOP.replace("weight: 1", "weight: 2"));
    let other = project.run(&["diff", "a.yaml", "b.yaml"]).exits(1);
    assert!(other.prints("1 difference,").stderr.contains("fit neither"));
}

#[test]
fn diff_follows_renames_and_names_one_that_no_longer_fits() {
    let project =
        Project::shop("[rename]\nschemas = {Fill = 'Execution'}\noperations = {fetchTime = 'now'}");
    let diff =
        |old, new| project.run_with_input(&["diff", "api.yaml", "-"], &SHOP.replace(old, new));
    diff("at: {", "time: {")
        .exits(1)
        .prints("! Execution.at removed");
    let renamed = diff("fetchTime", "fetchClock").exits(1);
    renamed.prints("! nexusgen.toml#/rename/operations/fetchTime the document has no operation");
}
