use serde_json::json;

use crate::project::{Project, shop_with};

#[test]
fn json_has_a_row_for_each_operation() {
    let costs = Project::shop("").run(&["costs", "--json"]).exits(0).json();
    let want = json!([
        {"operation_id": "fetchFills", "method": "GET", "path": "/fills", "weight": 1, "formula": null, "bucket": "request"},
        {"operation_id": "createOrders", "method": "POST", "path": "/orders/batch", "weight": 1,
         "formula": "1 + floor(order_count / 40)", "bucket": "order"},
        {"operation_id": "fetchTime", "method": "GET", "path": "/time", "weight": 1, "formula": null, "bucket": "ip"},
    ]);
    assert_eq!(costs, want);
}

#[test]
fn the_table_gives_calls_per_second_on_each_tier() {
    for (weight, want) in [
        ("0", ["free", "free", "free"]),
        ("3", ["6.66", "666.66", "16.66"]),
        ("5", ["4", "400", "10"]),
        // A call is charged a full bucket at most.
        ("100", ["1", "20", "1"]),
    ] {
        let document = shop_with("weight: 1", &format!("weight: {weight}"));
        let run = Project::new()
            .run_with_input(&["costs", "-"], &document)
            .exits(0);
        let rows: Vec<Vec<_>> = run
            .stdout
            .lines()
            .map(|line| line.split_whitespace().collect())
            .collect();
        assert_eq!(rows[0][4..], ["Pro/s", "MarketMaker/s", "Unlimited/s"]);
        assert_eq!(
            rows[1][..5],
            ["fetchFills", "GET", "/fills", "request", weight]
        );
        assert_eq!(rows[1][5..], want);
        run.prints("* createOrders costs 1 + floor(order_count / 40)");
    }
}

#[test]
fn another_api_has_no_tiers() {
    let document = "{openapi: 3.0.3, info: {title: Pets, version: '1'}, paths: {/pets: {get: {operationId: list, responses: {}}}}}";
    let run = Project::new()
        .run_with_input(&["costs", "-"], document)
        .exits(0);
    assert_eq!(
        run.stdout.lines().next().unwrap(),
        "Operation  Route      Bucket  Weight"
    );
}
