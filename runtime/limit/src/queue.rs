//! A fair queue in front of a scarce thing: the tokio driver of both budgets and agent keys.

use std::{
    collections::BTreeMap,
    sync::{
        Arc, Mutex, MutexGuard,
        atomic::{AtomicU64, Ordering},
    },
};

use tokio::{
    runtime::{self, Handle},
    sync::oneshot,
    time::{Instant, sleep_until, timeout_at},
};

/// Something that calls take turns at. Implementations read no clock and do no I/O.
pub(crate) trait Resource: Send + 'static {
    type Ask: Send;
    type Grant: Send;

    /// Grants `ask`, or says when to ask again: `None` means once something is given back.
    fn try_grant(&mut self, ask: &Self::Ask, now: Instant) -> Result<Self::Grant, Option<Instant>>;

    /// Takes back a grant that was not used.
    fn give_back(&mut self, grant: Self::Grant, now: Instant);

    /// How much `ask` adds to the backlog.
    fn load(&self, _ask: &Self::Ask) -> u32 {
        1
    }
}

/// A call's number, in the order in which calls were made in this process.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Ticket(u64);

impl Ticket {
    const FIRST: u64 = 1 << 63;

    pub fn next() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(Ticket::FIRST);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }

    /// Before every ordinary ticket, and in order among its like.
    pub fn ahead(self) -> Self {
        Self(self.0 & !Self::FIRST)
    }
}

/// Who goes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Rank {
    Cancel,
    /// Costs nothing, so it need not queue behind calls that do.
    Free,
    Normal,
}

impl Rank {
    pub const COUNT: usize = 3;
}

/// A call's place in every queue. It keeps it when retried.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Place {
    pub rank: Rank,
    pub ticket: Ticket,
}

/// Why a waiter got nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Denied {
    Late,
    /// The queue was emptied because its calls now belong elsewhere.
    Evicted,
}

/// What waits at a gate.
#[derive(Clone, Copy)]
pub(crate) struct Backlog {
    pub calls: usize,
    load: [u64; Rank::COUNT],
}

impl Backlog {
    /// The load that a new call of this rank would wait behind.
    pub fn ahead_of(&self, rank: Rank) -> u64 {
        self.load[..=rank as usize].iter().sum()
    }
}

pub(crate) struct Gate<R: Resource>(Mutex<State<R>>);

struct State<R: Resource> {
    resource: R,
    queue: BTreeMap<Place, Waiter<R>>,
    load: [u64; Rank::COUNT],
    /// When a task will next look at the queue, and on which runtime.
    alarm: Option<(Instant, runtime::Id)>,
}

struct Waiter<R: Resource> {
    ask: R::Ask,
    load: u32,
    grant: oneshot::Sender<R::Grant>,
    runtime: Handle,
}

impl<R: Resource> State<R> {
    fn remove(&mut self, place: Place) -> Option<Waiter<R>> {
        let waiter = self.queue.remove(&place)?;
        self.load[place.rank as usize] -= u64::from(waiter.load);
        Some(waiter)
    }

    /// Serves waiters from the front until one must wait, and returns a new alarm if one is needed.
    fn serve(&mut self, now: Instant) -> Option<(Instant, Handle)> {
        loop {
            let (&place, first) = self.queue.first_key_value()?;
            match self.resource.try_grant(&first.ask, now) {
                Ok(grant) => {
                    if let Err(unwanted) = self.remove(place)?.grant.send(grant) {
                        self.resource.give_back(unwanted, now);
                    }
                }
                Err(again) => {
                    // Only the first waiter's own runtime is sure to be running.
                    let (again, runtime) = (again?, first.runtime.id());
                    if self
                        .alarm
                        .is_some_and(|(at, on)| now < at && at <= again && on == runtime)
                    {
                        return None;
                    }
                    self.alarm = Some((again, runtime));
                    return Some((again, first.runtime.clone()));
                }
            }
        }
    }
}

impl<R: Resource> Gate<R> {
    pub fn new(resource: R) -> Arc<Self> {
        Arc::new(Self(Mutex::new(State {
            resource,
            queue: BTreeMap::new(),
            load: [0; Rank::COUNT],
            alarm: None,
        })))
    }

    fn lock(&self) -> MutexGuard<'_, State<R>> {
        crate::sync::lock(&self.0)
    }

    /// Looks at the resource and its queue.
    pub fn inspect<T>(&self, look: impl FnOnce(&mut R, Backlog) -> T) -> T {
        let state = &mut *self.lock();
        look(
            &mut state.resource,
            Backlog {
                calls: state.queue.len(),
                load: state.load,
            },
        )
    }

    /// Changes the resource, then serves whoever can now go.
    pub fn update<T>(self: &Arc<Self>, change: impl FnOnce(&mut R, Instant) -> T) -> T {
        self.change(|state, now| change(&mut state.resource, now))
    }

    /// Sends every waiter away with [`Denied::Evicted`].
    pub fn evict(&self) {
        let mut state = self.lock();
        state.queue.clear();
        state.load = [0; Rank::COUNT];
    }

    fn change<T>(self: &Arc<Self>, change: impl FnOnce(&mut State<R>, Instant) -> T) -> T {
        let mut state = self.lock();
        let now = Instant::now();
        let result = change(&mut state, now);
        let alarm = state.serve(now);
        drop(state);
        if let Some((at, runtime)) = alarm {
            self.set_alarm(at, &runtime);
        }
        result
    }

    fn set_alarm(self: &Arc<Self>, at: Instant, runtime: &Handle) {
        let gate = Arc::downgrade(self);
        runtime.spawn(async move {
            sleep_until(at).await;
            if let Some(gate) = gate.upgrade() {
                gate.update(|_, _| ());
            }
        });
    }

    /// Waits for a grant, in order of `place`. Dropping the future gives up the place and costs nothing.
    pub async fn acquire(
        self: &Arc<Self>,
        place: Place,
        ask: R::Ask,
        deadline: Instant,
    ) -> Result<R::Grant, Denied> {
        let queued = self.change(|state, now| {
            if state
                .queue
                .first_key_value()
                .is_none_or(|(first, _)| place < *first)
                && let Ok(grant) = state.resource.try_grant(&ask, now)
            {
                return Err(Ok(grant));
            }
            if now >= deadline {
                return Err(Err(Denied::Late));
            }
            let (grant, receiver) = oneshot::channel();
            let load = state.resource.load(&ask);
            state.load[place.rank as usize] += u64::from(load);
            state.queue.insert(
                place,
                Waiter {
                    ask,
                    load,
                    grant,
                    runtime: Handle::current(),
                },
            );
            Ok(receiver)
        });
        let mut waiting = match queued {
            Ok(receiver) => Waiting {
                gate: self,
                place,
                receiver,
            },
            Err(decided) => return decided,
        };
        match timeout_at(deadline, &mut waiting.receiver).await {
            Ok(answer) => answer.map_err(|_| Denied::Evicted),
            Err(_) => {
                self.update(|_, _| ());
                waiting.receiver.try_recv().map_err(|_| Denied::Late)
            }
        }
    }
}

/// Leaves the queue, or returns a grant that came too late to be used.
struct Waiting<'a, R: Resource> {
    gate: &'a Arc<Gate<R>>,
    place: Place,
    receiver: oneshot::Receiver<R::Grant>,
}

impl<R: Resource> Drop for Waiting<'_, R> {
    fn drop(&mut self) {
        if self.receiver.is_terminated() {
            return;
        }
        self.gate.change(|state, now| {
            state.remove(self.place);
            if let Ok(grant) = self.receiver.try_recv() {
                state.resource.give_back(grant, now);
            }
        });
    }
}
