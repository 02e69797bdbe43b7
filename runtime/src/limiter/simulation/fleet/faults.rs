//! Fleets that lose Redis or a member, or meet a stranger.

use super::*;

#[tokio::test(start_paused = true)]
async fn first_cancels_leave_at_once_whatever_redis_does() {
    for health in [Health::Up, Health::Stalled, Health::Down] {
        for seed in 0..10 {
            let mut fleet = Fleet::of(PRO, 8, seed);
            fleet.set_health(health);
            fleet.each(|process| process.burst(Bucket::Cancel, 1, 10));
            sleep(ms(5_000)).await;
            for process in &fleet.processes {
                let took = process.latencies(Bucket::Cancel);
                assert!(took.len() == 10 && took[1] <= ms(90), "{health:?} {took:?}");
            }
            assert_eq!(fleet.world.refusals(), 0, "{health:?}, seed {seed}");
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_killed_process_loses_its_share_within_three_seconds() {
    for (processes, seed) in [2, 4, 8]
        .into_iter()
        .flat_map(|n| (0..5).map(move |s| (n, s)))
    {
        let mut fleet = Fleet::of(PRO, processes, seed);
        fleet.each(|process| process.saturate(Bucket::Order, 1, 12));
        sleep(ms(4_000 + seed * 37)).await;
        fleet.processes[0].kill();
        sleep(ms(3_000)).await;
        let used = fleet.used(Bucket::Order, 3).await;
        let case = format!("{processes}, seed {seed}: {used}");
        assert!(used >= 0.95 && fleet.world.refusals() == 0, "{case}");
    }
}

#[tokio::test(start_paused = true)]
async fn an_outage_costs_no_refusal_and_delays_no_cancel() {
    for health in [Health::Stalled, Health::Down] {
        for (processes, busy, weight) in [(2, 2, 1), (8, 8, 1), (8, 1, 1), (8, 8, 5), (4, 4, 20)] {
            for (seed, outage_ms) in [(0, 5_000), (1, 5_300), (2, 100), (3, 1_150)] {
                let case = format!("{health:?}, {busy} of {processes} at {weight}, seed {seed}");
                let mut fleet = Fleet::of(PRO, processes, seed);
                fleet.each(|process| _ = process.repeat(Bucket::Cancel, 1, ms(530)));
                for process in &mut fleet.processes[..busy] {
                    process.saturate(Bucket::Order, weight, 12);
                }
                sleep(ms(3_000)).await;
                fleet.set_health(health);
                sleep(ms(outage_ms)).await;
                let is = |state| fleet.processes.iter().all(|p| p.state() == state);
                assert!(outage_ms < 2_000 || is(FleetState::CutOff), "{case}");
                fleet.set_health(Health::Up);
                sleep(ms(2_000)).await;
                assert!(is(FleetState::Connected), "{case}");
                let used = fleet.used(Bucket::Order, 5).await;
                assert_eq!(fleet.world.refusals(), 0, "{case}");
                assert!(
                    used >= if weight < 20 { 0.9 } else { 0.8 },
                    "{case}: {used}"
                );
                let cancels = (fleet.processes.iter()).flat_map(|p| p.latencies(Bucket::Cancel));
                assert!(cancels.max().unwrap() <= ms(90), "{case}");
            }
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_fleet_that_is_cut_off_keeps_to_even_shares() {
    for (has_met, bucket, weight, least_use) in [
        (true, Bucket::Order, 1, 0.95),
        (true, Bucket::Request, 5, 0.8),
        (true, Bucket::Order, 20, 0.8),
        (false, Bucket::Order, 1, 0.95),
    ] {
        let mut fleet = Fleet::of(PRO, 8, 1);
        if has_met {
            fleet.join().await;
        }
        fleet.set_health(Health::Down);
        fleet.each(|process| process.saturate(bucket, weight, 4));
        let shares = fleet.shares(bucket, 40).await;
        let case = format!("{bucket} of {weight}: {shares:.3?}");
        assert!(least(&shares) * 8.0 >= least_use, "{case}");
        fleet.set_health(Health::Up);
        sleep(ms(5_000)).await;
        assert_eq!(fleet.world.refusals(), 0, "{case}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_member_cut_off_alone_is_a_stranger_until_it_is_back() {
    let mut fleet = Fleet::of(PRO, 4, 1);
    fleet.each(|process| process.saturate(Bucket::Order, 1, 12));
    sleep(ms(3_000)).await;
    fleet.redis.lock().unwrap().partitioned = Some(fleet.processes[0].id);
    let shares = fleet.shares(Bucket::Order, 60).await;
    let refusals = fleet.world.refusals();
    assert!(
        least(&shares) > 0.15 && refusals < 10,
        "{shares:?}, {refusals}"
    );
    fleet.redis.lock().unwrap().partitioned = None;
    sleep(ms(15_000)).await;
    assert!(!fleet.is_contested());
    assert!(fleet.used(Bucket::Order, 10).await > 0.95);
}

#[tokio::test(start_paused = true)]
async fn one_refusal_pauses_that_bucket_for_all() {
    let mut fleet = Fleet::of(PRO, 4, 1);
    fleet.join().await;
    let order = LaneId::Order as usize;
    fleet.world.server.lock().unwrap().buckets[order].full_at = Instant::now() + ms(1_000);
    fleet.processes[0].burst(Bucket::Order, 1, 1);
    sleep(ms(300)).await;
    assert_eq!(fleet.world.refusals(), 1);
    for process in &fleet.processes {
        let paused = |bucket| process.client.limiter.snapshot(bucket).paused_for;
        assert!((ms(700)..ms(800)).contains(&paused(Bucket::Order)));
        assert_eq!(paused(Bucket::Cancel), Duration::ZERO);
    }
}

#[tokio::test(start_paused = true)]
async fn a_fleet_yields_to_a_stranger_and_recovers_when_it_stops() {
    for (processes, bucket, lane, weight) in [
        (2, Bucket::Order, LaneId::Order, 1),
        (8, Bucket::Order, LaneId::Order, 1),
        (8, Bucket::Request, LaneId::Owner, 5),
    ] {
        let mut fleet = Fleet::of(PRO, processes, 1);
        fleet.each(|process| process.saturate(bucket, weight, 12));
        let world = fleet.world.clone();
        let stranger = tokio::spawn(async move {
            for _ in 0..600 {
                world.server.lock().unwrap().buckets[lane as usize].take(1);
                sleep(ms(100)).await;
            }
        });
        let beside = fleet.used(bucket, 60).await;
        stranger.await.unwrap();
        let refusals = fleet.world.refusals();
        sleep(ms(12_000)).await;
        let alone = fleet.used(bucket, 10).await;
        let case = format!("{processes}, {bucket}: {beside} with {refusals} refused, then {alone}");
        assert!(beside > 0.45 && refusals <= 12 && alone > 0.9, "{case}");
        assert!(!fleet.is_contested(), "{case}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_fleet_follows_a_promotion() {
    let mut fleet = Fleet::of(PRO, 4, 1);
    fleet.each(|process| process.saturate(Bucket::Order, 5, 40));
    sleep(ms(3_000)).await;
    let promoted = World::new(MARKET_MAKER, 1).server.into_inner().unwrap();
    *fleet.world.server.lock().unwrap() = promoted;
    sleep(ms(3_000)).await;
    let used = fleet.used(Bucket::Order, 3).await;
    assert!(used > 0.95 && fleet.world.refusals() == 0, "{used}");
}
