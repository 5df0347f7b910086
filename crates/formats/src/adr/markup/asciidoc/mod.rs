//! AsciiDoc as markdown. The parser says what stands where, and the words are copied from there.

mod inline;
mod prepare;

use std::collections::HashMap;

use asciidoc_parser::blocks::{
    Block, FindBlocks, IsBlock, ListItem, ListItemMarker, TableBlock, TableCell, TableCellContent,
    TableRow,
};
use asciidoc_parser::document::{Attribute, Header};
use asciidoc_parser::{HasSpan, Parser};

use super::put_table;
use crate::adr::date;
use crate::adr::field::{Meaning, STATUS_ATTRIBUTE};
use crate::adr::markdown::name_of;
use crate::adr::view::View;
use crate::splice::{Edit, Span, at, lines, past_line_end, trimmed};

/// At its deepest nesting, the parser needs more than a server's thread has.
const STACK_BYTES: usize = 16 << 20;
const CODE_STYLES: [&str; 6] = [
    "source", "listing", "literal", "mermaid", "plantuml", "stem",
];

pub fn header(text: &str) -> Option<(Span, String)> {
    let (front, _) = text.strip_prefix("////\n")?.split_once("\n////\n")?;
    Some((
        0..front.len() + "////\n\n////\n".len(),
        format!("{front}\n"),
    ))
}

/// The name that `[[name]]` or `[#name]` gives to what follows.
pub fn anchor(line: &str) -> Option<&str> {
    let name = line.strip_prefix("[[").or(line.strip_prefix("[#"))?;
    name.split([']', ',']).next()
}

/// `text` from `start` on.
pub fn view(text: &str, start: usize) -> View {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
        match thread.spawn_scoped(scope, || read(text, start)) {
            Ok(reading) => {
                (reading.join()).unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            }
            Err(_) => read(text, start),
        }
    })
}

fn read(text: &str, start: usize) -> View {
    let prepared = prepare::prepared(text, start);
    let parsed = prepare::inert(&prepared.text);
    let document = Parser::default().parse_deferred(&parsed);
    let texts = Texts {
        prepared: &prepared.text,
        parsed: &parsed,
    };

    // Those that are fields stay as they are named, or a new status would change the text too.
    let attributes = document.header().attributes();
    let attributes = attributes.filter(|it| field_name(it).is_none());
    let attributes: HashMap<_, _> = attributes
        .filter_map(|it| Some((it.name().data(), texts.of(it.raw_value()?)?)))
        .collect();
    let mut reader = Reader {
        texts,
        edits: inline::edits(texts, &document, &attributes),
        view: View::default(),
        read_up_to: "\n".len(),
    };
    reader.header(document.header());
    document.child_blocks().for_each(|it| reader.block(it));
    reader.skip_to(parsed.len());

    reader.view.over(&prepared)
}

/// Two texts that differ in a few letters, and in no place.
#[derive(Clone, Copy)]
struct Texts<'t> {
    prepared: &'t str,
    parsed: &'t str,
}

impl<'t> Texts<'t> {
    /// `None` in a copy that the parser made of a part, as it does for a quote that is marked with `>`.
    fn place_of(self, span: asciidoc_parser::Span) -> Option<Span> {
        let place = span.byte_offset()..span.byte_offset() + span.data().len();
        (self.parsed.get(place.clone()) == Some(span.data())).then_some(place)
    }

    fn of(self, span: asciidoc_parser::Span) -> Option<&'t str> {
        Some(at(self.prepared, &self.place_of(span)?))
    }
}

struct Reader<'t> {
    texts: Texts<'t>,
    edits: Vec<Edit>,
    view: View,
    read_up_to: usize,
}

impl Reader<'_> {
    /// Between the blocks stand their delimiters and settings, which are left out. Words that
    /// the parser gave up on, as it does on a table's unfinished row, are kept.
    fn skip_to(&mut self, end: usize) {
        self.pass(end, |line| {
            (line.trim_start_matches(['|', '=', '*', ' '])).starts_with(char::is_alphanumeric)
        });
    }

    /// Leaves out a comment or a setting, but not what stands before it.
    fn hide(&mut self, span: Span) {
        self.skip_to(span.start);
        self.pass(past_line_end(self.texts.prepared, span.end), |_| false);
    }

    fn pass(&mut self, end: usize, is_kept: impl Fn(&str) -> bool) {
        let text = self.texts.prepared;
        for line in lines(text, self.read_up_to..end) {
            let is_whole = at(text, &(0..line.start)).ends_with('\n') && line.end < end;
            if at(text, &line).trim().is_empty() || is_whole && is_kept(at(text, &line)) {
                let whole = line.start..past_line_end(text, line.end).min(end);
                self.view.copy(text, whole);
            } else {
                self.end_line();
            }
        }
        self.read_up_to = self.read_up_to.max(end);
        self.view.mark(self.read_up_to);
    }

    fn end_line(&mut self) {
        if !self.view.text.is_empty() && !self.view.text.ends_with('\n') {
            self.view.put("\n");
        }
    }

    /// Writes `lead` for what stands on its line before `span`, and then `span`.
    fn line(&mut self, lead: &str, span: Span) {
        let above = at(self.texts.prepared, &(0..span.start));
        self.skip_to(above.rfind('\n').map_or(0, |end| end + 1));
        self.view.put(lead);
        self.read_up_to = self.read_up_to.max(span.start);
        self.copy(span);
    }

    fn copy(&mut self, span: Span) {
        self.skip_to(span.start);
        let unread = self.read_up_to..span.end.max(self.read_up_to);
        self.read_up_to = unread.end;
        copy_edited(&mut self.view, self.texts.prepared, unread, &self.edits);
    }

    /// Copies words in which the parser has not looked for links, such as an attribute's value.
    fn unparsed(&mut self, span: Span) {
        let words = at(self.texts.prepared, &span);
        let has_link = words.contains('[') || words.contains("<<");
        if !has_link || words.starts_with([':', '=']) || span.start < self.read_up_to {
            return self.copy(span);
        }
        self.skip_to(span.start);
        self.view.put(&read(words, 0).text);
        self.read_up_to = span.end;
        self.view.mark(span.end);
    }

    fn header<'a>(&mut self, header: &'a Header<'a>) -> Option<()> {
        let (texts, whole) = (self.texts, self.texts.place_of(header.span())?);
        let title = header.title_source().and_then(|it| texts.place_of(it));
        let mut attributes = header.attributes().peekable();
        let mut comments = header.comments().filter_map(|it| texts.place_of(*it));
        let mut comment = comments.next();

        for line in lines(texts.prepared, whole) {
            let is_here = |offset: usize| (line.start..=line.end).contains(&offset);
            if let Some(attribute) = attributes.next_if(|it| is_here(it.span().byte_offset())) {
                self.attribute(attribute);
            } else if let Some(title) = title.clone().filter(|title| is_here(title.start)) {
                self.line("# ", title);
            } else if let Some(hidden) = comment.clone().filter(|it| is_here(it.start)) {
                self.hide(hidden);
                comment = comments.next();
            } else if !at(texts.prepared, &line).starts_with('[') {
                // Its author and revision, or fields that stand too close under the title.
                self.unparsed(line);
            }
        }
        let revised = header.revision_line()?.revdate();
        date::first_in(revised).map(|_| {
            self.end_line();
            self.view.put(&format!("- updated: {revised}\n"));
        })
    }

    fn attribute<'a>(&mut self, attribute: &'a Attribute<'a>) -> Option<()> {
        let value = attribute.raw_value().and_then(|it| self.texts.place_of(it));
        if let Some((name, value)) = field_name(attribute).zip(value) {
            self.line(&format!("- {name}: "), value.start..value.start);
            self.unparsed(value);
            return Some(());
        }
        let whole = self.texts.place_of(attribute.span())?;
        self.hide(whole);
        Some(())
    }

    fn block<'a>(&mut self, block: &'a Block<'a>) {
        let is_comment =
            block.declared_style() == Some("comment") || &*block.raw_context() == "comment";
        if is_comment || matches!(block, Block::Toc(_)) {
            if let Some(whole) = self.texts.place_of(block.span()) {
                self.hide(whole);
            }
            return;
        }
        self.caption(block);
        if self.content(block).is_some() {
            block.child_blocks().for_each(|child| self.block(child));
        }
    }

    fn caption<'a>(&mut self, block: &'a Block<'a>) -> Option<()> {
        let caption = self.texts.place_of(block.title_source()?);
        let caption = caption.filter(|caption| caption.start >= self.read_up_to)?;
        self.line("**", caption);
        self.view.put("**");
        Some(())
    }

    /// All of a block but the blocks in it. `None` if those are not to be read.
    fn content<'a>(&mut self, block: &'a Block<'a>) -> Option<()> {
        let (texts, whole) = (self.texts, self.texts.place_of(block.span())?);
        let source = at(texts.prepared, &whole);
        match block {
            Block::Section(section) => {
                let lead = "#".repeat(section.level() + 1) + " ";
                self.line(&lead, texts.place_of(section.section_title_source())?);
            }
            Block::Simple(paragraph) => {
                let words = texts.place_of(paragraph.content().original())?;
                // Markdown would take an indented `#` for a heading.
                let is_code = block
                    .declared_style()
                    .is_some_and(|it| CODE_STYLES.contains(&it))
                    || at(texts.prepared, &words).trim_start().starts_with("# ");
                match is_code {
                    true => self.code(block, words),
                    false => self.copy(words),
                }
            }
            Block::RawDelimited(_) if source.starts_with("```") => {
                self.skip_to(whole.start);
                self.read_up_to = whole.end;
                self.view.copy(texts.prepared, whole);
            }
            Block::RawDelimited(raw) => self.code(block, texts.place_of(raw.content().original())?),
            Block::ListItem(item) => self.marker(item)?,
            Block::Admonition(notice) => {
                if let Some(content) = notice.content() {
                    self.line("> ", texts.place_of(content.original())?);
                }
            }
            Block::Quote(_) if source.starts_with(['>', '"']) => {
                self.copy(whole);
                return None;
            }
            Block::Quote(quote) => {
                if let Some(content) = quote.content() {
                    self.line("> ", texts.place_of(content.original())?);
                }
            }
            Block::Table(table) => {
                self.table(table, whole);
                return None;
            }
            Block::Media(media) => {
                let target = texts.place_of(*media.target()?)?;
                self.line("![](", target);
                self.view.put(")");
            }
            Block::Break(_) if source.starts_with(['-', '*']) => self.copy(whole),
            Block::DocumentAttribute(attribute) => self.attribute(attribute)?,
            _ => {}
        }
        Some(())
    }

    fn code<'a>(&mut self, block: &'a Block<'a>, code: Span) {
        let language = match block.declared_style() {
            Some("source") => (block.attrlist())
                .and_then(|list| list.nth_attribute(2))
                .map(|language| language.value()),
            style => style,
        };
        let opening = format!("~~~~{}\n", language.unwrap_or_default());
        self.line(&opening, code.start..code.start);
        self.read_up_to = self.read_up_to.max(code.end);
        self.view.copy(self.texts.prepared, code);
        self.view.put("\n~~~~");
    }

    fn marker(&mut self, item: &ListItem) -> Option<()> {
        let (marker, text) = (item.list_item_marker(), self.texts.prepared);
        if let ListItemMarker::DefinedTerm { term, marker, .. } = &marker {
            self.line("- ", self.texts.place_of(term.original())?);
            self.view.put(":");
            self.read_up_to = self.texts.place_of(*marker)?.end;
            return Some(());
        }
        let place = self.texts.place_of(marker.span())?;
        let depth = place.len().saturating_sub(1);
        match marker {
            ListItemMarker::Asterisks(_) if depth > 0 => {
                self.line(&("  ".repeat(depth) + "*"), place.end..place.end);
            }
            ListItemMarker::Dots(_) => {
                self.line(&("   ".repeat(depth) + "1."), place.end..place.end);
            }
            _ => self.copy(place.clone()),
        }
        if item.checkbox().is_some() {
            let length = text.get(place.end..)?.find(']')? + 1;
            self.copy(place.end..place.end + length);
        }
        Some(())
    }

    fn table<'a>(&mut self, table: &'a TableBlock<'a>, whole: Span) {
        let (texts, text) = (self.texts, self.texts.prepared);
        let lines_of = |cell: &'a TableCell<'a>| -> Vec<Span> {
            let place = texts.place_of(match cell.content() {
                TableCellContent::Simple(content) => content.original(),
                TableCellContent::AsciiDoc(_) => cell.span(),
            });
            let all = place.into_iter().flat_map(|place| lines(text, place));
            let all = all.map(|line| trimmed(text, line));
            all.filter(|line| !line.is_empty()).collect()
        };
        let cells = |row: &'a TableRow<'a>| row.cells().iter().map(lines_of).collect();
        let rows: Vec<Vec<_>> = rows(table).map(cells).collect();

        self.skip_to(whole.start);
        self.end_line();
        let edits = &self.edits;
        put_table(&mut self.view, &rows, |view, span| {
            copy_edited(view, text, span, edits)
        });
        let last = rows.iter().flatten().flatten().last();
        let rest = last.map_or(whole.start, |last| last.end)..whole.end;
        let last_line = lines(text, rest).next().filter(|_| last.is_some());
        let end = last_line.map_or(whole.start, |line| past_line_end(text, line.end));
        self.read_up_to = self.read_up_to.max(end);
    }
}

fn rows<'a>(table: &'a TableBlock<'a>) -> impl Iterator<Item = &'a TableRow<'a>> {
    let rows = table.header_row().into_iter().chain(table.body_rows());
    rows.chain(table.footer_row())
}

/// The name of an attribute that tells of the record, such as its status, and not of its layout.
fn field_name<'a>(attribute: &'a Attribute<'a>) -> Option<&'a str> {
    let name = attribute.name().data();
    let name = if name == "revdate" { "date" } else { name };
    let name = name.strip_prefix("page-").unwrap_or(name);
    match Meaning::of(&name_of(name))? {
        Meaning::Status => Some(STATUS_ATTRIBUTE),
        _ => Some(name),
    }
}

fn copy_edited(view: &mut View, text: &str, span: Span, edits: &[Edit]) {
    let first = edits.partition_point(|edit| edit.span.start < span.start);
    let edits = edits.get(first..).unwrap_or_default().iter();
    let mut from = span.start;
    for edit in edits.take_while(|edit| edit.span.start < span.end) {
        if edit.span.start >= from && edit.span.end <= span.end {
            view.copy(text, from..edit.span.start);
            view.put(&edit.text);
            from = edit.span.end;
        }
    }
    view.copy(text, from..span.end);
}
