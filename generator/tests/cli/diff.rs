use serde_json::json;

use crate::project::{Project, SHOP, shop_with};
use crate::server::{reply, serve};

#[test]
fn each_change_is_named_and_judged() {
    let (breaks, harmless) = (1, 0);
    #[rustfmt::skip]
    let changes = [
        ("weight: 1", "weight: 5", "! fetchFills 1 → 5: 20 → 4 calls/s on Pro", breaks),
        ("weight: 1", "weight: 0", "  fetchFills 1 → 0: 20 → free calls/s on Pro", harmless),
        ("/ 40", "/ 20", "a list of 20 costs 1 → 2, 20 → 10 calls/s on Pro", breaks),
        ("/ 40", "/ 50", "a list of 40 costs 2 → 1, 10 → 20 calls/s on Pro", harmless),
        ("class: trading", "class: request", "! createOrders order → request: 20 → 20 calls/s on Pro", breaks),
        ("fetchFills", "fetchMyTrades", "! fetchFills renamed to fetchMyTrades", breaks),
        ("/fills:", "/trades:", "! fetchFills moved: GET /fills → GET /trades", breaks),
        ("  /time:", "  /new:\n    get: {operationId: fetchNew, responses: {}}\n  /time:", "  fetchNew added (GET /new)", harmless),
        ("  /time:", "  x-gone:", "! fetchTime removed (GET /time)", breaks),
        ("tags: [account]", "deprecated: true", "  fetchFills is now deprecated", harmless),
        (" security: [],", "", "! fetchTime none → hmacAuth", breaks),
        ("tags: [trading]", "security: [{hmacAuth: []}, {}]", "  createOrders hmacAuth → none or hmacAuth", harmless),
        ("in: query,", "in: query, required: true,", "! fetchFills query `limit` is now required", breaks),
        ("name: limit", "name: count", "! fetchFills query `limit` removed", breaks),
        ("query, schema: {type: integer}", "query, schema: {type: boolean}", "! fetchFills query `limit` i64 → boolean", breaks),
        ("        required: true\n", "", "  createOrders body is now optional", harmless),
        ("'200':", "'201':", "! fetchFills reply 200 removed", breaks),
        ("at: {", "time: {", "! Fill.at removed", breaks),
        ("at: {", "fee: {type: string}\n        at: {", "  Fill.fee added (string, optional)", harmless),
        ("required: [id]", "required: []", "! Fill.id is now optional", breaks),
        ("required: [id]", "required: [id, at]", "  Fill.at is now required", harmless),
        ("required: [size]", "required: [size, note]", "! Order.note is now required", breaks),
        ("required: [size]", "required: []", "  Order.size is now optional", harmless),
        ("id: {type: string}", "id: {type: [string, 'null']}", "! Fill.id string → string or null", breaks),
        ("id: {type: string}", "id: {type: string, format: uuid}", "  Fill.id string → UUID", harmless),
        ("note: {type: string}", "note: {type: [string, 'null']}", "  Order.note string → string or null", harmless),
        ("note: {type: string}", "note: {type: string, format: uuid}", "! Order.note string → UUID", breaks),
        ("[Buy, Sell]", "[Buy, Sell, Both]", "  Side gains `Both`", harmless),
        ("[Buy, Sell]", "[Buy, Ask]", "! Side loses `Sell`", breaks),
    ];
    let project = Project::shop("");
    for (old, new, line, status) in changes {
        project
            .run_with_input(&["diff", "api.yaml", "-"], &shop_with(old, new))
            .prints(line)
            .exits(status);
    }
}

#[test]
fn what_a_client_cannot_feel_is_no_difference() {
    let project = Project::shop("");
    for same in [
        SHOP.to_owned(),
        shop_with("The fills.", "Your trades."),
        shop_with("1 + floor(order_count / 40)", "1+floor( item_count/40 )"),
        shop_with("[Buy, Sell]", "[Sell, Buy]"),
        shop_with("      x-nexus-rate-limit-weight: 1\n", ""),
    ] {
        assert_eq!(
            project
                .run_with_input(&["diff", "api.yaml", "-"], &same)
                .exits(0)
                .stdout,
            ""
        );
        assert_eq!(
            project
                .run_with_input(&["diff", "api.yaml", "-", "--json"], &same)
                .exits(0)
                .json(),
            json!([])
        );
    }
}

#[test]
fn costs_come_first_between_a_pin_and_a_url() {
    let project = Project::shop("");
    project.run(&["pin", "api.yaml"]).exits(0);
    let live = shop_with("weight: 1", "weight: 5").replace("[Buy, Sell]", "[Buy, Sell, Both]");
    let report = project
        .run(&["diff", "v1.0.0", &serve([reply(200, &live)]), "--json"])
        .exits(1)
        .json();
    let want = json!([
        {"kind": "weight", "subject": "fetchFills", "change": "1 → 5", "effect": "20 → 4 calls/s on Pro", "breaking": true},
        {"kind": "enum_value", "subject": "Side", "change": "gains `Both`", "effect": null, "breaking": false},
    ]);
    assert_eq!(report, want);
}

#[test]
fn a_change_inside_a_cycle_is_reported_once() {
    let project = Project::new();
    let cyclic = shop_with(
        "at: {",
        "parent: {$ref: '#/components/schemas/Fill'}\n        at: {",
    );
    project.write("old.yaml", &cyclic);
    let new = cyclic.replace("id: {type: string}", "id: {type: integer}");
    let report = project
        .run_with_input(&["diff", "old.yaml", "-", "--json"], &new)
        .exits(1)
        .json();
    assert_eq!(
        report,
        json!([{"kind": "field", "subject": "Fill.id", "change": "string → i64", "effect": null, "breaking": true}])
    );
}

#[test]
fn a_schema_that_no_operation_uses_is_compared_as_one_that_is_received() {
    let with_event = |size| format!("{SHOP}    Event: {{properties: {{size: {{type: {size}}}}}}}");
    let project = Project::new();
    project.write("old.yaml", with_event("integer"));
    project
        .run_with_input(&["diff", "old.yaml", "-"], &with_event("string"))
        .prints("! Event.size i64 → string")
        .exits(1);
}

#[test]
fn both_bad_inputs_are_reported() {
    let project = Project::shop("");
    project.run(&["pin", "api.yaml"]).exits(0);
    project.write("page.json", "<html></html>");
    project
        .run(&["diff", "9.9.9", "page.json"])
        .refuses(&["the pinned versions are 1.0.0", "HTML"]);
}

#[test]
fn what_an_old_client_would_misread_is_breaking() {
    let limit = "- {name: limit, in: query, schema: {type: integer}}";
    let parameters = |a, b| {
        let one = |name| {
            format!("- {{name: {name}, in: query, required: true, schema: {{type: integer}}}}")
        };
        shop_with(limit, &format!("{}\n        {}", one(a), one(b)))
    };
    let row = |a, b| {
        let items = format!("[{{title: {a}, type: number}}, {{title: {b}, type: number}}]");
        shop_with(
            "type: string, enum: [Buy, Sell]",
            &format!("type: array, prefixItems: {items}"),
        )
    };
    let queued = shop_with("'200':", "'202': {description: Queued.}\n        '200':");
    let ignored = shop_with("Placed.}", "Placed.}, '202': {description: Queued.}");
    let project = Project::new();
    #[rustfmt::skip]
    let changes = [
        (parameters("from", "to"), parameters("to", "from"), "! fetchFills arguments (from, to) → (to, from)", 1),
        (row("high", "low"), row("low", "high"), "! Side.high moved: position 0 → 1", 1),
        (SHOP.to_owned(), queued, "! fetchFills reply 202 added", 1),
        (SHOP.to_owned(), ignored, "  createOrders reply 202 added", 0),
    ];
    for (old, new, line, status) in changes {
        project.write("old.yaml", &old);
        project
            .run_with_input(&["diff", "old.yaml", "-"], &new)
            .prints(line)
            .exits(status);
    }
}
