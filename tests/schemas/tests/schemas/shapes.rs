//! The types of `documents/shapes.yaml`, as a user writes them.

use std::net::Ipv4Addr;

use nexusgen::emit::{Layout, emit};
use nexusgen_schemas::shapes::types::*;
use serde_json::{from_str, to_string};

#[test]
fn the_types_read_well() {
    let (api, warnings) = nexusgen::Config::read("documents/nexusgen.toml")
        .unwrap()
        .lower()
        .unwrap();
    assert_eq!(warnings.to_string(), "");
    let files = emit(&api, Layout::Crate)
        .into_iter()
        .filter(|file| file.path.starts_with("types/"));
    let without_header = |contents: &str| contents.split_once("\n\n").unwrap().1.to_owned();
    insta::assert_snapshot!(
        files
            .map(|file| format!("// {}\n{}\n", file.path, without_header(&file.contents)))
            .collect::<String>()
    );
}

#[test]
fn one_way_properties_are_required_only_on_their_way() {
    let account = Account::new("hunter2", Ipv4Addr::LOCALHOST)
        .port(Port::MAX)
        .side(Side::Buy);
    assert_eq!(
        to_string(&account).unwrap(),
        r#"{"password":"hunter2","host":"127.0.0.1","port":65535,"side":"buy"}"#
    );
    assert!(!format!("{account:?}").contains("hunter2"));

    let stored: Account = from_str(r#"{"id":7,"host":"127.0.0.1"}"#).unwrap();
    assert_eq!((stored.id, stored.password), (Some(7), None));
    // A quote is never sent, so its id is always there.
    let quote: Quote = from_str(r#"{"id":7,"levels":[[0.1]],"same_side":"sell"}"#).unwrap();
    assert_eq!(
        (quote.id, quote.levels[0].price, quote.same_side),
        (7, Decimal::new(1, 1), Some(Side::Sell))
    );
}

#[test]
fn a_body_of_bare_decimals_keeps_their_form() {
    let json = "[0.1,12345678901234567890.123]";
    assert_eq!(
        to_string(&from_str::<PutMarksRequest>(json).unwrap()).unwrap(),
        json
    );
}

#[test]
fn a_parent_with_a_discriminator_reads_as_its_heirs() {
    assert!(matches!(
        from_str(r#"{"species":"cat","lives":9}"#),
        Ok(Animal::Cat(Cat { lives: Some(9), .. }))
    ));
    assert!(matches!(
        from_str(r#"{"species":"Dog"}"#),
        Ok(Animal::Dog(_))
    ));
    assert!(matches!(
        from_str(r#"{"species":"eel"}"#),
        Ok(Animal::Unknown(_))
    ));
}

#[test]
fn a_tag_that_no_branch_holds_is_written_all_the_same() {
    let payment = Payment::from(Wire::new().iban("X"));
    assert_eq!(to_string(&payment).unwrap(), r#"{"by":"Wire","iban":"X"}"#);
    assert_eq!(
        from_str::<Payment>(r#"{"iban":"X","by":"Wire"}"#).unwrap(),
        payment
    );
}

#[test]
fn a_value_that_is_several_branches_of_an_any_of_loses_nothing() {
    assert!(matches!(
        from_str(r#"{"phone":"1"}"#),
        Ok(Contact::Phone(_))
    ));
    let both = r#"{"email":"a","phone":"1"}"#;
    assert_eq!(
        to_string(&from_str::<Contact>(both).unwrap()).unwrap(),
        both
    );
}
