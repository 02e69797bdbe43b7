//! Stalled calls, storms of refusals, and the user's own limits.

use super::*;

#[tokio::test(start_paused = true)]
async fn stalled_calls_keep_the_next_one_waiting_for_a_second_and_a_half_at_most() {
    for (stalled, each, next) in [(20, 1, 1), (4, 5, 1), (1, 20, 20), (1, 1, 20)] {
        let rig = Rig::new();
        let _stalled = join_all((0..stalled).map(|_| rig.send(Bucket::Cancel, each))).await;
        sleep(ms(1_000)).await;
        assert_eq!(
            rig.call(Bucket::Cancel, next).await,
            1_500,
            "{stalled} of {each}"
        );
    }
}

#[tokio::test(start_paused = true)]
async fn stalled_calls_keep_their_weight_while_they_leave_a_quarter_of_the_bucket() {
    for (stalled, presumed_arrived) in [(15, 0), (20, 5)] {
        let rig = Rig::new();
        let _stalled = join_all((0..stalled).map(|_| rig.send(Bucket::Order, 1))).await;
        sleep(ms(5_000)).await;
        let _in_flight = rig.send(Bucket::Order, 1).await;
        let orders = rig.limiter.snapshot(Bucket::Order);
        assert_eq!(
            (orders.available, orders.presumed_arrived),
            (Some(4), presumed_arrived)
        );
    }
}

#[tokio::test(start_paused = true)]
async fn stalled_calls_on_every_connection_shut_a_bucket_only_under_the_users_own_bound() {
    for (max_in_flight, want) in [(None, Some(1_500)), (Some(10), None)] {
        let settings = Settings {
            max_in_flight,
            ..settings(&[])
        };
        let rig = Rig::of(budgets(&settings, Sharing::default()));
        rig.status(json!({"tier": "marketmaker", "limit": 2_000, "remaining": 2_000}));
        let mut stalled = Vec::new();
        while let Some(sent) = rig.within(Bucket::Order, 1, 0).await {
            stalled.push(sent);
        }
        let next = rig.within(Bucket::Order, 1, 9_000).await;
        assert_eq!(next.map(|_| rig.start.elapsed().as_millis()), want);
    }
}

#[tokio::test(start_paused = true)]
async fn cancels_are_back_at_their_limit_within_five_seconds_of_a_storm() {
    let rig = Rig::new();
    rig.status(json!({"tier": "marketmaker", "limit": 2_000, "remaining": 2_000}));
    while rig.start.elapsed() < ms(12_000) {
        let sent = rig.send(Bucket::Cancel, 1).await;
        sent.refuse(Some(Label::Cancel), ms(1_000), &HeaderMap::new());
    }
    let storm_ended = rig.start.elapsed().as_millis();
    let mut in_sixth_second = 0;
    loop {
        match rig.call(Bucket::Cancel, 1).await - storm_ended {
            ..5_000 => {}
            5_000..6_000 => in_sixth_second += 1,
            _ => break,
        }
    }
    assert!(in_sixth_second >= 1_990, "{in_sixth_second}");
}

#[tokio::test(start_paused = true)]
async fn the_users_limit_is_charged_the_full_weight_and_truly_reported() {
    for answer_takes in [0, 60_000] {
        let rig = Rig::of(budgets(
            &settings(&[(Bucket::Request, 2)]),
            Sharing::default(),
        ));
        let mut unanswered = Vec::new();
        let mut spent = 0;
        while let Ok(sent) = timeout(
            ms(10_000) - rig.start.elapsed(),
            rig.send(Bucket::Request, 5),
        )
        .await
        {
            spent += 5;
            match answer_takes {
                0 => sent.settle(StatusCode::OK, &HeaderMap::new()),
                _ => unanswered.push(sent),
            }
        }
        let reported = rig.limiter.snapshot(Bucket::Request).weight_sent;
        assert!((20..=25).contains(&spent), "{spent}");
        assert_eq!(reported, spent - 5 * unanswered.len() as u64);
    }
}

#[test]
fn waiters_on_a_runtime_that_idles_hold_up_no_other() {
    let runtime = || {
        let mut builder = tokio::runtime::Builder::new_current_thread();
        builder.enable_time().start_paused(true).build().unwrap()
    };
    let (idle, running) = (runtime(), runtime());
    let rig = Arc::new(running.block_on(async { Rig::new() }));
    running.block_on(rig.call(Bucket::Cancel, 20));
    for _ in 0..200 {
        let rig = rig.clone();
        idle.spawn(async move { rig.call(Bucket::Cancel, 1).await });
    }
    idle.block_on(async { sleep(ms(1)).await });
    assert!(running.block_on(rig.call(Bucket::Cancel, 1)) < 1_000);
}
