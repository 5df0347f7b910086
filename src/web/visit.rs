//! What a page is made from: the project, and what the address asks for.

use std::cell::Cell;
use std::str::FromStr;

use cleo_core::calling::{AnyOperation, Call, Cleo, Kind, Operation, Page};
use cleo_model::{Code, Error, Result};
use maud::{Markup, html};

use super::authority::Authority;
use super::gate::TOKEN_FIELD;
use super::outcome::{Mistake, OUTCOME_FIELD};
use super::site::Site;

/// How many rows a list shows at once.
pub const PAGE_ROWS: u32 = 50;

/// The fields of a query string or of a form, in their order.
#[derive(Clone, Default)]
pub struct Fields(Vec<(String, String)>);

impl Fields {
    pub fn parse(encoded: &[u8]) -> Self {
        Self(form_urlencoded::parse(encoded).into_owned().collect())
    }

    pub fn of<const N: usize>(fields: [(&str, &str); N]) -> Self {
        Self(
            fields
                .map(|(name, value)| (name.into(), value.into()))
                .into(),
        )
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        let fields = self.0.iter();
        fields.map(|(name, value)| (name.as_str(), value.as_str()))
    }

    pub fn all(&self, name: &str) -> impl Iterator<Item = &str> {
        let named = self.iter().filter(move |field| field.0 == name);
        named.map(|(_, value)| value)
    }

    /// As a query string, without those that serve one request only.
    pub fn lasting(&self) -> String {
        let lasting = self
            .iter()
            .filter(|field| ![TOKEN_FIELD, OUTCOME_FIELD].contains(&field.0));
        form_urlencoded::Serializer::new(String::new())
            .extend_pairs(lasting)
            .finish()
    }

    /// A field that was left blank is absent.
    pub fn text(&self, name: &str) -> Option<&str> {
        let value = self.iter().find(|field| field.0 == name);
        value
            .map(|field| field.1.trim())
            .filter(|value| !value.is_empty())
    }
}

pub struct Visit<'a> {
    pub cleo: &'a Cleo,
    pub site: Site,
    id: Option<String>,
    pub fields: Fields,
    pub authority: &'a Authority,
    /// This page's address, from the desk's root.
    pub here: String,
    pub mistake: Option<Mistake>,
    /// A form on the page has told of the mistake.
    pub has_told: Cell<bool>,
}

impl<'a> Visit<'a> {
    pub fn new(cleo: &'a Cleo, site: Site, authority: &'a Authority) -> Self {
        Self {
            cleo,
            site,
            id: None,
            fields: Fields::default(),
            authority,
            here: String::new(),
            mistake: None,
            has_told: Cell::default(),
        }
    }

    pub fn asking(self, id: Option<String>, fields: Fields) -> Self {
        Self { id, fields, ..self }
    }

    /// Runs a query. A mutation is refused, so that no page can write.
    pub fn ask<P: Clone, O>(&self, operation: &Operation<P, O>, params: P) -> Result<O>
    where
        Operation<P, O>: AnyOperation,
    {
        let declared = operation.declaration();
        if declared.kind != Kind::Query {
            return Err(Code::GeneralError.because(format!("{} is no query", declared.name)));
        }
        self.cleo.run(operation, params, Call::default()).outcome
    }

    /// The `{id}` of the route.
    pub fn id<Id: FromStr<Err = Error>>(&self) -> Result<Id> {
        self.id.as_deref().unwrap_or_default().parse()
    }

    pub fn text(&self, name: &str) -> Option<&str> {
        self.fields.text(name)
    }

    pub fn parsed<T: FromStr<Err = Error>>(&self, name: &str) -> Result<Option<T>> {
        self.text(name).map(str::parse).transpose()
    }

    /// Where the list begins, as [`Self::pager`] links it.
    pub fn offset(&self) -> u32 {
        let offset = self.text("offset").and_then(|offset| offset.parse().ok());
        offset.unwrap_or(0)
    }

    /// A link to this page, with one field set otherwise, from the start of its list.
    pub fn href_with(&self, name: &str, value: &str) -> String {
        let kept = self.fields.iter();
        let kept =
            kept.filter(|field| ![name, "offset", TOKEN_FIELD, OUTCOME_FIELD].contains(&field.0));
        let mut query = form_urlencoded::Serializer::new(String::new());
        query.extend_pairs(kept.chain([(name, value)]));
        format!("?{}", query.finish())
    }

    /// Links to the neighbouring pages of a list that was asked for with [`PAGE_ROWS`] and [`Self::offset`].
    pub fn pager<T>(&self, page: &Page<T>) -> Markup {
        self.pager_by(PAGE_ROWS, page)
    }

    pub fn pager_by<T>(&self, rows: u32, page: &Page<T>) -> Markup {
        let offset = self.offset() as usize;
        let href = |offset: usize| self.href_with("offset", &offset.to_string());
        html! {
            @if offset > 0 || page.next_offset.is_some() {
                nav.pager aria-label="Pages" {
                    @if !page.items.is_empty() {
                        span { (offset + 1) "–" (offset + page.items.len()) " of " (page.total) }
                    }
                    @if offset > 0 {
                        @let previous = offset.min(page.total).saturating_sub(rows as usize);
                        a.button rel="prev" href=(href(previous)) { "Previous" }
                    }
                    @if let Some(next) = page.next_offset {
                        a.button rel="next" href=(href(next)) { "Next" }
                    }
                }
            }
        }
    }
}
