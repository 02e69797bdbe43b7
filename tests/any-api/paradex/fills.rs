//! Walks a thousand pages of fills, with a client that was made from Paradex's document and settings alone.

use nexusgen_runtime::{
    BoxFuture,
    send::{Pool, Transport},
};
use paradex::{BoxError, Client, Error, reqwest};

struct Pages;

impl Transport for Pages {
    fn send(
        &self,
        request: reqwest::Request,
        _: Pool,
    ) -> BoxFuture<Result<reqwest::Response, Error>> {
        assert_eq!(request.headers()["authorization"], "Bearer jwt");
        let cursor = request
            .url()
            .query_pairs()
            .find(|(name, _)| name == "cursor");
        let next = match cursor.map_or(0, |(_, page)| page.parse().unwrap()) + 1 {
            1_000 => "null".to_owned(),
            next => format!("\"{next}\""),
        };
        let body = format!(r#"{{"next":{next},"results":[{{"id":"a"}},{{"id":"b"}}]}}"#);
        Box::pin(async { Ok(http::Response::new(body).into()) })
    }
}

#[tokio::main(flavor = "current_thread", start_paused = true)]
async fn main() -> Result<(), BoxError> {
    let client = Client::builder("http://127.0.0.1")
        .transport(Pages)
        .token_provider(|| async { Ok("jwt".to_owned()) })
        .build()?;
    let (start, mut fills, mut count) =
        (tokio::time::Instant::now(), client.get_fills().items(), 0);
    while fills.next().await.transpose()?.is_some() {
        count += 1;
    }
    assert_eq!((count, start.elapsed().as_secs()), (2_000, 60));
    println!("{count} fills in two windows");
    Ok(())
}
