//! Both sockets over real connections. The rules that depend on time are tested in the runtime, on a virtual clock.

mod connecting;
mod delivery;

use futures_util::StreamExt;
use nexus_client::ws::{Channel, Event, Socket, Update};
use nexus_client::{Client, Error};

use crate::support::LONG;

fn books(count: usize) -> impl Iterator<Item = Channel> {
    (0..count).map(|market| Channel::book(format!("M{market}")))
}

/// The first event of which `pick` makes something.
async fn find<E, T>(
    events: &mut (impl StreamExt<Item = Result<E, Error>> + Unpin),
    mut pick: impl FnMut(E) -> Option<T>,
) -> T {
    let search = async {
        loop {
            if let Some(found) = pick(events.next().await.unwrap().unwrap()) {
                return found;
            }
        }
    };
    tokio::time::timeout(LONG, search).await.unwrap()
}

async fn wait_for<E>(
    events: &mut (impl StreamExt<Item = Result<E, Error>> + Unpin),
    is_wanted: impl Fn(E) -> bool,
) {
    find(events, |event| is_wanted(event).then_some(())).await
}

/// The next update, which no gap may precede.
async fn update(socket: &mut Socket) -> Update {
    find(socket, |event| match event {
        Event::Update(update) => Some(update),
        Event::Gap { .. } => panic!("{event:?}"),
        _ => None,
    })
    .await
}

async fn live(client: &Client, channels: impl IntoIterator<Item = Channel>) -> Socket {
    let channels = Vec::from_iter(channels);
    let mut socket = client.connect_web_socket(channels.clone()).await.unwrap();
    for _ in channels {
        wait_for(&mut socket, |event| matches!(event, Event::Subscribed(_))).await;
    }
    socket
}
