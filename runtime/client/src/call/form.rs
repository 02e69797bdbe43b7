//! URL-encoded bodies.

use super::data::Data;
use super::finite::to_json;
use super::style::{Escape, Style, append, expand};
use super::{Call, Serialize};

impl Call {
    /// Sets a URL-encoded body. `styles` lists the properties that have an `encoding`.
    pub fn form(
        self,
        media_type: &'static str,
        styles: &[(&str, Style)],
        body: &(impl Serialize + ?Sized),
    ) -> Self {
        let json = to_json(body).map_err(|why| why.to_string());
        match json.and_then(|json| form(styles, &json)) {
            Ok(text) => self.bytes(media_type, text.into()),
            Err(why) => self.refuse("body", why),
        }
    }
}

/// Writes an object as `application/x-www-form-urlencoded`.
pub(super) fn form(styles: &[(&str, Style)], json: &str) -> Result<String, String> {
    let Data::Map(members) = Data::parse(json)? else {
        return Err("a form must be an object".into());
    };
    let mut out = String::new();
    for (name, value) in members {
        let style = match styles.iter().find(|(styled, _)| *styled == name) {
            Some((_, style)) => *style,
            None if value.starts_with('{') => Style::NamedJson,
            None => Style::FormExploded,
        };
        let text = expand(&name, style, Escape::All, value);
        append(
            &mut out,
            "&",
            &text.map_err(|why| format!("`{name}` {why}"))?,
        );
    }
    Ok(out)
}
