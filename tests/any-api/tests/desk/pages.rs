use nexusgen_any_api::{Client, Items, types::Row};

use crate::{
    http::with_keys,
    network::{Answer, Network, answer},
};

/// The ids or the error that a walk gives, and the requests that it makes.
async fn walk(pages: impl IntoIterator<Item = Answer>, items: fn(Client) -> Items<Row>) -> String {
    let network = Network::script(pages);
    let (mut items, mut all) = (items(with_keys(&network)), Vec::new());
    while let Some(item) = items.next().await {
        all.push(item.map_or_else(
            |error| format!("{:?}", error.kind()),
            |row| row.id.to_string(),
        ));
    }
    format!(
        "{} from {}",
        all.join(" "),
        network
            .lines()
            .join(" ")
            .replace("GET ", "")
            .replace("k=query%2Fkey", "k")
    )
}

fn page(body: &str) -> Answer {
    answer(200).body(body)
}

#[tokio::test(start_paused = true)]
async fn a_cursor_in_the_body_is_followed_past_an_empty_page() {
    let pages = [
        r#"{"data":[{"id":1}],"meta":{"next":"a&b"}}"#,
        r#"{"meta":{"next":"c"}}"#,
        r#"{"data":[{"id":2}],"meta":{"next":null}}"#,
    ];
    assert_eq!(
        walk(pages.map(page), |it| it.by_cursor().items()).await,
        "1 2 from /cursor?k /cursor?after=a%26b&k /cursor?after=c&k"
    );
    let pages = [r#"{"data":[{"id":1},{"id":2}]}"#, r#"{"data":[]}"#];
    assert_eq!(
        walk(pages.map(page), |it| it.by_last_id().items()).await,
        "1 2 from /last?k /last?after=2&k"
    );
}

#[tokio::test(start_paused = true)]
async fn pages_and_offsets_count_on_until_a_page_is_empty_or_repeats() {
    let pages = [r#"[{"id":1},{"id":2}]"#, r#"[{"id":3}]"#, "[]"];
    assert_eq!(
        walk(pages.map(page), |it| it.by_page().items()).await,
        "1 2 3 from /page?page=0&k /page?page=1&k /page?page=2&k"
    );
    assert_eq!(
        walk(pages.map(page), |it| it.by_offset().skip(5).items()).await,
        "1 2 3 from /offset?skip=5&k /offset?skip=7&k /offset?skip=8&k"
    );
    assert_eq!(
        walk([pages[1]; 9].map(page), |it| it.by_page().page(4).items()).await,
        "3 Decode from /page?page=4&k /page?page=5&k"
    );
}

#[tokio::test(start_paused = true)]
async fn a_link_is_followed_within_the_origin() {
    let linked = |link| page(r#"[{"id":1}]"#).header("link", link);
    let pages = [
        linked("</>; rel=first, <?k=query%2Fkey&p=2>; rel=next"),
        linked("<https://other.example/link>; rel=\"next\""),
    ];
    assert_eq!(
        walk(pages, |it| it.by_link().items()).await,
        "1 1 Invalid from /link?k /link?k&p=2"
    );
}

#[tokio::test(start_paused = true)]
async fn a_reply_without_a_required_list_is_an_error_and_a_null_one_is_the_end() {
    for (last, wanted) in [(r#"{"code":10006}"#, "1 Decode"), (r#"{"data":null}"#, "1")] {
        let pages = [r#"{"data":[{"id":1}]}"#, last].map(page);
        assert_eq!(
            walk(pages, |it| it.by_required().items()).await,
            format!("{wanted} from /required?k /required?after=1&k")
        );
    }
}

#[tokio::test(start_paused = true)]
async fn a_link_is_relative_to_where_its_page_came_from() {
    let linked = |link| page(r#"[{"id":1}]"#).header("link", link);
    let pages = [
        answer(302).header("location", "/search/"),
        linked("<abc?p=2>; rel=next"),
        linked("<?p=3>; rel=next"),
        page("[]"),
    ];
    assert_eq!(
        walk(pages, |it| it.by_link().items()).await,
        "1 1 from /link?k /search/?k /search/abc?p=2&k /search/abc?p=3&k"
    );
}
