//! Turns at a pool of agent keys.
//!
//! The server wants a key's nonces to rise in order of arrival, so each key has one write in flight.
//! A cancel takes the next turn, and with several keys the last one is for cancels only.

use std::{collections::VecDeque, sync::Arc};

use tokio::{
    sync::MutexGuard,
    time::{Instant, timeout_at},
};

use super::{
    SigningKey,
    nonce::{Nonces, Sequence, sequence},
    signable::unix_ms,
};
use crate::gate::{Gate, Place, Rank, Resource};

pub(super) struct KeyPool {
    keys: Vec<(SigningKey, Sequence)>,
    free: Arc<Gate<FreeKeys>>,
}

/// Indices into a pool.
struct FreeKeys {
    /// Longest idle first, which spreads writes over the keys' nonces.
    idle: VecDeque<usize>,
    cancel_key: Option<usize>,
}

impl Resource for FreeKeys {
    type Ask = Rank;
    type Grant = usize;

    fn try_grant(&mut self, rank: &Rank, _: Instant) -> Result<usize, Option<Instant>> {
        let first = |for_cancels| {
            self.idle
                .iter()
                .position(|&key| (self.cancel_key == Some(key)) == for_cancels)
        };
        let position = first(true)
            .filter(|_| *rank == Rank::Cancel)
            .or_else(|| first(false));
        position
            .and_then(|position| self.idle.remove(position))
            .ok_or(None)
    }

    fn give_back(&mut self, key: usize, _: Instant) {
        self.idle.push_back(key);
    }
}

impl KeyPool {
    /// `None` without keys.
    pub fn new<'k>(keys: impl IntoIterator<Item = &'k SigningKey>, host: &str) -> Option<Self> {
        let mut distinct: Vec<(SigningKey, Sequence)> = Vec::new();
        for key in keys {
            if distinct
                .iter()
                .all(|(held, _)| held.address() != key.address())
            {
                let sequence = sequence(host, key.address());
                distinct.push((key.clone(), sequence));
            }
        }
        let last = distinct.len().checked_sub(1)?;
        let free = FreeKeys {
            idle: (0..=last).collect(),
            cancel_key: (last > 0).then_some(last),
        };
        Some(Self {
            keys: distinct,
            free: Gate::new(free),
        })
    }

    /// The server ignores a read's nonce, so a read waits for nothing.
    pub fn read_turn(&self) -> Turn<'_> {
        Turn {
            key: &self.keys[0].0,
            write: None,
        }
    }

    /// `None` if the deadline comes first.
    pub async fn write_turn(&self, place: Place, deadline: Instant) -> Option<Turn<'_>> {
        let index = self.free.acquire(place, place.rank, deadline).await.ok()?;
        let taken = Taken { pool: self, index };
        let (key, sequence) = &self.keys[index];
        // Contended only where another client in this process holds the same key.
        let nonces = match sequence.try_lock() {
            Ok(nonces) => nonces,
            Err(_) => Box::pin(timeout_at(deadline, sequence.lock())).await.ok()?,
        };
        Some(Turn {
            key,
            write: Some((nonces, taken)),
        })
    }
}

/// The right to make one call with one key, until dropped.
pub(crate) struct Turn<'a> {
    pub(super) key: &'a SigningKey,
    write: Option<(MutexGuard<'a, Nonces>, Taken<'a>)>,
}

impl Turn<'_> {
    /// The server did not accept the key, which may have expired, so cancels must not depend on it. Returns its address.
    pub fn reject(&self) -> String {
        if let Some((_, Taken { pool, index })) = &self.write {
            pool.free.update(|free, _| {
                if free.cancel_key == Some(*index) {
                    free.cancel_key = Some((index + 1) % pool.keys.len());
                }
            });
        }
        self.key.address().into()
    }

    pub(super) async fn nonce(&mut self) -> u64 {
        match &mut self.write {
            Some((nonces, _)) => nonces.next().await,
            None => unix_ms(),
        }
    }
}

struct Taken<'a> {
    pool: &'a KeyPool,
    index: usize,
}

impl Drop for Taken<'_> {
    fn drop(&mut self) {
        self.pool
            .free
            .update(|free, now| free.give_back(self.index, now));
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use futures_util::future::join_all;
    use tokio::time::{sleep, timeout};

    use super::*;
    use crate::gate::Ticket;

    const ROUND_TRIP: Duration = Duration::from_millis(50);

    fn pool(keys: usize) -> KeyPool {
        KeyPool::new(
            &Vec::from_iter((0..keys).map(|_| SigningKey::generate().unwrap())),
            "host",
        )
        .unwrap()
    }

    /// Returns how many ms after `start` the write was answered.
    async fn write(pool: &KeyPool, rank: Rank, start: Instant) -> u128 {
        let _turn = pool
            .write_turn(
                Place {
                    rank,
                    ticket: Ticket::next(),
                },
                start + Duration::from_secs(60),
            )
            .await
            .unwrap();
        sleep(ROUND_TRIP).await;
        start.elapsed().as_millis()
    }

    #[tokio::test(start_paused = true)]
    async fn a_cancel_waits_for_one_write_with_one_key_and_for_none_with_more() {
        for (keys, cancel_done, orders_done) in [(1, 100, 1_250), (2, 50, 1_200), (9, 50, 150)] {
            let (pool, start) = (pool(keys), Instant::now());
            let ranks = [Rank::Normal; 24].into_iter().chain([Rank::Cancel]);
            let done = join_all(ranks.map(|rank| write(&pool, rank, start))).await;
            assert_eq!(
                (done[24], done[23]),
                (cancel_done, orders_done),
                "{keys} keys"
            );
        }
    }

    #[tokio::test(start_paused = true)]
    async fn a_dropped_write_frees_its_key_whether_it_held_it_or_waited() {
        let (pool, start) = (pool(1), Instant::now());
        let dropped = join_all([Rank::Normal; 2].map(|rank| write(&pool, rank, start)));
        assert!(timeout(Duration::from_millis(10), dropped).await.is_err());
        assert_eq!(write(&pool, Rank::Normal, start).await, 60);
    }

    #[tokio::test(start_paused = true)]
    async fn one_key_given_twice_or_to_two_clients_has_one_write_in_flight() {
        let (key, start) = (SigningKey::generate().unwrap(), Instant::now());
        let pools =
            [vec![key.clone(); 3], vec![key]].map(|keys| KeyPool::new(&keys, "host").unwrap());
        assert_eq!(
            join_all([0, 1, 0].map(|pool| write(&pools[pool], Rank::Normal, start))).await,
            [50, 100, 150]
        );
    }
}
