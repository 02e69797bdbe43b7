//! Strikes secrets out of text: by their value, by their look and by the name that they go under.

use serde::{Deserialize, de::IgnoredAny};

pub(crate) const STRUCK: &str = "[secret]";
/// Keys, tokens and signatures are at least this many hex digits; addresses and ids are fewer.
const SECRET_HEX_DIGITS: usize = 64;
const SECRET_WORDS: [&str; 4] = ["secret", "password", "passphrase", "credential"];
const SECRET_ENDINGS: [&str; 8] = [
    "token",
    "signature",
    "apikey",
    "privatekey",
    "listenkey",
    "authorization",
    "cookie",
    "jwt",
];

/// `text` without the `known` secrets, or any run of hex digits that is as long as a key.
pub(crate) fn strike(text: String, known: impl Iterator<Item = impl AsRef<str>>) -> String {
    let text = known.fold(text, |text, secret| text.replace(secret.as_ref(), STRUCK));
    let pieces = text.split_inclusive(|c: char| !c.is_ascii_hexdigit());
    String::from_iter(pieces.flat_map(|piece| {
        let rest = piece.trim_start_matches(|c: char| c.is_ascii_hexdigit());
        match piece.len() - rest.len() >= SECRET_HEX_DIGITS {
            true => [STRUCK, rest],
            false => ["", piece],
        }
    }))
}

/// The names whose values are secret, beyond those that say so themselves.
#[derive(Default)]
pub struct SecretNames(pub Vec<String>);

impl SecretNames {
    pub(crate) fn has(&self, name: &str) -> bool {
        let plain = name.to_ascii_lowercase().replace(['_', '-'], "");
        SECRET_WORDS.iter().any(|word| plain.contains(word))
            || SECRET_ENDINGS.iter().any(|end| plain.ends_with(end))
            || self.0.iter().any(|own| own.eq_ignore_ascii_case(name))
    }

    /// A query or a form.
    pub(crate) fn strike_pairs(&self, text: &str) -> String {
        let pairs =
            text.split('&').map(
                |pair| match form_urlencoded::parse(pair.as_bytes()).next() {
                    Some((name, _)) if name.split(['[', ']']).any(|part| self.has(part)) => {
                        format!("{name}={STRUCK}")
                    }
                    _ => pair.to_owned(),
                },
            );
        Vec::from_iter(pairs).join("&")
    }

    /// Keeps every other byte as it was. `None` if it is not JSON.
    pub(crate) fn strike_json(&self, mut rest: &str) -> Option<String> {
        let mut shown = String::new();
        while let Some(quote) = rest.find('"') {
            let (name, after) = first::<String>(&rest[quote..])?;
            shown += &rest[..rest.len() - after.len()];
            rest = after;
            if let Some(value) = after
                .trim_start()
                .strip_prefix(':')
                .filter(|_| self.has(&name))
            {
                shown += &format!(":{STRUCK:?}");
                rest = first::<IgnoredAny>(value)?.1;
            }
        }
        Some(shown + rest)
    }
}

/// The JSON value that `text` starts with, and what follows it.
fn first<'a, T: Deserialize<'a>>(text: &'a str) -> Option<(T, &'a str)> {
    let mut values = serde_json::Deserializer::from_str(text).into_iter();
    Some((values.next()?.ok()?, &text[values.byte_offset()..]))
}
