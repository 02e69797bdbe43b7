//! An order's side of the promise: it is withheld, or finds out whether a cancel-all missed it.

use std::sync::{
    Arc, Mutex, Weak,
    atomic::{AtomicBool, Ordering::Relaxed},
};

use nexusgen_client::{
    Error, ErrorKind, Outcome, Request, Uuid,
    limit::{Ticket, lock},
    send::Guard,
};
use tokio::sync::SetOnce;

use super::{CancelAlls, name};
use crate::{
    keyring::Signed,
    orders::{Requested, reported, requested},
    turns::{KeyId, KeyUse},
};

/// A placement, a batch or an amend, from when it is made until it is known not to have outlived a cancel-all.
pub(crate) struct WatchedOrder {
    itself: Weak<Self>,
    was_written: AtomicBool,
    owner: Arc<CancelAlls>,
    pub subaccount: Option<KeyId>,
    pub request: Box<Request>,
    pub ticket: Ticket,
    pub signed: Signed,
    pub(super) end: SetOnce<End>,
    is_orphan: Mutex<bool>,
}

pub(super) struct End {
    pub at: Ticket,
    /// Why it may rest.
    pub problem: Option<String>,
}

/// An order that a cancel-all covers and did not list.
pub(crate) struct Missed {
    pub id: Uuid,
    pub market: String,
}

impl WatchedOrder {
    pub fn new(
        owner: &Arc<CancelAlls>,
        subaccount: Option<KeyId>,
        request: Box<Request>,
        ticket: Ticket,
    ) -> Arc<Self> {
        Arc::new_cyclic(|itself| Self {
            itself: itself.clone(),
            was_written: AtomicBool::new(false),
            owner: owner.clone(),
            subaccount,
            request,
            ticket,
            signed: Signed::default(),
            end: SetOnce::new(),
            is_orphan: Mutex::new(false),
        })
    }

    /// One that is being settled may have been signed by several keys.
    pub fn only_signature(&self) -> Option<KeyUse> {
        self.signed.get().filter(|_| !self.request.settles)
    }

    /// Whether a cancel-all made after it would have cancelled any of it.
    pub fn is_covered(&self) -> bool {
        let latest = self.owner.latest.borrow();
        latest.any > self.ticket && latest.by_scope.values().any(|it| it.covers_any_of(self))
    }

    /// Returns once [`Self::is_covered`] holds.
    pub async fn covered(&self) {
        let mut changes = self.owner.latest.subscribe();
        while !self.is_covered() && changes.changed().await.is_ok() {}
    }

    /// Waits for the cancel-alls that cover it, and returns the parts that `reply` placed and they missed.
    ///
    /// `None` means that the reply does not say what was placed.
    pub async fn missed(&self, reply: &[u8]) -> Option<Vec<Missed>> {
        let records = Vec::from_iter(self.owner.latest.borrow().by_scope.values().cloned());
        let (parts, placed) = (requested(&self.request)?, reported(reply)?);
        if parts.len() != placed.len() {
            return None;
        }
        let mut missed = Vec::new();
        for (part, order) in parts.into_iter().zip(placed) {
            let market = part.market_id.into_owned();
            let covering =
                Vec::from_iter(records.iter().filter(|it| it.covers(self, Some(&market))));
            if covering.is_empty() || !order.may_rest() {
                continue;
            }
            let (id, mut is_listed) = (order.id?, false);
            for record in covering {
                is_listed = is_listed || record.listed().await.ids.contains(&id);
            }
            if !is_listed {
                missed.push(Missed { id, market });
            }
        }
        Some(missed)
    }

    /// Its call is over. `may_rest` is the call's error, if that leaves an order unaccounted for.
    pub fn finish(&self, may_rest: Option<&Error>) {
        if may_rest.is_some() {
            self.owner.in_doubt.add(&self.request);
        }
        if self.was_written.load(Relaxed) {
            self.owner.arrivals.end(self, may_rest);
        }
        let is_orphan = lock(&self.is_orphan);
        _ = self.end.set(End {
            at: Ticket::next(),
            problem: may_rest
                .map(|error| format!("{}, whose caller had gone: {error}", self.name())),
        });
        if *is_orphan {
            self.pass_on_problem();
            lock(&self.owner.orphans).prune();
        }
    }

    /// If it has ended badly, sees to it that somebody other than its caller hears of that.
    fn pass_on_problem(&self) {
        match self.end.get().and_then(|end| end.problem.as_ref()) {
            Some(problem) if self.is_covered() => {
                tracing::error!(problem, "an order that a cancel-all covers may still rest");
            }
            Some(_) => self.owner.arrivals.mark_untold(self.ticket),
            None => {}
        }
    }

    /// Its call was dropped. That matters only if it was running on for a caller who had gone.
    pub fn abandon(&self) {
        if *lock(&self.is_orphan) {
            let why = "its tokio runtime shut down";
            let error = Error::new(ErrorKind::Transport, why);
            self.finish(Some(&error.with_outcome(Outcome::Unknown)));
        } else {
            self.finish(None);
        }
    }

    /// How to find its orders at the exchange.
    pub(super) fn name(&self) -> String {
        let name = |part: &Requested<'_>| name(part.client_id.as_ref(), &part.market_id);
        let mut names = Vec::from_iter(requested(&self.request).iter().flatten().map(name));
        names.dedup();
        format!("an earlier order may rest ({})", names.join(", "))
    }
}

impl Guard for WatchedOrder {
    fn check(&self) -> Result<(), Error> {
        match self.is_covered() {
            true => Err(superseded()),
            false => Ok(()),
        }
    }

    /// It is listed before the check, so that a cancel-all either withholds it or finds it listed.
    fn commit(&self) -> Result<(), Error> {
        if !self.was_written.swap(true, Relaxed) {
            self.owner.arrivals.begin(self.ticket, self.itself.clone());
        }
        self.check()
    }

    fn caller_left(self: Arc<Self>) {
        self.owner.in_doubt.add(&self.request);
        let mut is_orphan = lock(&self.is_orphan);
        *is_orphan = true;
        self.pass_on_problem();
        let mut orphans = lock(&self.owner.orphans);
        orphans.orders.push(self.clone());
        orphans.prune();
    }
}

pub(crate) fn superseded() -> Error {
    Error::new(
        ErrorKind::Superseded,
        "a cancel-all was made while this order was waiting",
    )
}
