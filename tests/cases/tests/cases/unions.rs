//! A union sends the constant of its branch, first, and the caller never types it.

use serde_json::{from_str, to_string};

use crate::mock::connect;

const JSON: &str = "content-type: application/json\r\n";

#[tokio::test]
async fn a_tag_that_only_the_parent_requires_is_sent() {
    use nexusgen_cases::tag_required_by_parent::types::{Route, RouteSea};
    let (client, mock) = connect!(tag_required_by_parent);
    mock.reply(200, JSON, r#"{"code":"y","$type":"air"}"#);
    let reply = client.store_route(&RouteSea::new("x1").into()).await;
    assert_eq!(mock.seen().text(), r#"{"$type":"sea","code":"x1"}"#);
    assert!(matches!(reply, Ok(Route::Air(air)) if air.code == "y"));
}

#[tokio::test]
async fn a_parent_is_one_of_its_own_kinds() {
    use nexusgen_cases::three_levels::types::{StoreVehicleResponse as Reply, *};
    let (client, mock) = connect!(three_levels);
    let (base, boat, ferry) = (
        VehicleBase::new().name("a"),
        BoatBase::new().draught(2),
        Ferry::new().decks(3),
    );
    for (request, json, want) in [
        (
            StoreVehicleRequest::from(Vehicle::from(base.clone())),
            r#"{"@type":"Vehicle","name":"a"}"#,
            Reply::Vehicle(base.into()),
        ),
        (
            Vehicle::from(boat.clone()).into(),
            r#"{"@type":"Boat","draught":2}"#,
            Reply::Boat(boat.into()),
        ),
        (
            Boat::from(ferry.clone()).into(),
            r#"{"@type":"Ferry","decks":3}"#,
            Reply::Vehicle(ferry.into()),
        ),
    ] {
        mock.reply(200, JSON, json);
        assert_eq!(client.store_vehicle(&request).await.unwrap(), want);
        assert_eq!(mock.seen().text(), json);
    }
    assert!(matches!(
        from_str(r#"{"@type":"Raft"}"#),
        Ok(Reply::Unknown(_))
    ));
}

#[tokio::test]
async fn every_kind_of_union_sends_its_constant_first() {
    use nexusgen_cases::branch_constants::types::*;
    let (client, mock) = connect!(branch_constants);
    let all = StoreAllRequest::new;
    let mut square = Square::new(2);
    square.extra.insert("a".into(), "b".into());
    for (body, want) in [
        (
            all().shape(Circle::new(1).into()),
            r#"{"shape":{"kind":"circle","size":1}}"#,
        ),
        (
            all().shape(square.into()),
            r#"{"shape":{"kind":"square","size":2,"a":"b"}}"#,
        ),
        (all().shape("dot".to_owned().into()), r#"{"shape":"dot"}"#),
        (
            all().verdict(Passed::default().note("n").into()),
            r#"{"verdict":{"ok":true,"note":"n"}}"#,
        ),
        (
            all().verdict(Failed::new("w").into()),
            r#"{"verdict":{"ok":false,"why":"w"}}"#,
        ),
        (
            all().frame(Ping::new().at(5).into()),
            r#"{"frame":{"op":1,"at":5}}"#,
        ),
        (
            all().frame(Pong::new().at(5).into()),
            r#"{"frame":{"op":2,"at":5}}"#,
        ),
        (
            all().pet(Dog::new("d").into()),
            r#"{"pet":{"species":"dog","name":"d"}}"#,
        ),
        (
            all().either(Dog::new("d").into()),
            r#"{"either":{"species":"dog","name":"d"}}"#,
        ),
        (
            all().step(Wait::new(9).into()),
            r#"{"step":{"do":"wait","ms":9}}"#,
        ),
        (all().step(Drop::new(9).into()), r#"{"step":{"id":9}}"#),
        (
            all().first(Note::new("t").into()),
            r#"{"first":{"as":"memo","text":"t"}}"#,
        ),
        (
            all().second(Note::new("t").into()),
            r#"{"second":{"as":"letter","text":"t"}}"#,
        ),
    ] {
        client.store_all(&body).await.unwrap();
        assert_eq!(mock.seen().text(), want);
        assert_eq!(
            to_string(&from_str::<StoreAllRequest>(want).unwrap()).unwrap(),
            want
        );
    }
    let dog = r#"{"name":"d","species":"dog"}"#;
    assert!(matches!(from_str(dog), Ok(StoreAllRequestEither::Dog(_))));
}

#[test]
fn a_kind_that_the_document_lacks_is_not_sent_back_as_another() {
    use nexusgen_cases::branch_constants::types::Shape;
    let json = r#"{"kind":"oval","size":1}"#;
    assert_eq!(to_string(&from_str::<Shape>(json).unwrap()).unwrap(), json);
}

#[tokio::test]
async fn a_tag_cannot_contradict_its_variant() {
    use nexusgen_cases::discriminator_tag::types::{Halt, Transfer};
    let (client, mock) = connect!(discriminator_tag);
    let want = r#"{"event_kind":"Halt","market":"A"}"#;
    let mut halt = Halt::new("A");
    halt.event_kind = "funds.out".into();
    mock.reply(200, JSON, want);
    client.store_event(&halt.into()).await.unwrap();
    assert_eq!(mock.seen().text(), want);

    let unclear = Transfer::new("Halt".into(), "5").into();
    let message = mock.refused(client.store_event(&unclear).await);
    assert!(
        message.contains(r#"`event_kind` is "Halt", but"#),
        "{message}"
    );
}
