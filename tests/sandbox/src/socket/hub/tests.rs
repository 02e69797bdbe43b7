use super::*;

const ACCOUNT: Address = Address([1; 20]);
const GRACE: Duration = Duration::from_secs(10);

fn join(hub: &mut Hub) -> u64 {
    let (config, rng) = (SocketConfig::default(), &mut fastrand::Rng::new());
    hub.admit(Some((ACCOUNT, Tier::Pro)), &config, rng)
        .unwrap()
        .id
}

#[test]
fn the_grace_period_runs_only_while_an_account_has_no_socket() {
    let mut hub = Hub::default();
    let (first, second) = (join(&mut hub), join(&mut hub));
    hub.leave(first, Some(GRACE));
    assert_eq!(hub.next_grace_end(), None);

    hub.leave(second, Some(GRACE));
    let third = join(&mut hub);
    assert_eq!(hub.next_grace_end(), None);

    let before = Instant::now();
    hub.leave(third, Some(GRACE));
    let after = Instant::now();
    assert_eq!(
        hub.take_lapsed(before + GRACE - Duration::from_nanos(1)),
        []
    );
    assert_eq!(hub.take_lapsed(after + GRACE), [ACCOUNT]);
}
