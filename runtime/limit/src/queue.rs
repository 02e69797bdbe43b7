//! A fair queue in front of anything scarce. A limiter's budget is one such [`Resource`], and a signing key another.

use std::{
    collections::BTreeMap,
    future::poll_fn,
    sync::{Arc, Mutex},
    task::{Poll, Waker},
    time::Duration,
};

use tokio::{
    runtime::{self, Handle},
    time::{Instant, sleep_until, timeout_at},
};

use crate::{Place, Rank, lock};

/// A runtime that leaves a grant uncollected for this long is not running, and must not hold up one that is.
const COLLECT_WITHIN: Duration = Duration::from_millis(500);

/// Something that calls take turns at. Implementations read no clock and do no I/O.
pub trait Resource: Send + 'static {
    /// What a call wants.
    type Ask: Copy + Send + Sync;
    /// What it gets.
    type Grant: Send;

    /// Grants `ask`, or says when to ask again: `None` means once something has changed.
    fn try_grant(&mut self, ask: &Self::Ask, now: Instant) -> Result<Self::Grant, Option<Instant>>;

    /// Takes back a grant that was not used.
    fn give_back(&mut self, grant: Self::Grant, now: Instant);

    /// How much `ask` adds to the [`Backlog`].
    fn load(&self, _ask: &Self::Ask) -> u32 {
        1
    }
}

/// What waits in a queue.
#[derive(Clone, Copy, Debug)]
pub struct Backlog {
    /// How many calls.
    pub calls: usize,
    load: [u64; Rank::COUNT],
}

impl Backlog {
    /// The load that a new call of this rank would wait behind.
    pub fn ahead_of(&self, rank: Rank) -> u64 {
        self.load[..=rank as usize].iter().sum()
    }
}

/// Hands out a [`Resource`] in order of [`Place`]. Clones are the same queue.
pub struct Queue<R: Resource>(Arc<Mutex<State<R>>>);

struct State<R: Resource> {
    resource: R,
    waiting: BTreeMap<Place, Waiter<R::Ask>>,
    /// Grants whose waiters are woken and have not run yet.
    granted: BTreeMap<Place, Granted<R::Grant>>,
    load: [u64; Rank::COUNT],
    alarms: Vec<Alarm>,
}

struct Waiter<A> {
    ask: A,
    load: u32,
    waker: Waker,
    runtime: runtime::Id,
}

struct Granted<G> {
    grant: G,
    at: Instant,
    runtime: runtime::Id,
}

/// Each runtime with waiters keeps its own alarm, since nobody can tell which of them is running.
struct Alarm {
    runtime: Handle,
    waiters: usize,
    /// When its task will next look at the queue.
    at: Option<Instant>,
}

/// What must wait until the lock is released, since it can run other code.
#[derive(Default)]
struct Deferred {
    wakers: Vec<Waker>,
    alarms: Vec<(Instant, Handle)>,
}

impl<R: Resource> State<R> {
    fn push(&mut self, place: Place, ask: R::Ask) {
        let (runtime, load) = (Handle::current(), self.resource.load(&ask));
        let waiter = Waiter {
            ask,
            load,
            waker: Waker::noop().clone(),
            runtime: runtime.id(),
        };
        match self.alarm_of(runtime.id()) {
            Some(alarm) => alarm.waiters += 1,
            None => self.alarms.push(Alarm {
                runtime,
                waiters: 1,
                at: None,
            }),
        }
        self.load[place.rank as usize] += u64::from(load);
        self.waiting.insert(place, waiter);
    }

    fn remove(&mut self, place: Place) -> Option<Waiter<R::Ask>> {
        let waiter = self.waiting.remove(&place)?;
        self.load[place.rank as usize] -= u64::from(waiter.load);
        self.alarm_of(waiter.runtime)?.waiters -= 1;
        Some(waiter)
    }

    fn alarm_of(&mut self, runtime: runtime::Id) -> Option<&mut Alarm> {
        (self.alarms.iter_mut()).find(|alarm| alarm.runtime.id() == runtime)
    }

    /// Serves waiters from the front until one must wait.
    fn serve(&mut self, now: Instant) -> Deferred {
        let mut deferred = Deferred::default();
        self.pass_over_idle_runtimes(now, &mut deferred);
        let mut again = None;
        while let Some((&place, first)) = self.waiting.first_key_value() {
            match self.resource.try_grant(&first.ask, now) {
                Ok(grant) => {
                    let runtime = first.runtime;
                    let granted = Granted {
                        grant,
                        at: now,
                        runtime,
                    };
                    self.granted.insert(place, granted);
                    (deferred.wakers).extend(self.remove(place).map(|waiter| waiter.waker));
                }
                Err(at) => {
                    again = at;
                    break;
                }
            }
        }
        let again = again.into_iter().chain(self.uncollected().map(|it| it.0));
        let again = again.min();
        self.alarms.retain_mut(|alarm| {
            alarm.at = alarm.at.filter(|&at| now < at);
            if let Some(again) = again
                && alarm.waiters > 0
                && alarm.at.is_none_or(|at| again < at)
            {
                alarm.at = Some(again);
                deferred.alarms.push((again, alarm.runtime.clone()));
            }
            alarm.waiters > 0 || alarm.at.is_some()
        });
        deferred
    }

    /// When the first grant must be collected and by which runtime, if another runtime is waiting.
    fn uncollected(&self) -> Option<(Instant, runtime::Id)> {
        let (_, granted) = self.granted.first_key_value()?;
        let is_other = |alarm: &Alarm| alarm.waiters > 0 && alarm.runtime.id() != granted.runtime;
        (self.alarms.iter().any(is_other)).then(|| (granted.at + COLLECT_WITHIN, granted.runtime))
    }

    /// Takes an idle runtime's calls out of the queue. They join it again, in their places, once they run.
    fn pass_over_idle_runtimes(&mut self, now: Instant, deferred: &mut Deferred) {
        while let Some((_, idle)) = self.uncollected().filter(|&(due, _)| due <= now) {
            for (place, granted) in std::mem::take(&mut self.granted) {
                match granted.runtime == idle {
                    true => self.resource.give_back(granted.grant, now),
                    false => _ = self.granted.insert(place, granted),
                }
            }
            let places = self.waiting.iter().filter(|(_, it)| it.runtime == idle);
            for place in Vec::from_iter(places.map(|(&place, _)| place)) {
                (deferred.wakers).extend(self.remove(place).map(|waiter| waiter.waker));
            }
        }
    }
}

impl<R: Resource> Queue<R> {
    /// An empty queue.
    pub fn new(resource: R) -> Self {
        Self(Arc::new(Mutex::new(State {
            resource,
            waiting: BTreeMap::new(),
            granted: BTreeMap::new(),
            load: [0; Rank::COUNT],
            alarms: Vec::new(),
        })))
    }

    /// Whether the queue has any other clone.
    pub fn is_shared(&self) -> bool {
        Arc::strong_count(&self.0) > 1
    }

    /// Looks at the resource and what waits for it, or makes a change that lets nobody go.
    pub fn inspect<T>(&self, look: impl FnOnce(&mut R, Backlog) -> T) -> T {
        let state = &mut *lock(&self.0);
        let backlog = Backlog {
            calls: state.waiting.len(),
            load: state.load,
        };
        look(&mut state.resource, backlog)
    }

    /// Changes the resource, then serves whoever can now go.
    pub fn update<T>(&self, change: impl FnOnce(&mut R, Instant) -> T) -> T {
        self.change(|state, now| change(&mut state.resource, now))
    }

    fn change<T>(&self, change: impl FnOnce(&mut State<R>, Instant) -> T) -> T {
        let mut state = lock(&self.0);
        let now = Instant::now();
        let result = change(&mut state, now);
        if state.waiting.is_empty() {
            return result;
        }
        let deferred = state.serve(now);
        drop(state);
        self.follow_up(deferred);
        result
    }

    fn follow_up(&self, deferred: Deferred) {
        deferred.wakers.into_iter().for_each(Waker::wake);
        for (at, runtime) in deferred.alarms {
            let state = Arc::downgrade(&self.0);
            runtime.spawn(async move {
                sleep_until(at).await;
                if let Some(state) = state.upgrade() {
                    Self(state).update(|_, _| ());
                }
            });
        }
    }

    /// Waits for a grant, or gives `None` at `deadline`. Dropping the future gives up the place and costs nothing.
    pub async fn acquire(&self, place: Place, ask: R::Ask, deadline: Instant) -> Option<R::Grant> {
        loop {
            if let Poll::Ready(decided) = self.ask(place, ask, deadline) {
                return decided;
            }
            let mut in_line = InLine(Some(self), place);
            // Boxed, so that the many calls which never wait stay small.
            let served = Box::pin(timeout_at(
                deadline,
                poll_fn(move |cx| in_line.poll(cx.waker())),
            ));
            // Otherwise it asks once more, and is turned away only if it still cannot go.
            if let Ok(Some(grant)) = served.await {
                return Some(grant);
            }
        }
    }

    /// Grants `ask`, turns it away, or puts it in line.
    fn ask(&self, place: Place, ask: R::Ask, deadline: Instant) -> Poll<Option<R::Grant>> {
        self.change(|state, now| {
            let is_first = (state.waiting.keys().next()).is_none_or(|first| place < *first);
            if is_first && let Ok(grant) = state.resource.try_grant(&ask, now) {
                return Poll::Ready(Some(grant));
            }
            if now >= deadline {
                return Poll::Ready(None);
            }
            state.push(place, ask);
            Poll::Pending
        })
    }
}

impl<R: Resource> Clone for Queue<R> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

/// A place in a queue, until it is served. Dropping it leaves the queue, and returns a grant that came too late.
struct InLine<'a, R: Resource>(Option<&'a Queue<R>>, Place);

impl<R: Resource> InLine<'_, R> {
    /// `None` if the call was passed over.
    fn poll(&mut self, waker: &Waker) -> Poll<Option<R::Grant>> {
        let Some(queue) = self.0 else {
            return Poll::Ready(None);
        };
        let mut state = lock(&queue.0);
        if let Some(waiter) = state.waiting.get_mut(&self.1) {
            waiter.waker.clone_from(waker);
            return Poll::Pending;
        }
        self.0 = None;
        Poll::Ready(state.granted.remove(&self.1).map(|granted| granted.grant))
    }
}

impl<R: Resource> Drop for InLine<'_, R> {
    fn drop(&mut self) {
        if let Some(queue) = self.0 {
            // The waiter is dropped after the lock, with its waker.
            queue.change(|state, now| {
                if let Some(granted) = state.granted.remove(&self.1) {
                    state.resource.give_back(granted.grant, now);
                }
                state.remove(self.1)
            });
        }
    }
}
