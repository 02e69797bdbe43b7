//! The budgets against a model server, in virtual time, under seeded mixes of traffic and delay.

use fastrand::Rng;
use tokio::time::sleep_until;

use super::*;

/// The server's side of a bucket, kept as the time at which it is full again so that it shares no arithmetic with ours.
struct ServerBucket {
    limit: u32,
    full_at: Instant,
}

impl ServerBucket {
    fn per_token(&self) -> Duration {
        ms(1_000) / self.limit
    }

    fn remaining(&self) -> u32 {
        let owed = self.full_at.saturating_duration_since(Instant::now());
        ((ms(1_000) - owed).as_nanos() / self.per_token().as_nanos()) as u32
    }

    fn take(&mut self, weight: u32) -> bool {
        let charge = weight.min(self.limit);
        let fits = charge <= self.remaining();
        if fits {
            self.full_at = self.full_at.max(Instant::now()) + self.per_token() * charge;
        }
        fits
    }
}

#[derive(Clone, Copy, Debug)]
struct Account {
    tier: Tier,
    key_limit: u32,
    /// Whether answers name their bucket.
    labels: bool,
}

const PRO: Account = Account {
    tier: Tier::Pro,
    key_limit: 20,
    labels: true,
};
const MARKET_MAKER: Account = Account {
    tier: Tier::MarketMaker,
    key_limit: 2_000,
    labels: true,
};

struct Server {
    account: Account,
    buckets: [ServerBucket; Label::ALL.len()],
    refusals: u32,
}

impl Server {
    /// The answer's headers, and the bucket that refused the call if one did.
    fn meter(&mut self, bucket: Bucket, weight: u32) -> (HeaderMap, Option<Label>) {
        let labels: &[Label] = match bucket {
            Bucket::Login => &[Label::Login],
            _ if bucket == Bucket::Ip || self.account.tier == Tier::Unlimited => &[Label::Ip],
            Bucket::Order => &[Label::Order],
            Bucket::Cancel => &[Label::Cancel],
            _ => &[Label::Key, Label::Owner],
        };
        let refused = labels
            .iter()
            .copied()
            .find(|&label| !self.buckets[label as usize].take(weight));
        self.refusals += u32::from(refused.is_some());
        let lowest = labels
            .iter()
            .copied()
            .min_by_key(|&label| self.buckets[label as usize].remaining());
        let label = refused.or(lowest).unwrap();
        let shown = &self.buckets[label as usize];
        (
            headers(
                self.account.labels.then_some(label.as_str()),
                shown.limit,
                shown.remaining(),
            ),
            refused,
        )
    }

    fn status(&self) -> String {
        let figures = |label: Label| {
            let bucket = &self.buckets[label as usize];
            (
                label.as_str().to_owned(),
                json!({"limit": bucket.limit, "remaining": bucket.remaining()}),
            )
        };
        let listed = Label::ACCOUNT
            .into_iter()
            .filter(|_| self.account.tier != Tier::Unlimited);
        let buckets = serde_json::Map::from_iter(listed.map(figures));
        json!({"tier": format!("{:?}", self.account.tier), "buckets": buckets}).to_string()
    }
}

struct World {
    server: Mutex<Server>,
    rng: Mutex<Rng>,
    one_way_ms: (u64, u64),
    /// The chance that one way takes up to 3 s more.
    stalls: f64,
    /// Makes clients debit a call as it leaves, as common limiters do.
    debit_at_send: bool,
}

impl World {
    fn new(account: Account, seed: u64) -> Self {
        let buckets = Label::ALL.map(|label| ServerBucket {
            limit: if label == Label::Key {
                account.key_limit
            } else {
                account.tier.limit(label.bucket())
            },
            full_at: Instant::now(),
        });
        let server = Mutex::new(Server {
            account,
            buckets,
            refusals: 0,
        });
        Self {
            server,
            rng: Mutex::new(Rng::with_seed(seed)),
            one_way_ms: (5, 45),
            stalls: 0.0,
            debit_at_send: false,
        }
    }

    fn refusals(&self) -> u32 {
        self.server.lock().unwrap().refusals
    }

    async fn travel(&self) {
        let delay = {
            let mut rng = self.rng.lock().unwrap();
            rng.u64(self.one_way_ms.0..=self.one_way_ms.1)
                + if rng.f64() < self.stalls {
                    rng.u64(..3_000)
                } else {
                    0
                }
        };
        sleep(ms(delay)).await;
    }
}

#[derive(Clone)]
struct Client {
    world: Arc<World>,
    limiter: Arc<Budgets>,
}

impl Client {
    fn new(world: &Arc<World>) -> Self {
        Self {
            world: world.clone(),
            limiter: Arc::new(budgets(&settings(&[]), Sharing::default())),
        }
    }

    async fn read_status(self) {
        let marks = self.limiter.checkpoints();
        sleep(ms(self.world.one_way_ms.1)).await;
        let status = self.world.server.lock().unwrap().status();
        sleep(ms(self.world.one_way_ms.0)).await;
        self.limiter.learn_status(marks, Some(status.as_bytes()));
    }

    /// Starts a call at `at` and repeats it until it is accepted.
    fn call(&self, at: Instant, bucket: Bucket, weight: u32) -> tokio::task::JoinHandle<()> {
        let client = self.clone();
        let cost = cost(bucket, weight);
        tokio::spawn(async move {
            sleep_until(at).await;
            if cost.payer == Payer::Key && client.limiter.claim_status(Instant::now()) {
                tokio::spawn(client.clone().read_status());
            }
            let place = Place::last(Cost::rank(bucket, weight));
            while !client.attempt(cost, place).await {}
        })
    }

    async fn attempt(&self, cost: Cost, place: Place) -> bool {
        let sent = Sent::within(&self.limiter, cost, place, 3_600_000).await;
        let mut permit = Some(sent.expect("no call starves"));
        if let Some(permit) = permit.take_if(|_| self.world.debit_at_send) {
            permit.settle(StatusCode::OK, &HeaderMap::new());
        }
        self.world.travel().await;
        let (headers, refused) = self
            .world
            .server
            .lock()
            .unwrap()
            .meter(cost.bucket, cost.weight);
        self.world.travel().await;
        match (permit, refused) {
            (Some(permit), Some(_)) => _ = permit.refuse(refused, ms(1_000), &headers),
            (Some(permit), None) => permit.settle(StatusCode::OK, &headers),
            (None, _) => {}
        }
        refused.is_none()
    }
}

/// Makes `calls` calls from each client at once, and returns the seconds until the last was accepted.
async fn volley(clients: &[Client], bucket: Bucket, weight: u32, calls: usize) -> f64 {
    let start = Instant::now();
    let calls: Vec<_> = (0..calls)
        .flat_map(|_| clients)
        .map(|client| client.call(start, bucket, weight))
        .collect();
    for call in calls {
        call.await.unwrap();
    }
    start.elapsed().as_secs_f64()
}

/// Runs one random mix for a sole client, and returns its refusals, or `None` if stalls went past what the guarantee covers.
async fn random_mix(seed: u64, debit_at_send: bool) -> Option<u32> {
    let mut rng = Rng::with_seed(seed);
    let accounts = [
        PRO,
        Account {
            key_limit: 8,
            ..PRO
        },
        MARKET_MAKER,
        Account {
            key_limit: 20,
            ..MARKET_MAKER
        },
    ];
    let account = rng
        .choice(
            accounts
                .into_iter()
                .chain([Account {
                    tier: Tier::Unlimited,
                    ..PRO
                }])
                .collect::<Vec<_>>(),
        )
        .unwrap();
    let (least, stalls) = (rng.u64(..100), rng.choice([0.0, 0.0, 0.02, 0.2]).unwrap());
    let world = Arc::new(World {
        one_way_ms: (least, least + rng.u64(..300)),
        stalls,
        debit_at_send,
        ..World::new(
            Account {
                labels: rng.bool(),
                ..account
            },
            seed,
        )
    });
    let client = Client::new(&world);
    let mut at = Instant::now();
    let bursts = Vec::from_iter((0..rng.u32(1..6)).map(|_| rng.choice(Bucket::ALL).unwrap()));
    // The one documented exception: until it is known that the tier has no cancel bucket, a cancel does not wait for ip's.
    if account.tier == Tier::Unlimited && bursts.contains(&Bucket::Cancel) {
        client.call(at, Bucket::Request, 1).await.unwrap();
        sleep(ms(1_000)).await;
    }
    let mut calls = Vec::new();
    for bucket in bursts {
        let limit = account.tier.limit(bucket);
        let heaviest = rng.choice([1, 5, limit / 4, limit * 2]).unwrap();
        calls.extend((0..rng.u32(1..50)).map(|_| client.call(at, bucket, rng.u32(1..=heaviest))));
        at += ms(rng.choice([0, 30, 900, 2_500]).unwrap());
    }
    let is_past_the_bound = || {
        let mut snapshots = Bucket::ALL
            .into_iter()
            .map(|it| client.limiter.snapshot(it));
        snapshots.any(|snapshot| snapshot.presumed_arrived > 0)
    };
    for call in calls {
        call.await.unwrap();
        let contested = Bucket::ALL
            .into_iter()
            .find(|&bucket| client.limiter.snapshot(bucket).contested);
        assert!(
            debit_at_send || contested.is_none() || is_past_the_bound(),
            "seed {seed}, {account:?}: {contested:?} slowed down for nobody"
        );
    }
    assert!(stalls > 0.0 || !is_past_the_bound(), "seed {seed}");
    (!is_past_the_bound()).then(|| world.refusals())
}

#[tokio::test(start_paused = true)]
async fn a_sole_client_is_never_refused() {
    let (mut seeds, mut covered) = (0.., 0);
    while covered < 1_000 {
        let seed = seeds.next().unwrap();
        if let Some(refusals) = random_mix(seed, false).await {
            assert_eq!(refusals, 0, "seed {seed}");
            covered += 1;
        }
    }
}

#[tokio::test(start_paused = true)]
async fn the_same_mixes_refuse_a_limiter_that_debits_at_send() {
    let mut refused_mixes = 0;
    for seed in 0..100 {
        refused_mixes += u32::from(random_mix(seed, true).await > Some(0));
    }
    assert!(refused_mixes > 50, "{refused_mixes} of 100");
}

#[tokio::test(start_paused = true)]
async fn a_sole_client_gets_the_whole_budget() {
    for (account, bucket, weight, calls, least_pace) in [
        (PRO, Bucket::Request, 5, 36, 0.97),
        (PRO, Bucket::Order, 1, 180, 0.97),
        (MARKET_MAKER, Bucket::Cancel, 5, 3_600, 0.96),
    ] {
        let world = Arc::new(World::new(account, 1));
        let pace = 8.0 / volley(&[Client::new(&world)], bucket, weight, calls).await;
        assert!(
            pace >= least_pace && world.refusals() == 0,
            "{account:?} {bucket}: pace {pace}"
        );
    }
}

#[tokio::test(start_paused = true)]
async fn unrelated_clients_divide_a_bucket_between_them() {
    let unlabelled = Account {
        labels: false,
        ..PRO
    };
    for (account, clients, bucket, weight, calls, least_pace) in [
        (PRO, 2, Bucket::Order, 1, 90, 0.8),
        (PRO, 2, Bucket::Request, 5, 18, 0.75),
        (PRO, 4, Bucket::Order, 1, 150, 0.8),
        (unlabelled, 2, Bucket::Order, 1, 300, 0.75),
        (MARKET_MAKER, 2, Bucket::Order, 50, 180, 0.8),
    ] {
        for seed in 0..10 {
            let world = Arc::new(World::new(account, seed));
            let clients = Vec::from_iter((0..clients).map(|_| Client::new(&world)));
            let total = clients.len() * calls;
            let perfect =
                total as f64 * f64::from(weight) / f64::from(account.tier.limit(bucket)) - 1.0;
            let pace = perfect / volley(&clients, bucket, weight, calls).await;
            let refused = f64::from(world.refusals()) / total as f64;
            assert!(
                pace >= least_pace && refused < 0.25,
                "{account:?} {bucket}, seed {seed}: pace {pace}, {refused} refused"
            );
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_client_yields_to_a_steady_spender_and_recovers_when_it_stops() {
    let world = Arc::new(World::new(PRO, 1));
    let clients = [Client::new(&world)];
    let spender = tokio::spawn({
        let world = world.clone();
        async move {
            for _ in 0..10_000 {
                world.server.lock().unwrap().buckets[Label::Order as usize].take(1);
                sleep(ms(100)).await;
            }
        }
    });
    let shared_rate = 300.0 / volley(&clients, Bucket::Order, 1, 300).await;
    spender.abort();
    let refusals = world.refusals();
    let sole_rate = 300.0 / volley(&clients, Bucket::Order, 1, 300).await;
    assert!(
        shared_rate > 9.5 && refusals <= 6,
        "{shared_rate} a second beside the spender, {refusals} refused"
    );
    assert!(
        sole_rate > 19.0 && world.refusals() == refusals,
        "{sole_rate} a second alone"
    );
    assert!(!clients[0].limiter.snapshot(Bucket::Order).contested);
}
