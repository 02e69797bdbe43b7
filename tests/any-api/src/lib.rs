//! The client of `desk.yaml`.

include!(concat!(env!("OUT_DIR"), "/client/mod.rs"));
