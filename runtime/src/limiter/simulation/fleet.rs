//! Fleets against the model server and a model of Redis, in virtual time.

mod faults;
mod rig;

use self::rig::{Fleet, Health};
use super::*;

fn least(shares: &[f64]) -> f64 {
    shares.iter().copied().fold(f64::MAX, f64::min)
}

#[tokio::test(start_paused = true)]
async fn a_cold_fleet_divides_the_whole_budget_evenly() {
    for (account, bucket, weight, least_use) in [
        (PRO, Bucket::Order, 1, 0.95),
        (PRO, Bucket::Cancel, 1, 0.95),
        (PRO, Bucket::Request, 5, 0.95),
        (PRO, Bucket::Order, 8, 0.9),
        (PRO, Bucket::Order, 20, 0.85),
        (PRO, Bucket::Ip, 1, 0.95),
        (PRO, Bucket::Login, 1, 0.95),
        (MARKET_MAKER, Bucket::Order, 25, 0.95),
    ] {
        for processes in [1, 2, 8] {
            let mut fleet = Fleet::of(account, processes, 1);
            let calls = if account.tier == Tier::Pro { 12 } else { 40 };
            fleet.each(|process| process.saturate(bucket, weight, calls));
            let shares = fleet.shares(bucket, 20).await;
            let used: f64 = shares.iter().sum();
            let case =
                format!("{processes} on {account:?}, {bucket} of {weight}: {used:.3} {shares:.2?}");
            assert_eq!(fleet.world.refusals(), 0, "{case}");
            assert!(used >= least_use, "{case}");
            assert!(least(&shares) >= 0.5 / processes as f64, "{case}");
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_busy_process_gets_what_idle_ones_leave() {
    for (account, bucket, weight) in [
        (PRO, Bucket::Order, 1),
        (PRO, Bucket::Cancel, 1),
        (PRO, Bucket::Request, 5),
        (MARKET_MAKER, Bucket::Order, 25),
    ] {
        for processes in [2, 8, 24] {
            let mut fleet = Fleet::of(account, processes, 2);
            fleet.join().await;
            fleet.processes[0].saturate(bucket, weight, 40);
            let used = fleet.used(bucket, 10).await;
            let case = format!("{processes} on {account:?}, {bucket}: {used}");
            assert!(used >= 0.95 && fleet.world.refusals() == 0, "{case}");
        }
    }
}

#[tokio::test(start_paused = true)]
async fn uneven_demand_uses_the_whole_budget() {
    for (bucket, weight) in [
        (Bucket::Order, 1),
        (Bucket::Cancel, 1),
        (Bucket::Request, 5),
    ] {
        for (processes, one_way_ms) in [(4, (5, 45)), (8, (30, 70))] {
            let world = World {
                one_way_ms,
                ..World::new(PRO, 1)
            };
            let mut fleet = Fleet::new(world, processes, 1);
            // Together they ask for 110% of the budget, and the first for 90% of that.
            let every = |part: f64| (ms(1_000) * weight).div_f64(22.0 * part);
            fleet.processes[0].repeat(bucket, weight, every(0.9));
            for quiet in &mut fleet.processes[1..] {
                quiet.repeat(bucket, weight, every(0.1 / (processes - 1) as f64));
            }
            let used = fleet.used(bucket, 20).await;
            let case = format!("{processes}, {bucket}, {one_way_ms:?}: {used}");
            assert!(used >= 0.97 && fleet.world.refusals() == 0, "{case}");
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_quiet_process_never_waits_behind_a_busy_one() {
    let mut fleet = Fleet::of(PRO, 8, 3);
    fleet.join().await;
    for bucket in [Bucket::Order, Bucket::Cancel] {
        fleet.processes[0].saturate(bucket, 1, 40);
        fleet.processes[1].repeat(bucket, 1, ms(530));
    }
    sleep(ms(10_000)).await;
    for bucket in [Bucket::Order, Bucket::Cancel] {
        let latencies = fleet.processes[1].latencies(bucket);
        assert_eq!(latencies.len(), 19);
        assert!(
            latencies.iter().all(|&took| took <= ms(90)),
            "{latencies:?}"
        );
    }
}

#[tokio::test(start_paused = true)]
async fn a_heavy_call_gets_past_light_ones() {
    // An even share earns a weight of 5 in 2 s.
    for (weight, most_ms) in [(5, 3_000), (20, 4_000)] {
        let mut fleet = Fleet::of(PRO, 8, 4);
        (fleet.processes[1..].iter_mut()).for_each(|light| light.saturate(Bucket::Order, 1, 10));
        fleet.processes[0].saturate(Bucket::Order, weight, 1);
        let shares = fleet.shares(Bucket::Order, 20).await;
        let latencies = fleet.processes[0].latencies(Bucket::Order);
        let case = format!("weight {weight}: {shares:.2?}, {latencies:?}");
        assert!(latencies.iter().all(|&took| took < ms(most_ms)), "{case}");
        assert!(
            least(&shares) > 0.04 && fleet.world.refusals() == 0,
            "{case}"
        );
    }
}

#[tokio::test(start_paused = true)]
async fn a_call_that_will_not_wait_finds_its_loan_next_time() {
    let mut fleet = Fleet::of(PRO, 8, 5);
    fleet.join().await;
    let limiter = &fleet.processes[0].client.limiter;
    let cost = Cost {
        bucket: Bucket::Order,
        weight: 5,
        payer: Payer::Key,
    };
    let place = Place {
        rank: cost.rank(),
        ticket: Ticket::next(),
    };
    assert!(limiter.admit(cost, place, Instant::now()).await.is_none());
    sleep(ms(500)).await;
    assert!(limiter.admit(cost, place, Instant::now()).await.is_some());
}

#[tokio::test(start_paused = true)]
async fn only_processes_with_the_same_key_share_its_bucket() {
    let old_key = Account {
        key_limit: 20,
        ..MARKET_MAKER
    };
    let mut fleet = Fleet::of(old_key, 3, 6);
    // The owner's bucket is far from binding, so a server of its own stands for another key.
    let other = Arc::new(World::new(old_key, 7));
    fleet.add_with(&other, 1);
    fleet.each(|process| process.saturate(Bucket::Request, 1, 10));
    let shares = fleet.shares(Bucket::Request, 20).await;
    for key in [&shares[..3], &shares[3..]] {
        let per_second = key.iter().sum::<f64>() * 2_000.0;
        assert!(per_second > 19.0, "{shares:?}");
    }
    assert_eq!(fleet.world.refusals() + other.refusals(), 0);
}

/// Processes start together or late, with bursts of any weight on any bucket, over slow and stalling links.
async fn random_fleet(seed: u64) {
    let mut rng = Rng::with_seed(seed);
    let old_key = Account {
        key_limit: 20,
        ..MARKET_MAKER
    };
    let account = Account {
        labels: rng.bool(),
        ..rng.choice([PRO, PRO, MARKET_MAKER, old_key]).unwrap()
    };
    let least = rng.u64(..60);
    let world = World {
        one_way_ms: (least, least + rng.u64(..150)),
        stalls: rng.choice([0.0, 0.0, 0.05]).unwrap(),
        ..World::new(account, seed)
    };
    let mut fleet = Fleet::new(world, rng.usize(1..=8), seed);
    fleet.redis.lock().unwrap().most_one_way_ms = rng.choice([0, 2, 40]).unwrap();
    let mut made = 0;
    let mut work = |process: &mut rig::Process, rng: &mut Rng| {
        let bucket = rng.choice(Bucket::ALL).unwrap();
        let limit = account.tier.limit(bucket);
        let (weight, calls) = match (bucket, rng.u32(..8)) {
            (Bucket::Cancel | Bucket::Login, _) | (_, 0..4) => (1, rng.u32(1..15)),
            (_, 4..7) => (rng.u32(2..=limit / 3), rng.u32(1..5)),
            _ => (rng.u32(limit / 3..limit * 2), 1),
        };
        made += calls as usize;
        process.burst(bucket, weight, calls);
    };
    for _ in 0..rng.u32(1..4) {
        fleet.each(|process| work(process, &mut rng));
        sleep(ms(rng.choice([0, 300, 1_500]).unwrap())).await;
        if rng.u32(..4) == 0 {
            sleep(ms(1_000)).await;
            work(fleet.add(), &mut rng);
        }
    }
    let answered = |process: &rig::Process| Bucket::ALL.map(|b| process.latencies(b).len());
    while fleet.processes.iter().flat_map(answered).sum::<usize>() < made {
        assert!(fleet.start.elapsed() < ms(90_000), "seed {seed}: starved");
        assert!(!fleet.is_contested(), "seed {seed}: slowed for nobody");
        sleep(ms(500)).await;
    }
    assert_eq!(fleet.world.refusals(), 0, "seed {seed}");
}

#[tokio::test(start_paused = true)]
async fn a_fleet_in_touch_is_never_refused() {
    for seed in 0..60 {
        random_fleet(seed).await;
    }
}
