//! Calls `server.py`, which has written its ports and certificate to the folder that is the argument.

use std::{env, fs, path::PathBuf};

use futures_util::{TryStreamExt, future::try_join_all};
use served::{BoxError, Client, Credentials, ErrorKind, Upload, reqwest::Certificate, types::Row};
use tokio::io::{AsyncReadExt, repeat};

const GIB: u64 = 1 << 30;

type Checked = Result<(), BoxError>;

#[tokio::main(flavor = "current_thread")]
async fn main() -> Checked {
    let folder = PathBuf::from(env::args().nth(1).ok_or("no folder")?);
    let ports = fs::read_to_string(folder.join("ports"))?;
    let [home, away, secure] = Vec::from_iter(ports.split(' '))[..] else {
        return Err("not three ports".into());
    };
    let (home, away) = (
        format!("http://127.0.0.1:{home}"),
        format!("http://127.0.0.1:{away}"),
    );
    let root = Certificate::from_pem(&fs::read(folder.join("cert.pem"))?)?;
    let client = Client::builder(&home).build()?;
    let over_tls = Client::builder(format!("https://127.0.0.1:{secure}"))
        .http(move |http| http.tls_certs_only([root.clone()]))
        .build()?;

    // The server compresses this reply for any client that offers gzip.
    let echo = over_tls.echo().await?;
    assert_eq!(
        (&*echo.http_version, &*echo.headers["accept-encoding"]),
        ("2", "gzip")
    );
    for client in [&client, &over_tls] {
        events(client).await?;
        pages(client).await?;
    }
    cut(&client).await?;
    redirects(&home, &away).await?;
    refresh(&home, client.clone()).await?;
    transfer(&over_tls, 8 << 20).await?;
    transfer(&client, GIB).await?;

    let status = fs::read_to_string("/proc/self/status")?;
    let peak = status
        .split("VmHWM:")
        .nth(1)
        .and_then(|it| it.split_whitespace().next());
    let peak: u64 = peak.ok_or("no peak")?.parse()?;
    println!("1 GiB went each way in {} MiB", peak.div_ceil(1024));
    assert!(peak < 50 * 1024);
    Ok(())
}

/// The server sends its second event only when asked to, so the first must have come alone.
async fn events(client: &Client) -> Checked {
    let mut events = client.watch().events();
    assert_eq!(events.next().await.transpose()?, Some(Row { id: 1 }));
    client.go_on().await?;
    assert_eq!(events.try_collect::<Vec<_>>().await?, [Row { id: 2 }]);
    let lines: Vec<Row> = client.lines().events().try_collect().await?;
    assert!(lines.iter().map(|row| row.id).eq(0..10));
    Ok(())
}

async fn cut(client: &Client) -> Checked {
    let mut events = client.cut().events();
    events.next().await.transpose()?;
    client.go_on().await?;
    let end = events.next().await.ok_or("a cut looked like the end")?;
    assert_eq!(end.map_err(|error| error.kind()), Err(ErrorKind::Transport));
    Ok(())
}

async fn pages(client: &Client) -> Checked {
    for items in [
        client.by_cursor().items(),
        client.by_page().items(),
        client.by_offset().items(),
        client.by_link().items(),
    ] {
        let rows: Vec<Row> = items.try_collect().await?;
        assert!(rows.iter().map(|row| row.id).eq(0..25));
    }
    Ok(())
}

async fn redirects(home: &str, away: &str) -> Checked {
    let client = Client::builder(home)
        .credentials(Credentials::bearer("held-token")?)
        .header("x-desk", "blue")
        .build()?;
    for (origin, has_credentials) in [(home, true), (away, false)] {
        let echo = client.moved(&format!("{origin}/echo")).await?;
        assert!(origin.ends_with(&echo.headers["host"]));
        for name in ["authorization", "x-desk"] {
            assert_eq!(echo.headers.contains_key(name), has_credentials, "{name}");
        }
    }
    Ok(())
}

/// The server takes only the second token that it issues.
async fn refresh(home: &str, issuer: Client) -> Checked {
    let provider = move || {
        let issue = issuer.issue();
        async { Ok(issue.await?) }
    };
    let client = Client::builder(home).token_provider(provider).build()?;
    try_join_all((0..50).map(|_| client.private().into_future())).await?;
    assert_eq!(client.issue().await?, "token-3");
    Ok(())
}

async fn transfer(client: &Client, bytes: u64) -> Checked {
    let upload = Upload::from_reader(repeat(7).take(bytes));
    assert_eq!(client.upload(upload).await?, bytes as i64);
    let (mut pieces, mut length) = (client.download(bytes as i64 >> 20).bytes_stream(), 0);
    while let Some(piece) = pieces.next().await {
        length += piece?.len() as u64;
    }
    assert_eq!(length, bytes);
    Ok(())
}
