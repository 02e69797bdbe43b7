//! Hex, as Nexus writes it and as people paste it.

use crate::Error;

/// `bytes` in lower-case hex, after `0x` if `N` has room for that.
#[inline]
pub(crate) fn encode<const N: usize>(bytes: &[u8]) -> [u8; N] {
    let mut text = [b'0'; N];
    text[1] = b'x';
    base16ct::lower::encode(bytes, &mut text[N - 2 * bytes.len()..])
        .expect("the slice has two digits for each byte");
    text
}

/// Reads hex as people paste it. An error never shows the text.
pub(crate) fn decode(what: &str, text: &str, out: &mut [u8]) -> Result<(), Error> {
    let text = text.trim();
    let digits = text
        .strip_prefix("0x")
        .or(text.strip_prefix("0X"))
        .unwrap_or(text);
    if let Some(position) = digits.chars().position(|c| !c.is_ascii_hexdigit()) {
        let position = position + text.len() - digits.len() + 1;
        return Err(Error::new(format_args!(
            "{what} must be hex, and its character {position} is not"
        )));
    }
    let wanted = out.len() * 2;
    match base16ct::mixed::decode(digits, out) {
        Ok(bytes) if bytes.len() * 2 == wanted => Ok(()),
        _ => Err(Error::new(format_args!(
            "{what} must have {wanted} hex digits, not {}",
            digits.len()
        ))),
    }
}
