//! What `feed` answers.

use std::{
    sync::{Arc, Mutex},
    time::UNIX_EPOCH,
};

use tokio::time::{sleep, timeout};

use super::{
    driver::{Connection, connect, read},
    *,
};
use crate::switch::{
    doubt::{Doubt, Moment},
    listen,
};

#[test]
fn a_feed_after_the_whole_process_froze_says_whether_orders_may_be_gone() {
    let start = Moment::now();
    for (case, patience, steady, wall, want) in [
        ("a short freeze", 5_000, 4_000, 4_000, true),
        ("past the patience", 5_000, 6_000, 6_000, false),
        ("past the grace alone", 60_000, 11_000, 11_000, false),
        ("asleep past the patience", 5_000, 0, 6_000, false),
        ("asleep past the grace alone", 60_000, 0, 11_000, false),
    ] {
        // Either thread may be the first to run again.
        for is_heard_first in [false, true] {
            let thawed = Moment(start.0 + ms(steady), start.1 + ms(wall));
            let mut doubt = Doubt::new(ms(patience), ms(10_000), start);
            if is_heard_first {
                doubt.heard(thawed);
            }
            assert_eq!(doubt.feed(thawed), want, "{case}");
            doubt.heard(thawed);
            doubt.feed(thawed);
            assert!(doubt.feed(thawed), "{case}: it is armed again");
        }
    }
}

fn now() -> Moment {
    Moment(Instant::now().into_std(), UNIX_EPOCH)
}

async fn answer_pings(connection: &mut Connection, millis: u64) {
    let forever = async {
        loop {
            read(connection).await;
        }
    };
    timeout(ms(millis), forever).await.unwrap_err();
}

#[tokio::test(start_paused = true)]
async fn an_outage_counts_from_when_the_server_was_last_heard() {
    for (case, grace, is_silent, outage, want) in [
        ("a short cut", 10_000, false, 2_000, true),
        ("a short silence", 10_000, true, 7_000, true),
        ("found dead after 5 s of 11", 10_000, true, 11_000, false),
        ("a grace shorter than the pings", 1_000, false, 1_500, false),
    ] {
        let (socket, mut server, mut connection) = connect().await;
        let doubt = Arc::new(Mutex::new(Doubt::new(ms(3_600_000), ms(grace), now())));
        let shared = doubt.clone();
        tokio::spawn(async move { listen(socket, &shared, now).await });
        let feed = || doubt.lock().unwrap().feed(now());

        answer_pings(&mut connection, 60_050).await;
        assert!(feed(), "{case}: a quiet minute");
        let _silent = is_silent.then_some(connection);
        sleep(ms(outage)).await;
        while server.0.len() > 1 {
            server.0.recv().await;
        }
        let mut connection = server.accept().await;
        answer_pings(&mut connection, 200).await;
        assert_eq!(feed(), want, "{case}");
    }
}
