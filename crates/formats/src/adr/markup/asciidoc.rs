//! AsciiDoc as markdown. Nothing is included, and no condition is evaluated.

use std::sync::LazyLock;

use regex::Regex;

use super::{Markup, copy_inline, link, put_table};
use crate::adr::field::Meaning;
use crate::adr::markdown::name_of;
use crate::adr::view::View;
use crate::splice::{Span, at, lines, past_line_end, trimmed};

const ADMONITIONS: [&str; 5] = ["NOTE: ", "TIP: ", "IMPORTANT: ", "WARNING: ", "CAUTION: "];
const DIRECTIVES: [&str; 5] = ["ifdef::", "ifndef::", "ifeval::", "endif::", "toc::"];

static INLINE: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let pattern = r"(?x)
          `[^`]*`
        | \[\.?line-through\] [\#*]+ (?<struck>[^\#*]+) [\#*]+
        | \[\.?[a-z-]+\] \#+ (?<styled>[^\#]+) \#+
        | image::? (?<picture>[^\ \[]+) \[ [^\]]* \]
        | (?: (?:link|xref): (?<target>[^\ \[]+) | (?<address>https?://[^\ \[\])]+) ) \[ (?<label>[^\]]*) \]
        | << (?<anchor>[^,>]+) (?: , (?<caption>[^>]*) )? >>
        | \ \+$";
    Regex::new(pattern).ok()
});

pub fn header(text: &str) -> Option<(Span, String)> {
    let (front, _) = text.strip_prefix("////\n")?.split_once("\n////\n")?;
    Some((
        0..front.len() + "////\n\n////\n".len(),
        format!("{front}\n"),
    ))
}

pub fn view(text: &str) -> View {
    let mut view = View::default();
    let (comment, front) = Markup::AsciiDoc.header(text).unwrap_or_default();
    view.put(&front);
    // Site generators put front matter above the markup, as it is.
    let start = match front.is_empty() {
        true => crate::adr::front_matter::FrontMatter::of(text).span.end,
        false => comment.end,
    };
    if front.is_empty() {
        view.copy(text, 0..start);
    }

    let all: Vec<_> = lines(text, start..text.len()).collect();
    let (mut index, mut columns) = (0, None);
    while let Some([line, rest @ ..]) = all.get(index..) {
        let source = at(text, line).trim_end();
        view.mark(line.start);
        index += 1;

        if let Some(closing) = closing_of(source) {
            let length = rest.iter().position(|l| at(text, l).trim_end() == closing);
            let inside = rest.get(..length.unwrap_or(rest.len())).unwrap_or_default();
            index += inside.len() + 1;
            block(&mut view, text, source, inside, columns.take());
        } else if let Some(level) = rest
            .first()
            .and_then(|next| underlined(source, at(text, next)))
        {
            index += 1;
            view.put(&("#".repeat(level) + " "));
            copy_line(&mut view, text, line.clone());
        } else if source.starts_with('[') && source.ends_with(']') && is_attribute_list(source) {
            columns = columns_in(source).or(columns);
        } else {
            plain_line(&mut view, text, line.clone());
        }
    }
    view.mark(text.len());
    view
}

fn is_run_of(line: &str, marks: &str) -> bool {
    let is_all = |mark| line.chars().all(|other| other == mark);
    line.len() >= 4 && marks.chars().any(is_all)
}

/// The line that ends a block whose inside is not AsciiDoc's running text.
fn closing_of(line: &str) -> Option<&str> {
    match line.starts_with("```") {
        true => Some("```"),
        false => (is_run_of(line, "-./+") || line.starts_with("|===")).then_some(line),
    }
}

/// The level of a heading in the older form, with a line of its own length under it.
fn underlined(line: &str, next: &str) -> Option<usize> {
    let next = next.trim_end();
    let fits = line.starts_with(char::is_alphanumeric)
        && line.chars().count().abs_diff(next.len()) <= 1
        && is_run_of(next, "=-~^");
    fits.then(|| "=-~^".find(next.get(..1)?))?.map(|at| at + 1)
}

fn is_attribute_list(line: &str) -> bool {
    line.starts_with("[[") || line.matches('[').count() == 1
}

/// `cols="1,3"`, `cols=2` and `cols="2*"` all give two.
fn columns_in(attributes: &str) -> Option<usize> {
    let (_, value) = attributes.split_once("cols=")?;
    let value = match value.strip_prefix(['"', '\'']) {
        Some(quoted) => quoted.split(['"', '\'']).next()?,
        None => value.split([',', ']']).next()?,
    };
    let repeats = |one: &str| {
        one.split_once('*')
            .and_then(|(n, _)| n.trim().parse::<u8>().ok())
    };
    let listed = || {
        value
            .split([',', ';'])
            .map(|one| usize::from(repeats(one).unwrap_or(1)))
            .sum()
    };
    Some(value.parse().unwrap_or_else(|_| listed()))
}

fn block(view: &mut View, text: &str, opening: &str, inside: &[Span], columns: Option<usize>) {
    if opening.starts_with('|') {
        let rows = rows(text, inside, columns);
        put_table(view, &rows, |view, span| inline(view, text, span));
    } else if !opening.starts_with('/') {
        let is_fence = opening.starts_with('`');
        view.put(if is_fence { opening } else { "~~~~" });
        view.put("\n");
        for line in inside {
            view.copy(text, line.start..past_line_end(text, line.end));
        }
        view.put(if is_fence { "```\n" } else { "~~~~\n" });
    }
}

/// Without `columns`, the first line gives them or, if it has one cell, those up to a blank line do.
fn rows(text: &str, inside: &[Span], mut columns: Option<usize>) -> Vec<Vec<Vec<Span>>> {
    let mut cells: Vec<Vec<Span>> = Vec::new();
    for line in inside {
        let source = at(text, line);
        let mut start = line.start;
        for (index, piece) in source.split('|').enumerate() {
            let span = trimmed(text, start..start + piece.len());
            start += piece.len() + 1;
            // What stands right before the first bar, such as `a` or `2+`, is the cell's style.
            let is_style = index == 0 && piece.len() <= 4 && piece.len() < source.len();
            if index > 0 {
                cells.push(Vec::new());
            }
            if let (Some(cell), false) = (cells.last_mut(), is_style || span.is_empty()) {
                cell.push(span);
            }
        }
        let ends_row = source.matches('|').count() > 1 || source.trim().is_empty();
        if ends_row && !cells.is_empty() {
            columns.get_or_insert(cells.len());
        }
    }
    let rows = cells.chunks(columns.unwrap_or(2).max(1));
    rows.map(<[_]>::to_vec).collect()
}

fn plain_line(view: &mut View, text: &str, line: Span) {
    let source = at(text, &line);
    let from = |rest: &str| line.end - rest.len()..line.end;
    let after_run = |mark: char| {
        let rest = source.trim_start_matches(mark);
        let count = source.len() - rest.len();
        (1..=6).contains(&count).then_some(())?;
        Some((count, rest.strip_prefix([' ', '\t'])?))
    };
    let is_dropped = source.starts_with("//")
        || matches!(source.trim_end(), "+" | "--" | "<<<")
        || is_run_of(source.trim_end(), "=*_")
        || DIRECTIVES.iter().any(|start| source.starts_with(start));
    if is_dropped {
        return;
    }

    let (lead, rest) = if let Some((name, value)) = attribute(source) {
        let name = if name == "revdate" { "date" } else { name };
        let name = name.strip_prefix("page-").unwrap_or(name);
        if Meaning::of(&name_of(name)).is_none() {
            return;
        }
        (format!("- {name}:"), value)
    } else if let Some((level, title)) = after_run('=') {
        ("#".repeat(level) + " ", title)
    } else if let Some((depth @ 2.., item)) = after_run('*') {
        ("  ".repeat(depth - 1) + "* ", item)
    } else if let Some((depth, item)) = after_run('.') {
        ("   ".repeat(depth - 1) + "1. ", item)
    } else if let Some(notice) = ADMONITIONS.iter().find_map(|it| source.strip_prefix(it)) {
        ("> ".to_owned(), notice)
    } else if let Some((term, value)) = description(source) {
        (format!("- {term}:"), value)
    } else if let Some(caption) = source
        .strip_prefix('.')
        .filter(|it| it.starts_with(char::is_alphabetic))
    {
        view.put(&format!("**{}**\n", caption.trim_end()));
        return;
    } else if source.starts_with(' ') && source.trim_start().starts_with('#') {
        // Markdown would take it for a heading.
        ("    ".to_owned(), source)
    } else {
        (String::new(), source)
    };
    view.put(&lead);
    copy_line(view, text, from(rest));
}

/// `:name: value`.
fn attribute(line: &str) -> Option<(&str, &str)> {
    let (name, value) = line.strip_prefix(':')?.split_once(':')?;
    let is_name = !name.is_empty() && !name.starts_with(' ');
    (is_name && (value.is_empty() || value.starts_with(' '))).then_some((name, value))
}

/// `Term:: value`.
fn description(line: &str) -> Option<(&str, &str)> {
    let (term, value) = line.split_once("::")?;
    let is_term = term.len() <= 60 && !term.is_empty() && !term.contains('`');
    (is_term && (value.is_empty() || value.starts_with(' '))).then_some((term, value))
}

fn copy_line(view: &mut View, text: &str, span: Span) {
    let end = span.end;
    inline(view, text, span);
    view.copy(text, end..past_line_end(text, end));
}

fn inline(view: &mut View, text: &str, span: Span) {
    copy_inline(view, text, span, INLINE.as_ref(), |found| {
        let named = |name| found.name(name).map(|part| part.as_str().trim());
        if let Some(target) = named("target").or(named("address")).or(named("anchor")) {
            let label = named("label").or(named("caption")).unwrap_or_default();
            // Antora writes a module's name before the page.
            let is_local = !target.contains("//") && !target.starts_with("mailto:");
            let page = target.rsplit(':').next().filter(|_| is_local);
            let target = page.unwrap_or(target).replace("%20", " ");
            return Some(link(label.trim_end_matches('^'), &target));
        }
        let struck = named("struck").map(|words| format!("~~{words}~~"));
        let picture = named("picture").map(|target| format!("![]({target})"));
        let line_break = (&found[0] == " +").then(|| "  ".to_owned());
        (struck.or(picture).or(line_break)).or(named("styled").map(str::to_owned))
    });
}
