//! A damaged document gives a client or diagnostics: never a panic, and never a hang.
//!
//! `FUZZ_SECONDS=600` runs seed after seed for that long, from `FUZZ_SEED`.

use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use fastrand::Rng;
use nexusgen::Config;
use nexusgen::load::Document;
use serde_json::{Value, json};

const SEEDS: u64 = 600;

/// Thousands of times what one document takes.
const HANG: Duration = Duration::from_secs(60);

const WORDS: &[&str] = &[
    "",
    " ",
    "é",
    "\u{202e}",
    "\r",
    "\0",
    "_",
    "1",
    "self",
    "Self",
    "mod",
    "r#",
    "*/",
    "`",
    "\"",
    "\\",
    "{",
    "}",
    "{}",
    "{id}",
    "/",
    "/..",
    "?",
    "#",
    "%",
    "#/",
    "#/components/schemas",
    "*/*",
    "2XX",
    "2é",
    "101",
    "default",
    "$ref",
    "allOf",
    "oneOf",
    "anyOf",
    "items",
    "prefixItems",
    "properties",
    "additionalProperties",
    "required",
    "enum",
    "const",
    "type",
    "object",
    "array",
    "string",
    "null",
    "binary",
    "format",
    "nullable",
    "discriminator",
    "title",
    "path",
    "header",
    "cookie",
    "content",
    "schema",
    "security",
    "servers",
    "deepObject",
    "multipart/form-data",
    "x-nexus-networks",
    "x-nexus-rate-limit-weight",
    "x-nexus-rate-limit-weight-formula",
];

const FORMULA_PIECES: &[&str] = &[
    "0",
    "1",
    "40",
    "4294967295",
    "99999999999999999999",
    "n_count",
    "_count",
    "+",
    "-",
    "*",
    "/",
    "(",
    ")",
    ",",
    " ",
    "floor(",
    "ceil(",
    "min(",
    "max(",
    "if",
    "as",
    "e",
    "é",
    "|",
    "&",
    "[",
];

#[test]
fn mutated_documents() {
    let documents = documents();
    let accepted = fuzz("document", move |rng| {
        let mut document = rng.choice(&documents).unwrap().clone();
        for _ in 0..rng.usize(1..=4) {
            let donor = rng.choice(&documents).unwrap();
            let graft = donor.pointer(&any_pointer(donor, rng)).unwrap().clone();
            mutate(&mut document, graft, rng);
        }
        document
    });
    assert!(
        (SEEDS / 10..SEEDS * 19 / 20).contains(&accepted),
        "{accepted} accepted"
    );
}

#[test]
fn mutated_formulas() {
    let accepted = fuzz("formula", |rng| {
        let mut formula = random_formula(rng, 4);
        for _ in 0..rng.usize(..3) {
            let at = rng
                .choice(formula.char_indices().map(|(at, _)| at).collect::<Vec<_>>())
                .unwrap();
            formula.insert_str(
                at,
                &rng.choice(FORMULA_PIECES)
                    .unwrap()
                    .repeat(if rng.u8(..) < 16 { 60 } else { 1 }),
            );
        }
        let body = json!({"content": {"application/json": {"schema": {"type": "array"}}}});
        let operation = json!({"x-nexus-rate-limit-weight-formula": formula, "requestBody": body});
        json!({"openapi": "3.1.0", "info": {"title": "t", "version": "1"}, "paths": {"/a": {"post": operation}}})
    });
    assert!(
        (SEEDS / 10..SEEDS * 19 / 20).contains(&accepted),
        "{accepted} accepted"
    );
}

/// Generates from the document of each seed. Gives how many of the first [`SEEDS`] were accepted.
fn fuzz(name: &str, make: impl Fn(&mut Rng) -> Value + Send + 'static) -> u64 {
    let number = |name| env::var(name).map_or(0, |text| text.parse::<u64>().unwrap());
    let (first, end) = (
        number("FUZZ_SEED"),
        Instant::now() + Duration::from_secs(number("FUZZ_SECONDS")),
    );
    let path = Path::new(env!("CARGO_TARGET_TMPDIR"))
        .join(format!("mutated-{name}-{}.json", std::process::id()));
    let (results, outcomes) = mpsc::sync_channel(0);
    let config = Config::new(&path);
    thread::spawn(move || {
        for seed in (first..).take_while(|seed| seed - first < SEEDS || Instant::now() < end) {
            fs::write(&config.spec, make(&mut Rng::with_seed(seed)).to_string()).unwrap();
            results.send(Some(config.generate().is_ok())).unwrap();
        }
        results.send(None).unwrap();
    });
    let mut accepted = Vec::new();
    loop {
        let seed = first + accepted.len() as u64;
        match outcomes.recv_timeout(HANG) {
            Ok(Some(is_accepted)) => accepted.push(is_accepted),
            Ok(None) => break,
            Err(why) => panic!(
                "seed {seed} panicked or hung ({why}): see {}",
                path.display()
            ),
        }
    }
    println!("{} {name} mutations", accepted.len());
    fs::remove_file(path).unwrap();
    accepted
        .iter()
        .take(SEEDS as usize)
        .map(|&is_accepted| u64::from(is_accepted))
        .sum()
}

fn documents() -> Vec<Value> {
    let folder = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/documents")).unwrap();
    let mut paths: Vec<PathBuf> = folder.map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    let read = |path| {
        Document::parse("case", &fs::read_to_string(path).unwrap())
            .unwrap()
            .tree
    };
    paths.into_iter().map(read).collect()
}

fn any_pointer(document: &Value, rng: &mut Rng) -> String {
    fn collect(value: &Value, pointer: String, all: &mut Vec<String>) {
        for (key, child) in value.as_object().into_iter().flatten() {
            collect(
                child,
                format!("{pointer}/{}", key.replace('~', "~0").replace('/', "~1")),
                all,
            );
        }
        for (index, child) in value.as_array().into_iter().flatten().enumerate() {
            collect(child, format!("{pointer}/{index}"), all);
        }
        all.push(pointer);
    }
    let mut all = Vec::new();
    collect(document, String::new(), &mut all);
    all.swap_remove(rng.usize(..all.len()))
}

fn mutate(document: &mut Value, graft: Value, rng: &mut Rng) {
    let word = *rng.choice(WORDS).unwrap();
    let reference = json!({"$ref": format!("#{}", any_pointer(document, rng))});
    let scalars = [
        json!(null),
        json!(true),
        json!(-1),
        json!(1e308),
        json!(u64::MAX),
        json!([]),
        json!({}),
    ];
    let value = match rng.u8(..5) {
        0 => graft,
        1 => reference,
        2 => json!([reference, graft]),
        3 => json!(word),
        _ => rng.choice(scalars).unwrap(),
    };
    let pointer = any_pointer(document, rng);
    match (document.pointer_mut(&pointer).unwrap(), rng.u8(..4)) {
        (Value::Object(map), 0) => drop(map.insert(word.to_owned(), value)),
        (Value::Object(map), choice @ (1 | 2)) if !map.is_empty() => {
            let key = rng.choice(map.keys()).unwrap().clone();
            let moved = map.remove(&key).unwrap();
            if choice == 1 {
                map.insert(
                    if rng.bool() {
                        key + word
                    } else {
                        word.to_owned()
                    },
                    moved,
                );
            }
        }
        (Value::Array(items), 0 | 1) => items.push(value),
        (Value::String(text), 0 | 1) => text.push_str(word),
        (place, _) => *place = value,
    }
}

fn random_formula(rng: &mut Rng, depth: u32) -> String {
    if depth == 0 || rng.u8(..4) == 0 {
        return (*rng
            .choice(&["1", "3", "40", "4294967295", "n_count", "n_count"])
            .unwrap())
        .to_owned();
    }
    let (left, right) = (
        random_formula(rng, depth - 1),
        random_formula(rng, depth - 1),
    );
    match *rng
        .choice(&["+", "-", "*", "/", "min", "max", "floor", "ceil"])
        .unwrap()
    {
        function @ ("floor" | "ceil") => format!("{function}({left})"),
        function @ ("min" | "max") => format!("{function}({left}, {right})"),
        operator => format!("({left} {operator} {right})"),
    }
}
