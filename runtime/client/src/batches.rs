//! Sends a long list as the cheapest batches.

use std::future::IntoFuture;

use futures_util::future::join_all;

use crate::{Error, ErrorKind, Outcome};

/// Splits `items` into consecutive batches of at most `max_size` with the least total `weight`, and among those the fewest.
///
/// `weight` is an operation's formula, such as `ops::CreateOrdersBatch::weight`, and must not fall as batches grow.
pub fn cheapest_batches<T>(
    items: &[T],
    max_size: usize,
    weight: impl Fn(usize) -> u32,
) -> Vec<&[T]> {
    let max_size = max_size.clamp(1, items.len().max(1));
    // A batch that could grow for free is never needed, except as the last.
    let sizes: Vec<usize> = (1..=max_size)
        .filter(|&size| size == max_size || weight(size + 1) > weight(size))
        .collect();
    // For each length: the least weight, the number of batches, and the size of the first.
    let mut best = vec![(0u64, 0usize, 0usize)];
    for length in 1..=items.len() {
        let plans = sizes.iter().rev().map(|&size| {
            let size = size.min(length);
            let (cost, batches, _) = best[length - size];
            (cost + u64::from(weight(size)), batches + 1, size)
        });
        best.extend(plans.min_by_key(|&(cost, batches, _)| (cost, batches)));
    }
    let mut rest = items;
    std::iter::from_fn(|| {
        rest.split_off(..best[rest.len()].2)
            .filter(|batch| !batch.is_empty())
    })
    .collect()
}

/// Sends the [`cheapest_batches`] of `items` side by side, and returns one result for each item, in order.
///
/// Every item of a batch that failed as a whole gets that batch's error.
pub async fn send_in_batches<'a, T, R, C>(
    items: &'a [T],
    max_size: usize,
    weight: impl Fn(usize) -> u32,
    send: impl Fn(&'a [T]) -> C,
) -> Vec<Result<R, Error>>
where
    C: IntoFuture<Output = Result<Vec<R>, Error>>,
{
    let batches = cheapest_batches(items, max_size, weight);
    let calls: Vec<_> = batches
        .iter()
        .map(|batch| send(batch).into_future())
        .collect();
    let mut results = Vec::with_capacity(items.len());
    for (reply, batch) in join_all(calls).await.into_iter().zip(batches) {
        let reply = reply.and_then(|entries| match entries.len() == batch.len() {
            true => Ok(entries),
            false => {
                let why = format!(
                    "a batch of {} was answered with {} results",
                    batch.len(),
                    entries.len()
                );
                Err(Error::new(ErrorKind::Decode, why).with_outcome(Outcome::Unknown))
            }
        });
        match reply {
            Ok(entries) => results.extend(entries.into_iter().map(Ok)),
            Err(error) => results.extend(batch.iter().map(|_| Err(error.clone()))),
        }
    }
    results
}

#[cfg(test)]
mod tests {
    use super::*;

    fn weight(orders: usize) -> u32 {
        1 + orders as u32 / 40
    }

    fn sizes(items: usize, max_size: usize) -> Vec<usize> {
        cheapest_batches(&vec![(); items], max_size, weight)
            .iter()
            .map(|batch| batch.len())
            .collect()
    }

    #[test]
    fn batches_stop_short_of_each_step_in_price() {
        for (items, max_size, want) in [
            (0, 50, vec![]),
            (40, 50, vec![40]),
            (78, 50, vec![39, 39]),
            (158, 100, vec![79, 79]),
            (1_000, usize::MAX, vec![1_000]),
            (2, 0, vec![1, 1]),
        ] {
            assert_eq!(
                sizes(items, max_size),
                want,
                "{items} items, at most {max_size}"
            );
        }
    }

    #[test]
    fn no_split_is_cheaper() {
        for max_size in [1, 39, 40, 41, 79, 80, 100] {
            let mut least = vec![0];
            for items in 1..300usize {
                least.push(
                    (1..=max_size.min(items))
                        .map(|size| weight(size) + least[items - size])
                        .min()
                        .unwrap(),
                );
                let sizes = sizes(items, max_size);
                assert!(
                    sizes.iter().sum::<usize>() == items
                        && sizes.iter().all(|&size| size <= max_size)
                );
                assert_eq!(
                    sizes.into_iter().map(weight).sum::<u32>(),
                    least[items],
                    "{items}, at most {max_size}"
                );
            }
        }
    }

    #[tokio::test(start_paused = true)]
    async fn results_line_up_with_items_whatever_becomes_of_a_batch() {
        let results = send_in_batches(&[0, 1, 2, 3, 4, 5, 6], 2, weight, |batch| async move {
            tokio::time::sleep(std::time::Duration::from_secs(9 - batch[0])).await;
            match batch[0] {
                2 => Err(Error::new(ErrorKind::WaitExceeded, "late")),
                4 => Ok(vec![4]),
                _ => Ok(batch.to_vec()),
            }
        })
        .await;
        let results: Vec<_> = results
            .into_iter()
            .map(|result| result.map_err(|error| error.outcome()))
            .collect();
        let (never, unknown) = (Err(Outcome::NeverSent), Err(Outcome::Unknown));
        assert_eq!(
            results,
            [Ok(0), Ok(1), never, never, unknown, unknown, Ok(6)]
        );
    }
}
