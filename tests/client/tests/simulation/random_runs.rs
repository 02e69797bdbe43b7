//! Seeded mixes of keys, cancel-alls, retries, dropped callers, stalls and freezes, judged by what the server received.

use std::time::{Duration, SystemTime};

use fastrand::Rng;
use futures_util::future::join_all;
use nexus_client::{Bucket, Client, Error, Outcome, Uuid};
use tokio::time::{Instant, advance, sleep, timeout};

use crate::{
    network::{Fault, Record, State, World, suspend, wall_clock},
    server::Kind,
    support::*,
};

#[derive(Clone, Debug)]
enum Action {
    Place(Vec<(String, &'static str)>),
    Cancel(Uuid),
    CancelAll(Option<&'static str>),
    CancelUntilEmpty(Option<&'static str>),
    Read,
}

/// One call as its caller saw it.
#[derive(Debug)]
struct Call {
    action: Action,
    made_at: (Instant, SystemTime),
    max_wait: Duration,
    ended_at: Instant,
    /// `None` if the caller left.
    result: Option<Result<(), Error>>,
}

/// Calls are numbered in the order in which they were made.
struct Run {
    calls: Vec<Call>,
    world: World,
    agents: usize,
    has_frozen: bool,
    presumed_arrived: u64,
}

async fn make(client: Client, action: Action, max_wait: Duration, patience: Duration) -> Call {
    let made_at = (Instant::now(), wall_clock());
    let call = async {
        match &action {
            Action::Place(orders) => {
                match &Vec::from_iter(orders.iter().map(|(id, market)| bid(market, id)))[..] {
                    [one] if orders[0].0.starts_with("settled") => client
                        .create_order(one)
                        .max_wait(max_wait)
                        .settled()
                        .await
                        .map(drop),
                    [one] => client.create_order(one).max_wait(max_wait).await.map(drop),
                    all => client
                        .create_orders_batch(all)
                        .max_wait(max_wait)
                        .await
                        .map(drop),
                }
            }
            Action::Cancel(id) => client.cancel_order(*id, BTC).await.map(drop),
            Action::CancelAll(None) => client.cancel_all_orders().await.map(drop),
            Action::CancelAll(Some(only)) => {
                client.cancel_all_orders().market_id(only).await.map(drop)
            }
            Action::CancelUntilEmpty(None) => client.cancel_until_empty().await,
            Action::CancelUntilEmpty(Some(only)) => {
                client.cancel_until_empty().market_id(only).await
            }
            Action::Read => client.fetch_fills().await.map(drop),
        }
    };
    let result = timeout(patience, call).await.ok();
    Call {
        action,
        made_at,
        max_wait,
        ended_at: Instant::now(),
        result,
    }
}

async fn run(seed: u64) -> Run {
    let mut rng = Rng::with_seed(seed);
    let world = World::new(rng.choice([PRO, PRO, MARKET_MAKER]).unwrap(), seed);
    let (agents, least) = (rng.choice([0, 0, 1, 1, 2, 3]).unwrap(), rng.u64(1..40));
    {
        let mut state = world.state();
        state.one_way_ms = (least, least + rng.u64(..60));
        state.stalls = rng.choice([0.0, 0.01, 0.01, 0.1, 0.5]).unwrap();
        state.server.lag = ms(rng.choice([0, 0, 700, 3_600_000]).unwrap());
        state.faults = rng.choice([0.0, 0.0, 0.05, 0.4]).unwrap();
    }
    let first = builder(&world, agents)
        .auto_batch(rng.bool())
        .build()
        .unwrap();
    let second = builder(&world, agents).share_owner(&first).build().unwrap();
    let clients = &[first, second][..rng.usize(1..=2)];

    let (mut calls, mut has_frozen) = (Vec::new(), false);
    for _ in 0..rng.u32(3..12) {
        let kind = rng.u32(..10);
        for _ in 0..if kind < 5 { rng.u32(1..25) } else { 1 } {
            let mut order = |part| {
                (
                    format!("{}.{part}", calls.len()),
                    rng.choice([BTC, ETH]).unwrap(),
                )
            };
            let action = match kind {
                0..3 => Action::Place(vec![order(0)]),
                3 => {
                    let (id, market) = order(0);
                    Action::Place(vec![(format!("settled {id}"), market)])
                }
                4 if calls.len() % 4 > 0 => Action::Read,
                4 | 5 => Action::Place((0..3).map(order).collect()),
                6 | 7 => Action::Cancel(world.state().server.rest("old", BTC).id),
                9 if rng.bool() => Action::CancelUntilEmpty(rng.choice([None, Some(BTC)]).unwrap()),
                _ => Action::CancelAll(rng.choice([None, Some(BTC)]).unwrap()),
            };
            let max_wait = ms(rng.choice([200, 2_000, 10_000, 10_000]).unwrap());
            let patience = ms(if rng.u32(..6) == 0 {
                rng.u64(..400)
            } else {
                600_000
            });
            let client = rng.choice(clients).unwrap().clone();
            calls.push(tokio::spawn(make(client, action, max_wait, patience)));
            tokio::task::yield_now().await;
        }
        sleep(ms(rng.choice([0, 5, 30, 200, 1_500]).unwrap())).await;
        match rng.u32(..40) {
            0 => advance(ms(rng.u64(500..15_000))).await,
            1 => suspend(ms(rng.u64(500..15_000))),
            _ => continue,
        }
        has_frozen = true;
    }
    let calls = join_all(calls)
        .await
        .into_iter()
        .map(Result::unwrap)
        .collect();
    sleep(ms(200_000)).await;
    let budgets = Bucket::ALL.map(|bucket| clients[0].budget(bucket));
    assert!(
        budgets
            .iter()
            .all(|it| (it.in_flight, it.waiting) == (0, 0)),
        "seed {seed}"
    );
    Run {
        calls,
        world,
        agents,
        has_frozen,
        presumed_arrived: budgets.iter().map(|it| it.presumed_arrived).sum(),
    }
}

impl Call {
    fn covers(&self, market: &str) -> bool {
        matches!(
            self.action,
            Action::CancelAll(only) | Action::CancelUntilEmpty(only) if only.is_none_or(|it| it == market)
        )
    }

    fn outcome(&self) -> Option<Outcome> {
        Some(self.result.as_ref()?.as_ref().err()?.outcome())
    }
}

impl Run {
    /// Each order, with its call's number.
    fn orders(&self) -> impl Iterator<Item = (usize, &Call, &str, &str)> {
        self.calls.iter().enumerate().flat_map(|(number, call)| {
            let orders = match &call.action {
                Action::Place(orders) => &orders[..],
                _ => &[],
            };
            orders
                .iter()
                .map(move |(id, market)| (number, call, id.as_str(), *market))
        })
    }

    /// The first promise that was broken.
    fn check(&self) -> Result<(), String> {
        let state = self.world.state();
        for (number, call, id, market) in self.orders() {
            let writes = Vec::from_iter(
                state
                    .log
                    .iter()
                    .filter(|it| it.request.client_ids().any(|of| of == id)),
            );
            let placed = Vec::from_iter(state.server.orders.iter().filter(|it| it.client_id == id));
            let agrees = match (&call.result, call.outcome()) {
                (Some(Ok(())), _) | (_, Some(Outcome::Accepted)) => placed.len() == 1,
                (_, Some(Outcome::NeverSent)) => writes.is_empty(),
                (_, Some(Outcome::Refused)) => placed.is_empty(),
                _ => placed.len() <= 1,
            };
            require(
                agrees,
                "an order is placed at most once, as its result says",
                call,
            )?;
            let is_in_time = |it: &&Record| {
                let has_left = call.result.is_none() && it.written_at.0 > call.ended_at;
                it.written_at.0 <= call.made_at.0 + call.max_wait
                    && it.written_at.1 <= call.made_at.1 + call.max_wait
                    && !has_left
            };
            require(
                writes.iter().all(is_in_time),
                "no order is written late or unwanted",
                call,
            )?;
            let cancel_all = self.calls[number..]
                .iter()
                .find(|later| later.covers(market));
            require(
                cancel_all
                    .is_none_or(|later| writes.iter().all(|it| it.written_at.0 <= later.made_at.0)),
                "no order is written after a cancel-all that covers it",
                call,
            )?;
            require(
                writes
                    .iter()
                    .filter(|it| it.request.kind == Kind::Batch)
                    .count()
                    <= 1
                    || !id.starts_with("settled")
                    || self.agents > 0
                    || state.server.refusals > 0,
                "an order in doubt is sent again alone",
                call,
            )?;
            if placed.iter().any(|order| order.rests) {
                self.check_resting(&state, number, market)?;
            }
        }
        let is_guaranteed = self.presumed_arrived == 0 && !state.has_strays && !self.has_frozen;
        require(
            state.server.refusals == 0 || !is_guaranteed,
            "no 429",
            &state.server.refusals,
        )?;
        if !self.has_frozen && state.server.refusals == 0 {
            self.check_waits(&state)?;
        }
        Ok(())
    }

    /// An order may outlive a cancel-all only if a caller was told, or had left before there was anything to tell.
    fn check_resting(&self, state: &State, number: usize, market: &str) -> Result<(), String> {
        let order = &self.calls[number];
        let has_trouble = self.has_frozen || state.log.iter().any(|it| it.fault.is_some());
        for later in &self.calls[number..] {
            let is_excused = match &order.result {
                _ if matches!(later.action, Action::CancelUntilEmpty(_)) => false,
                Some(result) => result.is_err(),
                None => has_trouble && order.ended_at >= later.ended_at - ms(1),
            };
            let is_broken =
                later.covers(market) && matches!(later.result, Some(Ok(()))) && !is_excused;
            require(
                !is_broken,
                "no order outlives a cancel-all",
                &(order, later),
            )?;
        }
        Ok(())
    }

    fn check_waits(&self, state: &State) -> Result<(), String> {
        let is_cancel = |kind| matches!(kind, Kind::Cancel | Kind::CancelAll);
        for call in &self.calls {
            let (made_at, is_own): (_, &dyn Fn(&Record) -> bool) = match &call.action {
                Action::Cancel(id) => (call.made_at.0, &|it| {
                    it.request.path.ends_with(&id.to_string())
                }),
                Action::Place(all) => (call.made_at.0, &|it| {
                    it.request.client_ids().any(|id| id == all[0].0)
                }),
                _ => continue,
            };
            let left_at = state.log.iter().find(|it| is_own(it)).map(|it| it.asked_at);
            let Some(left_at) = left_at else { continue };
            let is_order = matches!(call.action, Action::Place(_));
            // On agent keys, orders also wait for cancels.
            let competes = |kind| match is_order {
                true => {
                    matches!(kind, Kind::Order | Kind::Batch)
                        || (self.agents > 0 && is_cancel(kind))
                }
                false => is_cancel(kind),
            };
            let others = state
                .asked
                .iter()
                .filter(|(kind, _)| competes(*kind))
                .map(|(_, at)| *at);
            let mut last = made_at;
            for at in others.clone().filter(|at| (made_at..=left_at).contains(at)) {
                require(
                    at - last <= ms(2_000),
                    "no bucket is shut for more than 2 s",
                    call,
                )?;
                last = at;
            }
            let is_alone = others
                .filter(|at| *at + ms(10_000) > made_at && *at <= left_at)
                .count()
                == 1;
            // A new key's first nonce must wait for the clock.
            let is_prompt = left_at - made_at <= ms(if self.agents > 0 { 8 } else { 0 });
            require(
                is_order || !is_alone || is_prompt,
                "a cancel waits for no order",
                call,
            )?;
        }
        Ok(())
    }
}

fn require(holds: bool, promise: &str, about: &dyn std::fmt::Debug) -> Result<(), String> {
    holds
        .then_some(())
        .ok_or_else(|| format!("{promise}: {about:#?}"))
}

/// `NEXUSGEN_SEEDS` gives another number of runs.
#[test]
fn a_thousand_runs_break_no_promise() {
    let seeds = std::env::var("NEXUSGEN_SEEDS").map_or(1_000, |count| count.parse().unwrap());
    let (mut overtaken, mut cleaned_up, mut batched) = (0, 0, 0);
    let (mut resent, mut emptied) = (0, 0);
    for seed in 0..seeds {
        let mut runtime = tokio::runtime::Builder::new_current_thread();
        let runtime = runtime.enable_time().start_paused(true).build().unwrap();
        let run = runtime.block_on(run(seed));
        if let Err(broken) = run.check() {
            panic!("seed {seed}: {broken}");
        }
        let asked = run
            .calls
            .iter()
            .filter(|it| matches!(it.action, Action::Cancel(_)))
            .count();
        cleaned_up += usize::from(run.world.written(&[Kind::Cancel]).len() > asked);
        batched += usize::from(
            run.world
                .written(&[Kind::Batch])
                .iter()
                .any(|&orders| orders != 3),
        );
        resent += usize::from(run.orders().any(|(_, call, id, _)| {
            let state = run.world.state();
            let writes = state
                .log
                .iter()
                .filter(|it| it.request.client_ids().any(|of| of == id));
            matches!(call.result, Some(Ok(())))
                && writes
                    .filter(|it| it.fault == Some(Fault::ResetAfter))
                    .count()
                    > 0
        }));
        emptied += usize::from(run.calls.iter().any(|it| {
            matches!(
                (&it.action, &it.result),
                (Action::CancelUntilEmpty(_), Some(Ok(())))
            )
        }));
        overtaken += usize::from(run.world.state().server.nonce_rejections > 0);
    }
    let reached = [overtaken, cleaned_up, batched, emptied, resent * 2];
    assert!(
        reached.iter().all(|&runs| runs as u64 > seeds / 10),
        "{reached:?}"
    );
}
