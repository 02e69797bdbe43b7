//! The CPU time of what a client of another API does, beside the same work written by hand on reqwest.
//!
//! Calls are given no weight, so that they pass the limiter without waiting for it.

mod server;

use std::hint::black_box;

use eventsource_stream::Eventsource;
use futures_util::{Stream, StreamExt, TryStreamExt, stream::try_unfold};
use nexusgen_any_api::{Bytes, Client, Signing, Upload, reqwest};
use nexusgen_bench::compare::compare;
use serde::Deserialize;

use self::server::{PAGES, ROWS_A_PAGE, Server};

#[derive(Deserialize)]
struct Row {
    #[expect(dead_code, reason = "decoding it is the work")]
    id: i64,
}

#[derive(Deserialize)]
struct Page {
    data: Vec<Row>,
    meta: Meta,
}

#[derive(Deserialize)]
struct Meta {
    next: Option<String>,
}

struct Clients {
    url: String,
    ours: Client,
    plain: reqwest::Client,
}

impl Clients {
    async fn get(&self, target: &str) -> reqwest::Response {
        let request = self.plain.get(format!("{}{target}", self.url));
        request.send().await.unwrap().error_for_status().unwrap()
    }

    async fn small_calls(&self) {
        let plain = async || drop(self.get("/book").await.bytes().await.unwrap());
        let ours = async || self.ours.book().weight(0).await.unwrap();
        compare("A small call", 1_000, || (), ours, plain).await;

        let sign = async |mut attempt: Signing| {
            attempt.set_query("signature", "0123456789abcdef");
            Ok(attempt)
        };
        let watched = Client::builder(&self.url)
            .signer(sign)
            .on_attempt(|attempt| _ = black_box(attempt))
            .build()
            .unwrap();
        let ours = async || watched.place(1).weight(0).await.unwrap();
        let work = "The same with a signer and `on_attempt`";
        compare(work, 1_000, || (), ours, plain).await;
    }

    async fn streams(&self, count: usize, bytes: usize) {
        let query = format!("?count={count}&bytes={bytes}");
        let ours = async || {
            let call = self.ours.watch().weight(0).query("count", count);
            let events = call.query("bytes", bytes).events();
            assert_eq!(events.map(Result::unwrap).count().await, count);
        };
        let theirs = async || {
            let events = pieces(self.get(&format!("/events{query}")).await).eventsource();
            let rows = events.map(|it| serde_json::from_str::<Row>(&it.unwrap().data).unwrap());
            assert_eq!(rows.count().await, count);
        };
        let work = format!("{count} events of {bytes} bytes, beside eventsource-stream");
        compare(&work, 1, || (), ours, theirs).await;

        let ours = async || {
            let call = self.ours.lines().weight(0).query("count", count);
            let lines = call.query("bytes", bytes).events();
            assert_eq!(lines.map(Result::unwrap).count().await, count);
        };
        let theirs = async || {
            let body = self.get(&format!("/lines{query}")).await.bytes().await;
            let lines = str::from_utf8(body.as_ref().unwrap()).unwrap().lines();
            let rows = lines.map(|line| serde_json::from_str::<Row>(line).unwrap());
            assert_eq!(rows.map(black_box).count(), count);
        };
        let work = format!("{count} JSON lines of {bytes} bytes, beside reading them whole");
        compare(&work, 1, || (), ours, theirs).await;
    }

    async fn pages(&self) {
        let ours = async || {
            let rows = self.ours.by_cursor().weight(0).items();
            assert_eq!(rows.map(Result::unwrap).count().await, PAGES * ROWS_A_PAGE);
        };
        let theirs = async || {
            let (mut rows, mut next) = (0, Some("0".to_owned()));
            while let Some(after) = next {
                let body = self.get(&format!("/cursor?after={after}")).await.bytes();
                let page: Page = serde_json::from_slice(&body.await.unwrap()).unwrap();
                (rows, next) = (rows + page.data.len(), page.meta.next);
            }
            assert_eq!(rows, PAGES * ROWS_A_PAGE);
        };
        let work = format!("{PAGES} pages of {ROWS_A_PAGE} items");
        compare(&work, 3, || (), ours, theirs).await;
    }

    async fn transfers(&self) {
        const BYTES: usize = 64 << 20;
        let ours = async || {
            let call = self.ours.download().weight(0).query("bytes", BYTES);
            assert_eq!(length(call.bytes_stream()).await, BYTES);
        };
        let theirs = async || {
            let reply = self.get(&format!("/file?bytes={BYTES}")).await;
            assert_eq!(length(pieces(reply)).await, BYTES);
        };
        compare("A download of 64 MiB", 1, || (), ours, theirs).await;

        let file: &[u8] = vec![7; BYTES].leak();
        let ours = async || {
            let upload = Upload::from_sized_reader(file, BYTES as u64);
            self.ours.upload(upload).weight(0).await.unwrap();
        };
        let theirs = async || {
            let request = self.plain.put(format!("{}/file", self.url)).body(file);
            request.send().await.unwrap().error_for_status().unwrap();
        };
        let work = "An upload of 64 MiB from a reader, beside one from memory";
        compare(work, 1, || (), ours, theirs).await;
    }
}

fn pieces(reply: reqwest::Response) -> impl Stream<Item = reqwest::Result<Bytes>> {
    try_unfold(reply, async |mut reply| {
        Ok(reply.chunk().await?.map(|piece| (piece, reply)))
    })
}

async fn length<E: std::fmt::Debug>(pieces: impl Stream<Item = Result<Bytes, E>>) -> usize {
    let add = async |length, piece: Bytes| Ok(length + piece.len());
    pieces.try_fold(0, add).await.unwrap()
}

#[tokio::main(flavor = "current_thread")]
async fn main() {
    server::serve_if_child();
    let server = Server::start();
    let clients = Clients {
        url: server.url.clone(),
        ours: Client::builder(&server.url).build().unwrap(),
        plain: reqwest::Client::builder().no_proxy().build().unwrap(),
    };
    println!("| Work | nexusgen, µs | reqwest by hand, µs | Ratio |\n|---|--:|--:|--:|");
    clients.small_calls().await;
    clients.streams(50_000, 100).await;
    clients.streams(100, 100_000).await;
    clients.pages().await;
    clients.transfers().await;
}
