//! A loopback server of fixed replies, in a process of its own so that its CPU time is not counted.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::{Child, Command, Stdio};
use std::{env, thread};

const IS_SERVER: &str = "NEXUSGEN_BENCH_SERVER";
pub const PAGES: usize = 100;
pub const ROWS_A_PAGE: usize = 100;

/// It stops when this is dropped, which closes its input.
pub struct Server {
    pub url: String,
    _process: Child,
}

impl Server {
    pub fn start() -> Self {
        let mut command = Command::new(env::current_exe().unwrap());
        command.env(IS_SERVER, "1");
        let mut process = (command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()).unwrap();
        let mut lines = BufReader::new(process.stdout.take().unwrap()).lines();
        Self {
            url: lines.next().unwrap().unwrap(),
            _process: process,
        }
    }
}

/// Never returns in the process that [`Server::start`] has started.
pub fn serve_if_child() {
    if env::var_os(IS_SERVER).is_none() {
        return;
    }
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    println!("http://{}", listener.local_addr().unwrap());
    thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            thread::spawn(move || serve(stream));
        }
    });
    _ = io::stdin().read(&mut [0]);
    std::process::exit(0);
}

fn serve(mut stream: TcpStream) -> io::Result<()> {
    stream.set_nodelay(true)?;
    let mut reader = BufReader::new(stream.try_clone()?);
    loop {
        let lines = (&mut reader).lines().map_while(Result::ok);
        let head = Vec::from_iter(lines.take_while(|line| !line.is_empty()));
        let Some(target) = head.first().and_then(|line| line.split(' ').nth(1)) else {
            return Ok(());
        };
        let length = (head.iter()).find_map(|it| it.strip_prefix("content-length: ")?.parse().ok());
        io::copy(
            &mut (&mut reader).take(length.unwrap_or(0)),
            &mut io::sink(),
        )?;
        let (media_type, body) = reply(target);
        let head = format!(
            "HTTP/1.1 200 OK\r\ncontent-type: {media_type}\r\ncontent-length: {}\r\n\r\n",
            body.len()
        );
        stream.write_all((head + &body).as_bytes())?;
    }
}

/// The query's `count` and `bytes` say how many rows there are, and how much text is in each.
fn reply(target: &str) -> (&'static str, String) {
    let (path, query) = target.split_once('?').unwrap_or((target, ""));
    let number = |name| {
        let mut pairs = query.split('&').filter_map(|pair| pair.split_once('='));
        (pairs.find(|pair| pair.0 == name)).map_or(0, |(_, value)| value.parse().unwrap())
    };
    let text = "x".repeat(number("bytes"));
    let rows = |count| (0..count).map(|id: usize| format!(r#"{{"id":{id},"text":"{text}"}}"#));
    match path {
        "/events" => {
            let events = rows(number("count")).map(|row| format!("data: {row}\n\n"));
            ("text/event-stream", events.collect())
        }
        "/lines" => {
            let lines = rows(number("count")).map(|row| row + "\n");
            ("application/jsonl", lines.collect())
        }
        "/cursor" => {
            let next = Some(number("after") + 1).filter(|next| *next < PAGES);
            let next = next.map_or("null".to_owned(), |next| format!(r#""{next}""#));
            let data = Vec::from_iter(rows(ROWS_A_PAGE)).join(",");
            let page = format!(r#"{{"data":[{data}],"meta":{{"next":{next}}}}}"#);
            ("application/json", page)
        }
        _ => ("application/octet-stream", text),
    }
}
