//! A server that meters by fixed windows, and checks keys, signatures and their age.

use std::{
    collections::HashMap,
    io,
    sync::{Arc, Mutex},
    time::{Duration, Instant, UNIX_EPOCH},
};

use hmac::{Hmac, KeyInit, Mac};
use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader},
    net::{TcpListener, TcpStream},
};

const BUDGET: u32 = 6_000;
const MAX_AGE_MILLIS: u128 = 5_000;

#[derive(Default)]
pub struct Ledger {
    pub served: Vec<(Instant, u32)>,
    pub refusals: u32,
    /// The weight of each minute, counted from each tenth of a second at which a server might start one.
    windows: HashMap<(u128, u128), u32>,
}

pub async fn start() -> io::Result<(String, Arc<Mutex<Ledger>>)> {
    let listener = TcpListener::bind("127.0.0.1:0").await?;
    let (url, ledger) = (
        format!("http://{}", listener.local_addr()?),
        Arc::<Mutex<Ledger>>::default(),
    );
    let shared = ledger.clone();
    tokio::spawn(async move {
        while let Ok((stream, _)) = listener.accept().await {
            tokio::spawn(serve(stream, shared.clone()));
        }
    });
    Ok((url, ledger))
}

async fn serve(stream: TcpStream, ledger: Arc<Mutex<Ledger>>) -> io::Result<()> {
    let mut stream = BufReader::new(stream);
    loop {
        let mut head = String::new();
        while !head.ends_with("\r\n\r\n") {
            if stream.read_line(&mut head).await? == 0 {
                return Ok(());
            }
        }
        tokio::time::sleep(Duration::from_millis(20)).await;
        let status = ledger.lock().unwrap().judge(&head);
        let body = r#"{"lastUpdateId":1,"bids":[],"asks":[]}"#;
        let reply = format!(
            "HTTP/1.1 {status} \r\ncontent-length: {}\r\n\r\n{body}",
            body.len()
        );
        stream.write_all(reply.as_bytes()).await?;
    }
}

impl Ledger {
    fn judge(&mut self, head: &str) -> u16 {
        let now = UNIX_EPOCH.elapsed().unwrap().as_millis();
        let target = head.split(' ').nth(1).unwrap();
        let (path, query) = target.split_once('?').unwrap_or((target, ""));
        let is_signed = head.contains(&format!("x-mbx-apikey: {}\r\n", crate::KEY))
            && is_fresh(query, now) == Some(true);
        let (weight, is_allowed) = match path {
            "/api/v3/account" => (20, is_signed),
            "/api/v3/order" => (4, is_signed),
            _ => (25, query == "symbol=BNBUSDT&limit=500"),
        };
        let mut fullest = 0;
        for start in (0..60_000).step_by(100) {
            let used = self
                .windows
                .entry((start, (now - start) / 60_000))
                .or_default();
            *used += weight;
            fullest = fullest.max(*used);
        }
        if is_allowed && fullest <= BUDGET {
            self.served.push((Instant::now(), weight));
            return 200;
        }
        self.refusals += 1;
        if is_allowed { 429 } else { 400 }
    }
}

/// Whether a query with a good signature was signed lately.
fn is_fresh(query: &str, now: u128) -> Option<bool> {
    let (signed, signature) = query.split_once("&signature=")?;
    let mut mac = Hmac::<sha2::Sha256>::new_from_slice(crate::SECRET.as_bytes()).ok()?;
    mac.update(signed.as_bytes());
    mac.verify_slice(&const_hex::decode(signature).ok()?).ok()?;
    let timestamp: u128 = signed.split_once("timestamp=")?.1.parse().ok()?;
    Some(now.checked_sub(timestamp)? <= MAX_AGE_MILLIS)
}
