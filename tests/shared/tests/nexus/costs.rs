//! The cost of every operation of official 0.8.1, against a table made from the rate-limit guide's rules.
//!
//! The table goes by route, as the guide does, and owes nothing to the document's markers.

use std::collections::BTreeSet;

use nexusgen::ir::Bucket;

use crate::{lower, official};

/// A route marked `+` has a twin under `/api/v1` that costs the same.
const COSTS: &[(Bucket, u32, &[&str])] = &[
    (Bucket::Login, 1, &["POST /auth/login"]),
    (
        Bucket::Order,
        1,
        &[
            "POST /orders +",
            "POST /orders/batch +",
            "POST /orders/preview +",
            "PATCH /orders/{order_id} +",
        ],
    ),
    (
        Bucket::Cancel,
        1,
        &["DELETE /orders +", "DELETE /orders/{order_id} +"],
    ),
    (Bucket::Request, 0, &["GET /account/rate-limit +"]),
    (
        Bucket::Request,
        5,
        &[
            "GET /account/summary +",
            "GET /fills +",
            "GET /orders/history +",
            "GET /account/portfolio-history +",
        ],
    ),
    (
        Bucket::Request,
        1,
        &[
            "POST /keys",
            "GET /keys",
            "DELETE /keys/{key_id}",
            "GET /agents",
            "DELETE /agents/{address}",
            "POST /ws-tokens",
            "POST /ws/token",
            "GET /markets",
            "GET /markets/{market_id}/adl-events",
            "GET /account/{address}/adl-history",
            "GET /orders +",
            "GET /orders/{order_id}",
            "GET /account +",
            "POST /account/deposit",
            "POST /account/margin",
            "POST /account/credit +",
            "GET /account/cancel-on-disconnect +",
            "PUT /account/cancel-on-disconnect +",
            "GET /account/fees +",
            "GET /account/state +",
            "GET /account/equity-history +",
            "GET /positions +",
            "GET /positions/closed +",
            "GET /funding",
            "GET /withdrawals",
            "POST /deposits",
            "GET /deposits",
            "POST /faucet",
            "PUT /admin/tiers",
            "GET /admin/tiers",
            "DELETE /admin/tiers/{address}",
            "POST /api/v1/bridge/deposit-addresses",
            "GET /api/v1/bridge/deposit-addresses",
            "GET /api/v1/bridge/deposits",
            "GET /api/v1/bridge/deposits/{id}",
            "POST /api/v1/bridge/wallets/challenge",
            "POST /api/v1/bridge/wallets",
            "GET /api/v1/bridge/wallets",
        ],
    ),
    (
        Bucket::Ip,
        1,
        &[
            "POST /agents/register",
            "GET /ws",
            "GET /stream",
            "GET /markets/summary +",
            "GET /tickers +",
            "GET /markets/{market_id}/ticker +",
            "GET /markets/{market_id}/orderbook +",
            "GET /markets/{market_id}/trades +",
            "GET /markets/{market_id}/candles +",
            "GET /markets/{market_id}/funding +",
            "GET /markets/{market_id}/funding-samples +",
            "GET /markets/{market_id}/status +",
            "GET /markets/{market_id}/mark-price +",
            "GET /markets/{market_id}/risk-params",
            "GET /stats +",
            "GET /stats/history +",
            "GET /status",
            "GET /api/v1/bridge/assets",
        ],
    ),
];

#[test]
fn all_101_operations_cost_what_the_guide_says() {
    let mut want = BTreeSet::new();
    for &(bucket, weight, routes) in COSTS {
        for route in routes {
            let bare = route.trim_end_matches(" +");
            want.insert((bare.to_owned(), bucket, weight));
            if route.ends_with('+') {
                want.insert((bare.replacen(" /", " /api/v1/", 1), bucket, weight));
            }
        }
    }
    let operations = lower(&official("0.8.1")).operations;
    let got: BTreeSet<_> = operations
        .iter()
        .map(|it| {
            (
                format!("{} {}", it.method, it.path),
                it.cost.bucket,
                it.cost.weight,
            )
        })
        .collect();
    let differing: Vec<_> = got.symmetric_difference(&want).collect();
    assert!(differing.is_empty(), "{differing:#?}");
    assert_eq!(operations.len(), 101);
}

#[test]
fn only_a_batch_costs_more_as_it_grows() {
    for operation in lower(&official("0.8.1")).operations {
        let want = match operation.path.ends_with("/orders/batch") {
            true => [1, 1, 2, 2, 3, 26],
            false => [operation.cost.weight; 6],
        };
        let got = [1, 39, 40, 79, 80, 1_000].map(|orders| operation.cost.weight_for(orders));
        assert_eq!(got, want, "{}", operation.id);
    }
}
