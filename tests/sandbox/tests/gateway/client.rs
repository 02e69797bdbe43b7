//! A blocking HTTP client with one connection a request, so that tests see exactly what is on the wire.

use std::collections::HashMap;
use std::io::{self, Read, Write};
use std::net::TcpStream;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use hmac::{Hmac, KeyInit, Mac};
use k256::ecdsa::SigningKey;
use nexusgen_sandbox::{Config, EthKey, HmacKey, Sandbox, Totals};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use sha3::Keccak256;

pub const BTC: &str = "BTC-USDX-PERP";

pub fn now_ms() -> u64 {
    SystemTime::now()
        .duration_since(UNIX_EPOCH)
        .unwrap()
        .as_millis() as u64
}

pub fn unmetered() -> Config {
    Config {
        metered: false,
        ..Config::default()
    }
}

/// A limit order for 1 BTC.
pub fn order(side: &str, price: &str, client_id: Option<&str>) -> Value {
    json!({
        "market_id": BTC, "side": side, "order_type": "Limit", "price": price, "quantity": "1",
        "time_in_force": "GTC", "client_id": client_id,
    })
}

pub fn isolate_margin(market: &str) -> Request {
    request("POST /account/margin-mode")
        .json(&json!({ "market_id": market, "margin_mode": "isolated" }))
}

pub fn wait_until(sandbox: &Sandbox, condition: impl Fn(Totals) -> bool) -> Totals {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_time()
        .build()
        .unwrap();
    runtime.block_on(sandbox.wait_until(condition))
}

/// Connects to the host of a base URL, and gives its prefix too.
pub fn connect(url: &str) -> io::Result<(TcpStream, &str)> {
    let rest = url.strip_prefix("http://").unwrap();
    let (host, prefix) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
    let stream = TcpStream::connect(host)?;
    stream.set_read_timeout(Some(Duration::from_secs(30)))?;
    Ok((stream, prefix))
}

pub fn sign(key: &EthKey, message: impl AsRef<[u8]>) -> String {
    let key = SigningKey::from_slice(&const_hex::decode(&key.private_key).unwrap()).unwrap();
    let (signature, parity) = key.sign_prehash_recoverable(&Keccak256::digest(message));
    format!(
        "0x{}{:x}",
        const_hex::encode(signature.to_bytes()),
        27 + parity.to_byte()
    )
}

pub fn personal_sign(key: &EthKey, message: &str) -> String {
    sign(
        key,
        format!("\x19Ethereum Signed Message:\n{}{message}", message.len()),
    )
}

#[derive(Clone)]
pub struct Request {
    method: String,
    pub target: String,
    pub body: String,
    headers: String,
}

/// From a line such as `GET /fills?limit=2`.
pub fn request(line: &str) -> Request {
    let (method, target) = line.split_once(' ').unwrap();
    Request {
        method: method.into(),
        target: target.into(),
        body: String::new(),
        headers: String::new(),
    }
}

impl Request {
    pub fn json(self, body: &Value) -> Self {
        Self {
            body: body.to_string(),
            ..self
        }
    }

    pub fn header(mut self, name: &str, value: impl ToString) -> Self {
        self.headers += &format!("{name}: {}\r\n", value.to_string());
        self
    }

    fn signed_lines(&self) -> String {
        let (path, query) = self.target.split_once('?').unwrap_or((&self.target, ""));
        [
            &self.method,
            path,
            query,
            &const_hex::encode(Sha256::digest(&self.body)),
        ]
        .join("\n")
    }

    pub fn hmac(self, key: &HmacKey) -> Self {
        let now = now_ms();
        let mac = Hmac::<Sha256>::new_from_slice(&const_hex::decode(&key.secret).unwrap()).unwrap();
        let signature = mac
            .chain_update(format!("{now}\n{}", self.signed_lines()))
            .finalize()
            .into_bytes();
        self.header("x-api-key", &key.id)
            .header("x-timestamp", now)
            .header("x-signature", const_hex::encode(signature))
    }

    pub fn agent(self, key: &EthKey, nonce: u64) -> Self {
        let now = now_ms();
        let signature = sign(key, format!("{}\n{now}\n{nonce}", self.signed_lines()));
        self.header("x-agent", &key.address)
            .header("x-timestamp", now)
            .header("x-nonce", nonce)
            .header("x-signature", signature)
    }

    pub fn bearer(self, token: &str) -> Self {
        self.header("authorization", format!("Bearer {token}"))
    }

    /// Writes the request, and leaves the reply to be read.
    pub fn start(&self, url: &str) -> io::Result<TcpStream> {
        let Self {
            method,
            target,
            body,
            headers,
        } = self;
        let (mut stream, prefix) = connect(url)?;
        let head = format!(
            "host: sandbox\r\nconnection: close\r\ncontent-length: {}\r\n{headers}",
            body.len()
        );
        stream.write_all(
            format!("{method} {prefix}{target} HTTP/1.1\r\n{head}\r\n{body}").as_bytes(),
        )?;
        Ok(stream)
    }

    pub fn send(&self, sandbox: &Sandbox) -> Reply {
        self.start(sandbox.url()).and_then(Reply::read).unwrap()
    }

    /// Sends it signed with the ready key.
    pub fn call(self, sandbox: &Sandbox) -> Reply {
        self.hmac(sandbox.key()).send(sandbox)
    }
}

#[derive(Debug)]
pub struct Reply {
    pub status: u16,
    headers: HashMap<String, String>,
    pub text: String,
    /// Null if the body is not JSON.
    pub json: Value,
}

impl Reply {
    pub fn read(mut stream: TcpStream) -> io::Result<Self> {
        let mut text = String::new();
        stream.read_to_string(&mut text)?;
        let parts = text
            .strip_prefix("HTTP/1.1 ")
            .and_then(|rest| rest.split_once("\r\n\r\n"));
        let (head, body) = parts.ok_or(io::ErrorKind::InvalidData)?;
        let headers = head.lines().filter_map(|line| line.split_once(": "));
        Ok(Self {
            status: head[..3].parse().unwrap(),
            headers: headers
                .map(|(name, value)| (name.into(), value.into()))
                .collect(),
            text: body.into(),
            json: serde_json::from_str(body).unwrap_or_default(),
        })
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name).map(String::as_str)
    }

    /// The status, and the error code if there is one.
    pub fn outcome(&self) -> (u16, &str) {
        (self.status, self.json["code"].as_str().unwrap_or_default())
    }
}
