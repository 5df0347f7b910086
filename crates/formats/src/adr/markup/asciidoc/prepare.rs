//! What real files hold and the parser does not take: underlined headings, headings with no blank
//! line above them, and directives, which would make the text depend on other files.

use crate::adr::view::View;
use crate::splice::{at, lines, past_line_end};

const DIRECTIVES: [&str; 4] = ["ifdef::", "ifndef::", "ifeval::", "endif::"];
/// In the order of the levels that they mark.
const UNDERLINES: &str = "=-~^";

/// `text` from `start` on as plain AsciiDoc, after one empty line.
pub fn prepared(text: &str, start: usize) -> View {
    let mut view = View::default();
    view.put("\n");
    let mut all = lines(text, start..text.len()).peekable();
    let (mut closing, mut follows_text) = (None, false);
    while let Some(line) = all.next() {
        let source = at(text, &line).trim_end();
        let next = all.peek().map_or("", |next| at(text, next).trim_end());
        let mut is_heading = false;
        view.mark(line.start);

        if closing.is_some() {
            closing.take_if(|closing| *closing == source);
        } else if let Some(delimiter) = closing_of(source) {
            closing = Some(delimiter);
        } else if source.starts_with("//") || DIRECTIVES.iter().any(|it| source.starts_with(it)) {
            continue;
        } else {
            let underlined = underlined(source, next);
            is_heading = underlined.is_some() || is_marked_as_heading(source);
            if is_heading && follows_text {
                view.put("\n");
                view.mark(line.start);
            }
            if let Some(level) = underlined {
                view.put(&("=".repeat(level) + " "));
                all.next();
            }
        }
        view.copy(text, line.start..past_line_end(text, line.end));
        // The line under a document's title would be taken for its author.
        let is_section = is_heading && source.starts_with("==");
        follows_text = !source.is_empty() && !source.starts_with('[') && !is_section;
    }
    view.mark(text.len());
    view
}

/// The same bytes in the same places, with nothing left for the parser to include or expand.
pub fn inert(prepared: &str) -> String {
    let masks = [
        ("{", "("),
        ("\nif", "\nIf"),
        ("\nendif::", "\nEndif::"),
        ("\ninclude::", "\nInclude::"),
        ("\n\\", "\n?"),
    ];
    let masked = |text: String, (word, mask): (&str, &str)| text.replace(word, mask);
    masks.into_iter().fold(prepared.to_owned(), masked)
}

fn is_run_of(line: &str, marks: &str) -> bool {
    let is_all = |mark| line.chars().all(|other| other == mark);
    line.len() >= 4 && marks.chars().any(is_all)
}

/// The line that ends a block whose inside is not running text.
fn closing_of(line: &str) -> Option<&str> {
    match line.starts_with("```") {
        true => Some("```"),
        false => (is_run_of(line, "-./+") || line.starts_with("|===")).then_some(line),
    }
}

fn is_marked_as_heading(line: &str) -> bool {
    line.starts_with('=') && line.trim_start_matches('=').starts_with(' ')
}

/// The level of a heading with a line of its own length under it.
fn underlined(line: &str, next: &str) -> Option<usize> {
    let fits = line.starts_with(char::is_alphanumeric)
        && line.chars().count().abs_diff(next.len()) <= 1
        && is_run_of(next, UNDERLINES);
    let place = fits.then(|| UNDERLINES.find(next.get(..1)?))??;
    Some(place + 1)
}
