//! Turns at secp256k1 keys.
//!
//! The server wants a key's nonces to rise in order of arrival, so a key normally has one write in flight. Two things
//! go on regardless: a cancel, and any write once the one before it has stalled. The write that they overtake gets a
//! 401 and was not processed, so it is signed again.

use std::{
    collections::HashMap,
    sync::{LazyLock, Mutex},
    time::{Duration, UNIX_EPOCH},
};

use nexusgen_client::{
    limit::{
        Place, Rank, lock,
        queue::{Queue, Resource},
    },
    send::Clock,
};
use nexusgen_sign::Nonces;
use tokio::time::Instant;

/// Bounds on how long a write keeps others from its key. Between them it follows the round trip.
const LEAST_HOLD: Duration = Duration::from_millis(100);
const MOST_HOLD: Duration = Duration::from_secs(1);
/// A 401 is charged to the ip bucket, so one key overtakes less often than that refills.
const OVERTAKE_EVERY: Duration = Duration::from_millis(25);

/// A key's address.
pub(crate) type KeyId = [u8; 20];

pub(crate) fn unix_ms(clock: Clock) -> u64 {
    (clock().duration_since(UNIX_EPOCH)).map_or(0, |since| since.as_millis() as u64)
}

/// A client's keys of one kind.
pub(crate) struct KeyPool {
    /// Gives a write the first key that is free.
    choice: Queue<KeyStates>,
    /// Each is shared by every client in the process that holds the key.
    sequences: Vec<(KeyId, Queue<Sequence>)>,
    clock: Clock,
}

impl KeyPool {
    /// `keys` must be distinct. Of two or more, the last is kept for cancels.
    pub fn new(keys: &[KeyId], host: &str, clock: Clock) -> Self {
        let sequences = keys.iter().map(|&key| (key, sequence(host, key, clock)));
        Self {
            choice: Queue::new(KeyStates::new(keys.len())),
            sequences: sequences.collect(),
            clock,
        }
    }

    /// `None` if the deadline comes first.
    pub async fn turn(&self, place: Place, deadline: Instant) -> Option<Turn<'_>> {
        let chosen = self.choice.acquire(place, place.rank, deadline).await?;
        let mut turn = Turn {
            pool: self,
            chosen,
            nonce_grant: None,
            is_answered: false,
        };
        let ask = (place.rank, unix_ms(self.clock));
        turn.nonce_grant = Some(turn.sequence().acquire(place, ask, deadline).await?);
        Some(turn)
    }
}

/// The sequence that every client in this process uses for `key` on `host`.
fn sequence(host: &str, key: KeyId, clock: Clock) -> Queue<Sequence> {
    type Sequences = HashMap<(String, KeyId), Queue<Sequence>>;
    static IN_USE: LazyLock<Mutex<Sequences>> = LazyLock::new(Mutex::default);
    let (mut in_use, now_ms) = (lock(&IN_USE), unix_ms(clock));
    // A new sequence starts above the clock, so an old one matters only while it is ahead of that.
    in_use
        .retain(|_, queue| queue.is_shared() || queue.inspect(|it, _| it.nonces.last() >= now_ms));
    let new = || Sequence {
        key: KeyStates::new(1),
        nonces: Nonces::new(now_ms),
        started: Instant::now(),
    };
    let entry = in_use.entry((host.to_owned(), key));
    entry.or_insert_with(|| Queue::new(new())).clone()
}

/// The right to sign one write with one key, until dropped.
pub(crate) struct Turn<'a> {
    pool: &'a KeyPool,
    chosen: Taken,
    /// `None` only while it waits for another client that holds the same key.
    nonce_grant: Option<NonceGrant>,
    is_answered: bool,
}

/// One signature's key and nonce.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct KeyUse {
    pub key: KeyId,
    pub nonce: u64,
}

impl KeyUse {
    /// Whether a server that has accepted this can no longer accept `other`.
    pub fn rules_out(self, other: Self) -> bool {
        self.key == other.key && self.nonce > other.nonce
    }
}

impl Turn<'_> {
    fn sequence(&self) -> &Queue<Sequence> {
        &self.pool.sequences[self.chosen.key].1
    }

    /// Where the key stands in the pool.
    pub fn index(&self) -> usize {
        self.chosen.key
    }

    pub fn key_use(&self) -> KeyUse {
        KeyUse {
            key: self.pool.sequences[self.chosen.key].0,
            nonce: self.nonce_grant.map_or(0, |it| it.nonce),
        }
    }

    /// Waits, if need be, until the nonce is near enough to the clock.
    pub async fn ready(&self) {
        if let Some(at) = self.nonce_grant.and_then(|it| it.not_before) {
            tokio::time::sleep_until(at).await;
        }
    }

    /// The write has its answer, which tells how long the next one can be expected to take.
    pub fn answered(mut self) {
        self.is_answered = true;
    }

    /// Whether a later write has signed with the key, which would explain a 401.
    pub fn is_overtaken(&self) -> bool {
        (self.sequence()).inspect(|sequence, _| sequence.nonces.last()) > self.key_use().nonce
    }

    /// The server did not accept the key, which may have expired, so cancels must not depend on it.
    pub fn rejected(self) {
        self.pool.choice.update(|keys, _| {
            if keys.for_cancels == Some(self.chosen.key) {
                keys.for_cancels = Some((self.chosen.key + 1) % keys.keys.len());
            }
        });
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        let end = |keys: &mut KeyStates, taken: Taken, now| {
            if self.is_answered {
                keys.round_trip.add(now - taken.at);
            }
            keys.give_back(taken, now);
        };
        if let Some(nonce_grant) = self.nonce_grant {
            (self.sequence())
                .update(|sequence, now| end(&mut sequence.key, nonce_grant.taken, now));
        }
        (self.pool.choice).update(|keys, now| end(keys, self.chosen, now));
    }
}

/// Which keys are in use.
struct KeyStates {
    keys: Vec<KeyState>,
    for_cancels: Option<usize>,
    turns: u64,
    round_trip: RoundTrip,
}

#[derive(Clone, Default)]
struct KeyState {
    /// The latest write, while it has no answer. Once it has, the ones before it have arrived or will be refused.
    holder: Option<(Rank, Instant)>,
    /// The number of the latest write.
    turn: u64,
    overtaken_at: Option<Instant>,
}

#[derive(Clone, Copy)]
struct Taken {
    key: usize,
    turn: u64,
    at: Instant,
}

impl KeyStates {
    fn new(count: usize) -> Self {
        Self {
            keys: vec![KeyState::default(); count],
            for_cancels: count.checked_sub(1).filter(|&last| last > 0),
            turns: 0,
            round_trip: RoundTrip::default(),
        }
    }

    /// When `key` can be had by a write of `rank`, and whether that overtakes a write that is not late yet.
    fn free_at(&self, key: &KeyState, rank: Rank, now: Instant) -> (Instant, bool) {
        let Some((holder, since)) = key.holder else {
            return (now, false);
        };
        let stalls_at = (since + self.round_trip.hold()).max(now);
        let may_overtake_at = (key.overtaken_at).map_or(now, |at| now.max(at + OVERTAKE_EVERY));
        match rank == Rank::Urgent && holder != Rank::Urgent && may_overtake_at < stalls_at {
            true => (may_overtake_at, true),
            false => (stalls_at, false),
        }
    }
}

impl Resource for KeyStates {
    type Ask = Rank;
    type Grant = Taken;

    fn try_grant(&mut self, &rank: &Rank, now: Instant) -> Result<Taken, Option<Instant>> {
        let usable = (self.keys.iter().enumerate())
            .filter(|&(index, _)| rank == Rank::Urgent || self.for_cancels != Some(index));
        // Among those that are free, the one that has been idle longest spreads writes over the keys' nonces.
        let best = usable.min_by_key(|&(index, key)| {
            let (is_in_use, is_for_others) =
                (key.holder.is_some(), self.for_cancels != Some(index));
            (
                self.free_at(key, rank, now),
                is_in_use,
                is_for_others,
                key.turn,
            )
        });
        let (index, key) = best.ok_or(None)?;
        let (at, overtakes) = self.free_at(key, rank, now);
        if at > now {
            return Err(Some(at));
        }
        self.turns += 1;
        self.keys[index] = KeyState {
            holder: Some((rank, now)),
            turn: self.turns,
            overtaken_at: overtakes.then_some(now).or(key.overtaken_at),
        };
        Ok(Taken {
            key: index,
            turn: self.turns,
            at: now,
        })
    }

    fn give_back(&mut self, taken: Taken, _: Instant) {
        let key = &mut self.keys[taken.key];
        if key.turn == taken.turn {
            key.holder = None;
        }
    }
}

/// How long writes take, estimated as TCP does (RFC 6298).
#[derive(Default)]
struct RoundTrip(Option<(Duration, Duration)>);

impl RoundTrip {
    fn add(&mut self, took: Duration) {
        // A stall says little about the next write.
        let took = took.min(2 * self.hold());
        self.0 = Some(self.0.map_or((took, took / 2), |(mean, spread)| {
            (
                (7 * mean + took) / 8,
                (3 * spread + mean.abs_diff(took)) / 4,
            )
        }));
    }

    /// How long a write may go unanswered before it counts as stalled.
    fn hold(&self) -> Duration {
        self.0.map_or(MOST_HOLD, |(mean, spread)| {
            (mean + mean.max(4 * spread)).clamp(LEAST_HOLD, MOST_HOLD)
        })
    }
}

/// One key on one host. Its nonces are given out with its turns, so that a cancel's is above the order's that it passes.
struct Sequence {
    key: KeyStates,
    nonces: Nonces,
    started: Instant,
}

#[derive(Clone, Copy)]
struct NonceGrant {
    taken: Taken,
    nonce: u64,
    not_before: Option<Instant>,
}

impl Resource for Sequence {
    /// With the time in Unix milliseconds.
    type Ask = (Rank, u64);
    type Grant = NonceGrant;

    fn try_grant(
        &mut self,
        ask: &(Rank, u64),
        now: Instant,
    ) -> Result<NonceGrant, Option<Instant>> {
        let taken = self.key.try_grant(&ask.0, now)?;
        let elapsed = now.saturating_duration_since(self.started);
        let (nonce, wait) = self.nonces.next(ask.1, elapsed);
        Ok(NonceGrant {
            taken,
            nonce,
            not_before: (!wait.is_zero()).then(|| now + wait),
        })
    }

    fn give_back(&mut self, nonce_grant: NonceGrant, now: Instant) {
        self.key.give_back(nonce_grant.taken, now);
    }
}

#[cfg(test)]
mod tests {
    use std::time::SystemTime;

    use futures_util::future::join_all;
    use tokio::time::{sleep, timeout};

    use super::*;

    const ROUND_TRIP: Duration = Duration::from_millis(50);

    fn pool(keys: u8, host: &str) -> KeyPool {
        let keys = Vec::from_iter((0..keys).map(|key| [key; 20]));
        KeyPool::new(&keys, host, SystemTime::now)
    }

    /// Returns how many ms after `start` the write was answered, and whether another had overtaken it.
    async fn write(pool: &KeyPool, rank: Rank, takes: Duration, start: Instant) -> (u128, bool) {
        let deadline = start + Duration::from_secs(60);
        let turn = pool.turn(Place::last(rank), deadline).await.unwrap();
        sleep(takes).await;
        let is_overtaken = turn.is_overtaken();
        turn.answered();
        (start.elapsed().as_millis(), is_overtaken)
    }

    #[tokio::test(start_paused = true)]
    async fn a_cancel_waits_for_no_order_and_overtakes_one_only_if_there_is_no_other_key() {
        for (keys, orders_done, overtaken) in [(1, 1_200, 1), (2, 1_200, 0), (9, 150, 0)] {
            let (pool, start) = (pool(keys, &format!("{keys} keys")), Instant::now());
            let ranks = [Rank::Normal; 24].into_iter().chain([Rank::Urgent]);
            let done = join_all(ranks.map(|rank| write(&pool, rank, ROUND_TRIP, start))).await;
            let count = done
                .iter()
                .filter(|(_, is_overtaken)| *is_overtaken)
                .count();
            assert_eq!(
                (done[24].0, done[23].0, count),
                (50, orders_done, overtaken),
                "{keys} keys"
            );
        }
    }

    #[tokio::test(start_paused = true)]
    async fn cancels_take_turns_among_themselves() {
        let (pool, start) = (pool(1, "cancels"), Instant::now());
        let cancels = [(); 3].map(|()| write(&pool, Rank::Urgent, ROUND_TRIP, start));
        assert_eq!(
            join_all(cancels).await,
            [(50, false), (100, false), (150, false)]
        );
    }

    #[tokio::test(start_paused = true)]
    async fn a_stalled_write_keeps_its_key_for_two_round_trips_or_at_first_a_second() {
        for (warm_up, want) in [(0, 1_050), (20, 150)] {
            let pool = pool(1, &format!("stall after {warm_up}"));
            for _ in 0..warm_up {
                write(&pool, Rank::Normal, ROUND_TRIP, Instant::now()).await;
            }
            let (start, takes) = (Instant::now(), [Duration::from_secs(8), ROUND_TRIP]);
            let done = join_all(takes.map(|takes| write(&pool, Rank::Normal, takes, start))).await;
            assert_eq!(done, [(8_000, true), (want, false)]);
        }
    }

    #[tokio::test(start_paused = true)]
    async fn a_dropped_write_frees_its_key_whether_it_held_it_or_waited() {
        let (pool, start) = (pool(1, "dropped"), Instant::now());
        let write = || write(&pool, Rank::Normal, ROUND_TRIP, start);
        let dropped = join_all([write(), write()]);
        assert!(timeout(Duration::from_millis(10), dropped).await.is_err());
        assert_eq!(write().await.0, 60);
    }

    #[tokio::test(start_paused = true)]
    async fn one_key_given_to_two_clients_has_one_write_in_flight() {
        let (pools, start) = ([pool(1, "shared"), pool(1, "shared")], Instant::now());
        let writes = [0, 1, 0].map(|pool| write(&pools[pool], Rank::Normal, ROUND_TRIP, start));
        assert_eq!(
            join_all(writes).await,
            [(50, false), (100, false), (150, false)]
        );
    }
}
