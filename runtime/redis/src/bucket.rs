//! One bucket in Redis, and the task that speaks to it for all of a process's calls.
//!
//! The task has one round trip under way at a time, and each carries every claim and settlement that has come since the
//! last. So calls leave in their places, and the load on Redis grows no faster than the calls.

use std::{
    collections::BTreeMap,
    pin::pin,
    sync::{
        Arc, Mutex,
        atomic::{AtomicU32, Ordering::Relaxed},
    },
    time::Duration,
};

use futures_util::future::{Either, select};
use nexusgen_limit::{Claim, Ending, FleetState, Holding, Place, Rank, Store, StoredHold, lock};
use tokio::{
    sync::{mpsc, oneshot},
    task::yield_now,
    time::{Instant, sleep_until, timeout_at},
};

use crate::{
    link::Link,
    scripts::{Granted, HoldName, Keys, Report},
};

/// How long an urgent call waits for each answer from Redis before it goes without.
const URGENT_PATIENCE: Duration = Duration::from_millis(3);
/// The same until Redis has first answered. Processes that start together often cancel first, and a 429 would pause
/// the cancels of them all for far longer.
const JOINING_PATIENCE: Duration = Duration::from_millis(25);
/// How long a settlement waits for others to go with it.
const REPORT_WITHIN: Duration = Duration::from_millis(10);
/// The most claims in one script, which keeps Redis's turn short.
const MAX_CLAIMS: usize = 256;
const FULL_BUCKET: Duration = Duration::from_secs(1);

/// When a call may leave and what it holds, or `None` if that is past its deadline.
type Answer = Option<(Instant, Hold)>;

enum Message {
    Claim(Claim, oneshot::Sender<Answer>, Hold),
    Ended(Option<HoldName>, Duration),
    Pause(Duration),
}

pub(crate) struct Bucket {
    link: Arc<Link>,
    messages: mpsc::UnboundedSender<Message>,
    limit: Arc<AtomicU32>,
    /// When the next call could leave, by Redis's latest answer.
    clear_at: Arc<Mutex<Instant>>,
}

impl Bucket {
    /// The bucket, and its task, which ends once the bucket and its holds are gone.
    pub fn new(link: Arc<Link>, name: &str) -> (Self, impl Future<Output = ()> + use<>) {
        let (messages, inbox) = mpsc::unbounded_channel();
        let clear_at = Arc::new(Mutex::new(Instant::now()));
        let task = Task {
            link: link.clone(),
            inbox,
            waiting: BTreeMap::new(),
            report: Report::default(),
            report_at: None,
            ask_at: Instant::now(),
            clear_at: clear_at.clone(),
            holds: 0,
        };
        let keys = Keys::new(&link.name, name);
        let bucket = Self {
            link,
            messages,
            limit: Arc::new(AtomicU32::new(1)),
            clear_at,
        };
        (bucket, task.run(keys))
    }
}

impl Store for Bucket {
    fn hold(&self, claim: Claim) -> Holding {
        (self.link.subscriber).get_or_init(|| tracing::dispatcher::get_default(Clone::clone));
        let (answer, answered) = oneshot::channel();
        let hold = Hold {
            name: None,
            weight: claim.weight,
            limit: self.limit.clone(),
            messages: self.messages.clone(),
        };
        _ = self.messages.send(Message::Claim(claim, answer, hold));
        Box::pin(async move {
            let (leave_at, hold) = answered.await.ok()??;
            if leave_at > Instant::now() {
                sleep_until(leave_at).await;
            }
            Some(Box::new(hold) as _)
        })
    }

    fn set_limit(&self, limit: u32) {
        self.limit.store(limit.max(1), Relaxed);
    }

    fn pause(&self, pause: Duration) {
        _ = self.messages.send(Message::Pause(pause));
    }

    fn expected_wait(&self) -> Duration {
        lock(&self.clear_at).saturating_duration_since(Instant::now())
    }

    fn state(&self) -> FleetState {
        self.link.state()
    }

    fn problem(&self) -> Option<String> {
        Some(self.link.problem()?.to_string())
    }
}

/// A call's hold. Dropped, it is given back.
struct Hold {
    /// `None` until Redis has been asked, and once it has ended.
    name: Option<HoldName>,
    weight: u32,
    limit: Arc<AtomicU32>,
    messages: mpsc::UnboundedSender<Message>,
}

impl Hold {
    /// How long the bucket takes to refill it. A full bucket is one second, so processes need not know the same limit.
    fn cost(&self) -> Duration {
        FULL_BUCKET * self.weight / self.limit.load(Relaxed)
    }
}

impl StoredHold for Hold {
    fn end(mut self: Box<Self>, ending: Ending) {
        match (ending, self.name.is_some()) {
            (Ending::Unused, _) => {}
            // It stays held for as long as it may be on its way, and is debited when it expires.
            (Ending::Lost, true) => self.name = None,
            _ => _ = (self.messages).send(Message::Ended(self.name.take(), self.cost())),
        }
    }
}

impl Drop for Hold {
    fn drop(&mut self) {
        if self.name.is_some() {
            _ = (self.messages).send(Message::Ended(self.name.take(), Duration::ZERO));
        }
    }
}

struct Waiter {
    claim: Claim,
    answer: oneshot::Sender<Answer>,
    hold: Hold,
    /// When it came, or Redis last showed a sign of life.
    since: Instant,
}

impl Waiter {
    fn let_go(self, leave_at: Instant, now: Instant) {
        let is_in_time = leave_at <= self.claim.deadline.max(now);
        _ = self
            .answer
            .send(is_in_time.then_some((leave_at, self.hold)));
    }
}

struct Task {
    link: Arc<Link>,
    inbox: mpsc::UnboundedReceiver<Message>,
    waiting: BTreeMap<Place, Waiter>,
    report: Report,
    report_at: Option<Instant>,
    /// When Redis has said to come back for the calls that did not fit.
    ask_at: Instant,
    clear_at: Arc<Mutex<Instant>>,
    /// How many holds have been named.
    holds: u64,
}

impl Task {
    async fn run(mut self, keys: Keys) {
        loop {
            let ask_at = (!self.waiting.is_empty()).then_some(self.ask_at);
            let message = match ask_at.into_iter().chain(self.report_at).min() {
                Some(due) if due <= Instant::now() => Err(()),
                Some(due) => timeout_at(due, self.inbox.recv()).await.map_err(drop),
                None => Ok(self.inbox.recv().await),
            };
            match message {
                Ok(Some(message)) => self.receive(message),
                Ok(None) if self.report.is_empty() => return,
                // One last try. A process that is cut off always has something to report.
                Ok(None) => return self.exchange(&keys).await,
                Err(()) => self.exchange(&keys).await,
            }
        }
    }

    fn receive(&mut self, message: Message) {
        let now = Instant::now();
        let is_cut_off = self.link.state() == FleetState::CutOff;
        match message {
            Message::Claim(_, answer, hold) if is_cut_off => {
                // Redis will not hear of this call, so it must not think the bucket full when it is back.
                self.report.full_in = FULL_BUCKET;
                _ = answer.send(Some((now, hold)));
            }
            Message::Claim(claim, answer, _)
                if claim.deadline < self.ask_at && now < self.ask_at =>
            {
                _ = answer.send(None);
            }
            Message::Claim(claim, answer, hold) => {
                let waiter = Waiter {
                    claim,
                    answer,
                    hold,
                    since: now,
                };
                self.waiting.insert(claim.place, waiter);
            }
            Message::Ended(..) | Message::Pause(_) if is_cut_off => {}
            Message::Ended(name, spent) => {
                self.report.ended.extend(name);
                self.report.spent += spent;
                self.report_at.get_or_insert(now + REPORT_WITHIN);
            }
            Message::Pause(pause) => {
                self.report.full_in = self.report.full_in.max(pause + FULL_BUCKET);
                self.report_at = Some(now);
            }
        }
    }

    /// One round trip: reports what has ended, and asks for what waits if that is due.
    async fn exchange(&mut self, keys: &Keys) {
        let link = self.link.clone();
        let connection = self.attend(link.connection()).await;
        while let Ok(message) = self.inbox.try_recv() {
            self.receive(message);
        }
        let (places, names) = self.claims();
        let report = std::mem::take(&mut self.report);
        self.report_at = None;
        let granted = match connection {
            Some(_) if names.is_empty() && report.is_empty() => return,
            Some(it) => self.attend(link.exchange(it, keys, &report, &names)).await,
            None => None,
        };
        match granted {
            Some(granted) if !places.is_empty() => self.grant(&places, granted),
            Some(_) => {}
            None => self.go_on_alone(),
        }
    }

    /// Names the holds to ask for.
    fn claims(&mut self) -> (Vec<Place>, Vec<HoldName>) {
        self.waiting.retain(|_, waiter| !waiter.answer.is_closed());
        let due = if Instant::now() < self.ask_at {
            0
        } else {
            MAX_CLAIMS
        };
        let named = self.waiting.iter_mut().take(due).map(|(&place, waiter)| {
            self.holds += 1;
            let name = HoldName::new(self.link.member, self.holds, waiter.hold.cost());
            (place, waiter.hold.name.insert(name).clone())
        });
        named.unzip()
    }

    fn grant(&mut self, asked: &[Place], granted: Granted) {
        let now = Instant::now();
        *lock(&self.clear_at) = now + granted.backlog;
        self.ask_at = now + granted.retry;
        for (index, place) in asked.iter().enumerate() {
            match (granted.waits.get(index), self.waiting.get_mut(place)) {
                (Some(&wait), _) => {
                    if let Some(waiter) = self.waiting.remove(place) {
                        waiter.let_go(now + wait, now);
                    }
                }
                (None, Some(waiter)) => waiter.hold.name = None,
                (None, None) => {}
            }
        }
        if !granted.retry.is_zero() {
            // Dropping a waiter tells it that it is too late.
            (self.waiting).retain(|_, waiter| waiter.claim.deadline >= self.ask_at);
        }
    }

    /// Lets every waiting call go, at the bucket's rate if the bucket was busy.
    fn go_on_alone(&mut self) {
        let now = Instant::now();
        let mut leave_at = now.max(*lock(&self.clear_at));
        let was_busy = leave_at > now;
        for waiter in std::mem::take(&mut self.waiting).into_values() {
            let cost = waiter.hold.cost();
            waiter.let_go(leave_at, now);
            leave_at += if was_busy { cost } else { Duration::ZERO };
        }
        (self.ask_at, self.report.full_in) = (now, FULL_BUCKET);
    }

    /// Awaits Redis. Meanwhile it takes in messages, and lets go the urgent calls that have waited long enough.
    async fn attend<T>(&mut self, redis: impl Future<Output = T>) -> T {
        let (mut redis, mut is_open) = (pin!(redis), true);
        self.note_life();
        loop {
            let (impatient_at, inbox) = (self.impatient_at(), &mut self.inbox);
            let message = async {
                let message = async {
                    if is_open {
                        inbox.recv().await
                    } else {
                        std::future::pending().await
                    }
                };
                let Some(at) = impatient_at else {
                    return Some(message.await);
                };
                let message = timeout_at(at, message).await.ok();
                if message.is_none() {
                    // If this thread was kept from running, the answer may be there to read.
                    yield_now().await;
                }
                message
            };
            let message = match select(redis.as_mut(), pin!(message)).await {
                Either::Left((answer, _)) => return answer,
                Either::Right((message, _)) => message,
            };
            match message {
                Some(Some(message)) => self.receive(message),
                Some(None) => is_open = false,
                None => self.let_first_go(),
            }
        }
    }

    /// Redis has answered, or has not been asked yet, so it is not what urgent calls have been waiting for.
    fn note_life(&mut self) {
        let urgent = (self.waiting.iter_mut()).take_while(|(place, _)| place.rank == Rank::Urgent);
        let now = Instant::now();
        urgent.for_each(|(_, waiter)| waiter.since = now);
    }

    /// When the first call goes without Redis, if it is urgent. One that must wait for budget anyway can wait that long.
    fn impatient_at(&self) -> Option<Instant> {
        let (place, waiter) = self.waiting.first_key_value()?;
        let patience = match self.link.state() {
            FleetState::Joining => JOINING_PATIENCE,
            _ => URGENT_PATIENCE,
        };
        let at = (waiter.since + patience).max(*lock(&self.clear_at));
        (place.rank == Rank::Urgent).then_some(at)
    }

    fn let_first_go(&mut self) {
        if let Some((_, waiter)) = self.waiting.pop_first() {
            let (now, mut clear_at) = (Instant::now(), lock(&self.clear_at));
            if *clear_at > waiter.since {
                *clear_at += waiter.hold.cost();
            }
            waiter.let_go(now, now);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::{io::ErrorKind, net::TcpListener};

    use futures_util::FutureExt;
    use tokio::time::timeout;

    use super::*;
    use crate::server::Server;

    const HOUR: Duration = Duration::from_secs(3_600);

    /// A bucket whose Redis never answers.
    fn unanswered() -> (TcpListener, Bucket, impl Future<Output = ()>) {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        let url = format!("redis://{}", listener.local_addr().unwrap());
        let server = Server::parse(&url, || unreachable!()).unwrap();
        let (bucket, task) = Bucket::new(Arc::new(Link::new(server, "bots").unwrap()), "order");
        (listener, bucket, task)
    }

    #[tokio::test(start_paused = true)]
    async fn an_unused_bucket_contacts_nobody() {
        let (listener, bucket, task) = unanswered();
        timeout(HOUR, task).await.unwrap_err();
        assert_eq!(bucket.state(), FleetState::Joining);
        assert_eq!(listener.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
    }

    #[tokio::test(start_paused = true)]
    async fn the_task_ends_with_its_bucket_though_redis_is_gone() {
        let (_listener, bucket, task) = unanswered();
        let mut task = pin!(task);
        bucket.pause(FULL_BUCKET);
        timeout(FULL_BUCKET * 2, &mut task).await.unwrap_err();
        assert_eq!(bucket.state(), FleetState::CutOff);
        drop(bucket);
        assert_eq!(task.now_or_never(), Some(()));
    }
}
