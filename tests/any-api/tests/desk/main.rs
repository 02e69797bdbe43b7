//! Calls the client of `desk.yaml` through a scripted network, in virtual time.

mod attempts;
mod credentials;
mod http;
mod limits;
mod network;
mod openapi_3_2;
mod pages;
mod streams;
