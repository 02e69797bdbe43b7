//! Checks each document's `x-expect` against its compiled client.

mod bodies;
mod media;
mod mock;
mod mutations;
mod names;
mod nexus;
mod numbers;
mod parameters;
mod readings;
mod replies;
mod schemas;
mod security;
mod snapshots;
mod stability;
mod streams;
mod unions;
