use super::Bucket::*;
use super::*;

const EPOCH_MS: u64 = 1_750_000_000_000;

fn at(ms: u64) -> Now {
    Now {
        uptime: Duration::from_millis(ms),
        ms: EPOCH_MS + ms,
    }
}

fn payer(tier: Tier, key: Option<(u64, u32)>) -> Payer {
    let key = key.map(|(id, limit)| (KeyId::parse(&format!("nx_{id:016x}")).unwrap(), limit));
    Payer {
        owner: Address([1; 20]),
        tier,
        key,
    }
}

/// When, who, the bucket and weight asked for; then whether it passes, and the label and `remaining` shown.
type Step = (u64, Payer, Bucket, u32, bool, &'static str, u32);

fn play(steps: &[Step]) {
    let (mut meter, config) = (Meter::default(), Config::default());
    for (index, &(ms, payer, bucket, weight, accepted, label, remaining)) in
        steps.iter().enumerate()
    {
        let charge = meter.charge(bucket, weight, Some(payer), &config, at(ms));
        let found = (
            charge.accepted,
            charge.pool.label_and_message().0,
            charge.remaining,
        );
        assert_eq!(found, (accepted, label, remaining), "step {index}");
    }
}

#[test]
fn a_bucket_refills_continuously_and_holds_one_second() {
    let pro = payer(Tier::Pro, None);
    play(&[
        (0, pro, Request, 20, true, "owner", 0),
        (49, pro, Request, 1, false, "owner", 0),
        (50, pro, Request, 1, true, "owner", 0),
        (299, pro, Request, 5, false, "owner", 4),
        (300, pro, Request, 5, true, "owner", 0),
        (300, pro, Request, 0, true, "owner", 0),
        (60_000, pro, Request, 1, true, "owner", 19),
    ]);
}

#[test]
fn a_charge_is_capped_at_a_full_bucket() {
    let pro = payer(Tier::Pro, None);
    play(&[
        (0, pro, Order, 26, true, "order", 0),
        (999, pro, Order, 26, false, "order", 19),
        (1000, pro, Order, 26, true, "order", 0),
    ]);
}

#[test]
fn the_five_budgets_are_independent() {
    let pro = payer(Tier::Pro, Some((1, 20)));
    play(&[
        (0, pro, Order, 20, true, "order", 0),
        (0, pro, Cancel, 20, true, "cancel", 0),
        (0, pro, Request, 20, true, "key", 0),
        (0, pro, Ip, 50, true, "ip", 0),
        (0, pro, Login, 1, true, "login", 4),
    ]);
}

#[test]
fn the_lower_of_key_and_owner_binds() {
    let (first, second) = (
        payer(Tier::Pro, Some((1, 20))),
        payer(Tier::Pro, Some((2, 20))),
    );
    play(&[
        (0, first, Request, 15, true, "key", 5),
        (0, second, Request, 1, true, "owner", 4),
        (0, second, Request, 5, false, "owner", 4),
        (0, first, Request, 6, false, "key", 5),
    ]);
    let old_key = payer(Tier::MarketMaker, Some((1, 20)));
    play(&[
        (0, old_key, Request, 20, true, "key", 0),
        (0, old_key, Request, 1, false, "key", 0),
        (0, old_key, Order, 1, true, "order", 1999),
    ]);
}

#[test]
fn unlimited_shares_the_address_bucket() {
    let gateway = payer(Tier::Unlimited, Some((1, 20)));
    play(&[
        (0, gateway, Request, 30, true, "ip", 20),
        (0, gateway, Order, 20, true, "ip", 0),
        (0, gateway, Cancel, 1, false, "ip", 0),
    ]);
}

#[test]
fn the_status_reports_each_bucket_and_spends_nothing() {
    let (mut meter, config, pro) = (
        Meter::default(),
        Config::default(),
        payer(Tier::Pro, Some((1, 20))),
    );
    meter.charge(Request, 3, Some(pro), &config, at(0));
    let spent = json!({ "limit": 20, "remaining": 17, "reset_at_ms": EPOCH_MS + 150 });
    let full = json!({ "limit": 20, "remaining": 20, "reset_at_ms": 0 });
    let expected = json!({
        "tier": "pro", "limit": 20, "remaining": 17, "reset_at_ms": EPOCH_MS + 150,
        "buckets": { "key": spent, "owner": spent, "order": full, "cancel": full },
    });
    for _ in 0..2 {
        assert_eq!(meter.status(pro, &config, at(10)), expected);
    }
    let nulls = json!({ "tier": "unlimited", "limit": null, "remaining": null, "reset_at_ms": null, "buckets": {} });
    assert_eq!(
        meter.status(payer(Tier::Unlimited, None), &config, at(10)),
        nulls
    );
}
