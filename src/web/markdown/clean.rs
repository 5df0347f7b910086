//! Taking out of HTML all that could run, load or restyle anything.

use std::borrow::Cow;

use ammonia::{UrlRelative, UrlRelativeEvaluate};

use super::{Resolve, Target, is_relative};

/// The cleaner does not tell its resolver whose address it is, so an image's gets this before it.
const OF_IMAGE: &str = "?image=";

pub fn cleaned(raw: &str, resolve: Resolve) -> String {
    // The page's policy allows no inline style.
    let raw = raw
        .replace("<th style=\"text-align: ", "<th align=\"")
        .replace("<td style=\"text-align: ", "<td align=\"");

    let mut cleaner = ammonia::Builder::default();
    for tag in ["h2", "h3", "h4", "h5", "h6", "div", "a"] {
        cleaner.add_tag_attributes(tag, ["id"]);
    }
    for tag in ["code", "blockquote", "div", "sup"] {
        cleaner.add_tag_attributes(tag, ["class"]);
    }
    for tag in ["p", "div"] {
        cleaner.add_tag_attributes(tag, ["align"]);
    }
    cleaner
        .add_tag_attributes("a", ["name"])
        .add_tag_attributes("details", ["open"])
        .attribute_filter(|_, attribute, value| {
            let is_ours =
                |start: &&str| value.starts_with(start) && !value.contains(char::is_whitespace);
            match attribute {
                "class" => (["language-", "markdown-alert-", "footnote-"].iter())
                    .any(is_ours)
                    .then_some(value.into()),
                "src" => is_relative(value).then(|| format!("{OF_IMAGE}{value}").into()),
                _ => Some(value.into()),
            }
        })
        .url_relative(UrlRelative::Custom(Box::new(Resolver(resolve))))
        .set_tag_attribute_value("pre", "tabindex", "0")
        .set_tag_attribute_value("table", "tabindex", "0")
        .clean(&raw)
        .to_string()
}

struct Resolver<'a>(Resolve<'a>);

impl<'a> UrlRelativeEvaluate<'a> for Resolver<'a> {
    fn evaluate<'url>(&self, url: &'url str) -> Option<Cow<'url, str>> {
        match url.strip_prefix(OF_IMAGE) {
            Some(url) => self.0(Target::Image, url).map(Cow::Owned),
            None if url.starts_with('#') => Some(url.into()),
            None if url.starts_with("//") => Some(format!("https:{url}").into()),
            None => self.0(Target::Link, url).map(Cow::Owned),
        }
    }
}
