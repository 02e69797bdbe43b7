//! Cursor walks against the sandbox.

use std::collections::HashSet;

use futures_util::TryStreamExt;
use nexus_client::{Client, Error, ops, types::*};
use nexusgen_sandbox::Sandbox;

use crate::support::client;

/// A Pro account with this many fills.
fn with_fills(count: usize) -> (Sandbox, Client) {
    let sandbox = Sandbox::start();
    for order in sandbox.rest_orders(count) {
        sandbox.fill(order, Decimal::ONE);
    }
    let client = client(&sandbox);
    (sandbox, client)
}

#[tokio::test]
async fn a_walk_gives_each_item_once_and_pays_for_each_page() -> Result<(), Error> {
    let (sandbox, client) = with_fills(11);
    let fills: Vec<Fill> = client.fetch_fills().limit(2).items().try_collect().await?;
    assert_eq!(fills.len(), 11);
    assert_eq!(
        fills
            .iter()
            .map(|fill| &fill.id)
            .collect::<HashSet<_>>()
            .len(),
        11
    );

    // Six pages weigh more than the bucket holds, so the walk had to be paced.
    let totals = sandbox.totals();
    assert_eq!(
        totals.request.weight,
        6 * u64::from(ops::FetchFills::WEIGHT)
    );
    assert_eq!((totals.refused(), totals.unauthorized), (0, 0));
    Ok(())
}

#[tokio::test]
async fn a_walk_that_is_left_early_pays_for_no_further_page() -> Result<(), Error> {
    let (sandbox, client) = with_fills(5);
    let mut items = client.fetch_fills().limit(2).items();
    let first = [items.next().await.unwrap()?, items.next().await.unwrap()?];
    assert_eq!(sandbox.arrivals_of("fetchFills").len(), 1);

    let rest = client.fetch_fills().cursor(items.cursor().unwrap()).await?;
    assert_eq!([&first[..], &rest].concat(), client.fetch_fills().await?);
    Ok(())
}
