//! Lines between two marker comments, in markdown, a shell script or YAML.

use cleo_model::{Code, Result};

use super::malformed;
use crate::splice::{self, Span, at};

pub const BEGIN: &str = "cleo:begin";
pub(super) const END: &str = "cleo:end";

#[derive(Clone, Copy, Debug)]
pub enum Comments {
    Html,
    Hash,
}

/// Where a block goes in a file that has none.
#[derive(Clone, Copy, Debug)]
pub enum Place {
    /// After a blank line.
    End,
    /// Ahead of any `exit` or `exec`; first, in a script that has none.
    AfterShebang,
    /// Counted from 0.
    AfterLine(usize),
    /// The block makes sense only in a file that began as its scaffold.
    AfterScaffold,
}

#[derive(Clone, Debug)]
pub struct Block {
    pub comments: Comments,
    pub place: Place,
    /// What a new file holds beside the block. It is the user's to change.
    pub scaffold: &'static str,
    /// Whole lines. The markers are indented like the first.
    pub body: String,
}

impl Block {
    pub(super) fn add(&self, text: &str) -> Result<String> {
        let block = self.lines();
        let mut found = self.find(text)?.into_iter();
        if let Some(first) = found.next() {
            // A merge can leave two.
            let mut text = found
                .rev()
                .fold(text.to_owned(), |text, extra| self.cut(text, extra));
            text.replace_range(first, &block);
            return Ok(text);
        }
        if text.is_empty() {
            return Ok(format!("{}{block}\n", self.scaffold));
        }

        // A file without a last line end stays without, so that removal can tell.
        Ok(match (self.place, text.split_once('\n')) {
            (Place::End, _) if text.ends_with('\n') => format!("{text}\n{block}\n"),
            (Place::End, _) => format!("{text}\n\n{block}"),
            (Place::AfterLine(index), _) => {
                let lines = text.split_inclusive('\n').take(index + 1);
                match text.split_at(lines.map(str::len).sum()) {
                    (above, rest) if above.ends_with('\n') => format!("{above}{block}\n{rest}"),
                    _ => format!("{text}\n{block}"),
                }
            }
            (Place::AfterShebang, _) if !text.starts_with("#!") => format!("{block}\n{text}"),
            (Place::AfterShebang, Some((shebang, rest))) => format!("{shebang}\n{block}\n{rest}"),
            (Place::AfterShebang, None) => format!("{text}\n{block}"),
            (Place::AfterScaffold, _) => {
                return Err(Code::ValidationError
                    .because("it exists, and cleo did not write it")
                    .fix("rename or delete it, and run the command again"));
            }
        })
    }

    pub(super) fn remove(&self, text: &str) -> Result<String> {
        let found = self.find(text)?.into_iter();
        let rest = found
            .rev()
            .fold(text.to_owned(), |text, span| self.cut(text, span));
        let is_only_scaffold = rest != text && rest == self.scaffold;
        Ok(if is_only_scaffold {
            String::new()
        } else {
            rest
        })
    }

    fn lines(&self) -> String {
        let margin = &self.body[..self.body.len() - self.body.trim_start().len()];
        let comment = |text: &str| match self.comments {
            Comments::Html => format!("{margin}<!-- {text} -->"),
            Comments::Hash => format!("{margin}# {text}"),
        };
        let begin = comment(&format!("{BEGIN} (`cleo setup` rewrites these lines)"));
        format!("{begin}\n{}{}", self.body, comment(END))
    }

    /// Each block, from its first marker to its last, without the last line end.
    fn find(&self, text: &str) -> Result<Vec<Span>> {
        let opener = match self.comments {
            Comments::Html => "<!--",
            Comments::Hash => "#",
        };
        let unpaired = |marker, line: usize, partner| {
            malformed(format!("the {marker} on line {line} has no {partner}"))
        };

        let (mut blocks, mut open) = (Vec::new(), None);
        for (span, line) in splice::lines(text, 0..text.len()).zip(1..) {
            let comment = at(text, &span).trim_start().strip_prefix(opener);
            match (
                comment.and_then(|words| words.split_whitespace().next()),
                open,
            ) {
                (Some(BEGIN), None) => open = Some((span.start, line)),
                (Some(BEGIN), Some(_)) => break,
                (Some(END), None) => return Err(unpaired(END, line, BEGIN)),
                (Some(END), Some((start, _))) => {
                    blocks.push(start..span.end);
                    open = None;
                }
                _ => {}
            }
        }
        match open {
            Some((_, line)) => Err(unpaired(BEGIN, line, END)),
            None => Ok(blocks),
        }
    }

    /// Also takes the line ends that came with the block.
    fn cut(&self, mut text: String, span: Span) -> String {
        let (before, after) = (&text[..span.start], &text[span.end..]);
        let rest = after.strip_prefix('\n').unwrap_or(after);
        let blank_line = matches!(self.place, Place::End)
            && before.ends_with("\n\n")
            && (rest.is_empty() || rest.starts_with('\n'));
        let last_line_end = after.is_empty() && !before.is_empty();

        let start = span.start - usize::from(blank_line) - usize::from(last_line_end);
        let end = text.len() - rest.len();
        text.replace_range(start..end, "");
        text
    }
}
