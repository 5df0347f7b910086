//! Byte ranges of decoded text, and edits to them that leave every other byte of the file alone.

use std::iter;
use std::ops::Range;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

pub type Span = Range<usize>;

/// The text in a span; empty if the span does not fit.
pub fn at<'a>(text: &'a str, span: &Span) -> &'a str {
    text.get(span.clone()).unwrap_or_default()
}

pub fn trimmed(text: &str, span: Span) -> Span {
    let inner = at(text, &span).trim_end();
    let end = span.start + inner.len();
    end - inner.trim_start().len()..end
}

/// The lines within a span, without their line ends.
pub fn lines(text: &str, span: Span) -> impl Iterator<Item = Span> {
    let mut next = span.start;
    at(text, &span).split_inclusive('\n').map(move |line| {
        let start = next;
        next += line.len();
        start..start + line.trim_end_matches('\n').len()
    })
}

/// Where the line after the one that ends at `line_end` starts.
pub fn past_line_end(text: &str, line_end: usize) -> usize {
    line_end + usize::from(text.as_bytes().get(line_end) == Some(&b'\n'))
}

#[derive(Clone, Debug)]
pub struct Edit {
    pub span: Span,
    pub text: String,
}

impl Edit {
    pub fn insert(offset: usize, text: String) -> Self {
        let span = offset..offset;
        Self { span, text }
    }

    /// Drops what the old and new text share at either end, so those bytes are never re-encoded.
    fn narrowed(self, decoded: &str) -> Self {
        fn shared(old: impl Iterator<Item = char>, new: impl Iterator<Item = char>) -> usize {
            let same = old.zip(new).take_while(|(old, new)| old == new);
            same.map(|(old, _)| old.len_utf8()).sum()
        }

        let head = shared(at(decoded, &self.span).chars(), self.text.chars());
        let old = at(decoded, &(self.span.start + head..self.span.end));
        let new = at(&self.text, &(head..self.text.len()));
        let tail = shared(old.chars().rev(), new.chars().rev());
        Self {
            span: self.span.start + head..self.span.end - tail,
            text: at(new, &(0..new.len() - tail)).to_owned(),
        }
    }
}

/// Applies edits of `decoded` to the `bytes` it came from, in their encoding and line ends.
pub fn apply(bytes: &[u8], decoded: &str, edits: Vec<Edit>) -> Vec<u8> {
    let mut edits: Vec<_> = edits.into_iter().map(|e| e.narrowed(decoded)).collect();
    edits.sort_by_key(|edit| (edit.span.start, edit.span.end));

    let (encoding, bom) = Encoding::for_bom(bytes).unwrap_or((UTF_8, 0));
    let content = bytes.get(bom..).unwrap_or_default();
    let line_end = line_end(characters(content, encoding).map(|(character, _)| character));

    let mut source = characters(content, encoding).peekable();
    let (mut position, mut offset) = (0, bom);
    let mut offset_of = |target: usize| {
        while position < target
            && let Some((character, width)) = source.next()
        {
            position += character.len_utf8();
            offset += width;
            let line_feed = source.next_if(|(next, _)| character == '\r' && *next == '\n');
            offset += line_feed.map_or(0, |(_, width)| width);
        }
        offset
    };

    let mut output = Vec::with_capacity(bytes.len());
    let mut kept_from = 0;
    for edit in edits {
        let start = offset_of(edit.span.start);
        output.extend(bytes.get(kept_from..start).unwrap_or_default());
        output.extend(encode(&edit.text.replace('\n', line_end), encoding));
        kept_from = offset_of(edit.span.end);
    }
    output.extend(bytes.get(kept_from..).unwrap_or_default());
    output
}

/// Each character that decoding yields, with the number of bytes it came from.
fn characters<'a>(
    content: &'a [u8],
    encoding: &'static Encoding,
) -> Box<dyn Iterator<Item = (char, usize)> + 'a> {
    if encoding == UTF_8 {
        return Box::new(content.utf8_chunks().flat_map(|chunk| {
            let invalid = (char::REPLACEMENT_CHARACTER, chunk.invalid().len());
            let valid = chunk.valid().chars().map(|c| (c, c.len_utf8()));
            valid.chain(iter::once(invalid).filter(|(_, width)| *width > 0))
        }));
    }
    let (text, _) = encoding.decode_without_bom_handling(content);
    let widths: Vec<_> = text.chars().map(|c| (c, 2 * c.len_utf16())).collect();
    Box::new(widths.into_iter())
}

fn line_end(characters: impl Iterator<Item = char>) -> &'static str {
    let mut rest = characters.skip_while(|c| !matches!(c, '\r' | '\n'));
    match (rest.next(), rest.next()) {
        (Some('\r'), Some('\n')) => "\r\n",
        (Some('\r'), _) => "\r",
        _ => "\n",
    }
}

// encoding_rs has no UTF-16 encoder.
fn encode(text: &str, encoding: &'static Encoding) -> Vec<u8> {
    if encoding == UTF_16LE {
        text.encode_utf16().flat_map(u16::to_le_bytes).collect()
    } else if encoding == UTF_16BE {
        text.encode_utf16().flat_map(u16::to_be_bytes).collect()
    } else {
        text.into()
    }
}
