//! What a section comes down to, for readers who will not open the file.

use pulldown_cmark::{BrokenLink, Event, Parser, Tag, TagEnd};

use super::markdown::{EXTENSIONS, ends_paragraph, plain};

/// The first paragraph or item of `section` as one line, with the list that it leads into.
/// `body`, which holds the section, may define its links.
pub fn gist(section: &str, body: &str) -> String {
    // Parsed only for a link that the section does not define itself.
    let whole = std::cell::LazyCell::new(|| Parser::new_ext(body, EXTENSIONS));
    let define = |link: BrokenLink| {
        let defined = whole.reference_definitions().get(&link.reference);
        defined.map(|_| ("".into(), "".into()))
    };
    let mut in_picture = false;
    let mut events = Parser::new_with_broken_link_callback(section, EXTENSIONS, Some(define))
        .filter(|event| {
            in_picture |= matches!(event, Event::Start(Tag::Image { .. }));
            let is_kept = !in_picture;
            in_picture &= !matches!(event, Event::End(TagEnd::Image));
            is_kept
        })
        .peekable();

    let (mut pieces, mut depth) = (Vec::<String>::new(), 0);
    while let Some(event) = events.next() {
        match event {
            Event::Start(Tag::List(_)) => depth += 1,
            Event::End(TagEnd::List(_)) => depth -= 1,
            Event::Start(Tag::Paragraph | Tag::Item) if depth > 0 || pieces.is_empty() => {
                let own = std::iter::from_fn(|| events.next_if(|event| !ends_paragraph(event)));
                pieces.extend(Some(plain(own)).filter(|text| !text.is_empty()));
                if pieces.first().is_some_and(|lead| !leads_on(lead)) {
                    break;
                }
            }
            Event::Start(_) if depth == 0 && !pieces.is_empty() => break,
            _ => {}
        }
    }
    pieces.into_iter().reduce(followed_by).unwrap_or_default()
}

fn leads_on(text: &str) -> bool {
    text.ends_with(':') || text.ends_with("because")
}

fn followed_by(text: String, item: String) -> String {
    let is_marked = leads_on(&text) || text.ends_with(['.', ',', ';', '!', '?']);
    text + if is_marked { " " } else { "; " } + &item
}
