//! Markdown that was made from another text, with the way back to that text.

use crate::splice::{Edit, Span, at};

/// A stretch that is the same in both texts. An empty one only ties two places together.
#[derive(Clone, Copy, Debug)]
struct Piece {
    start: usize,
    source: usize,
    length: usize,
}

#[derive(Clone, Debug, Default)]
pub struct View {
    pub text: String,
    pieces: Vec<Piece>,
}

impl View {
    pub fn whole(source: &str) -> Self {
        let mut view = Self::default();
        view.copy(source, 0..source.len());
        view
    }

    pub fn copy(&mut self, source: &str, span: Span) {
        let copied = at(source, &span);
        self.pieces.push(Piece {
            start: self.text.len(),
            source: span.start,
            length: copied.len(),
        });
        self.text.push_str(copied);
    }

    /// Says that what comes next stands for what is at `offset` in the source.
    pub fn mark(&mut self, offset: usize) {
        self.copy("", offset..offset);
    }

    /// Adds text that the source does not have in this form.
    pub fn put(&mut self, text: &str) {
        self.text.push_str(text);
    }

    /// Both stand for the same source.
    pub fn followed_by(mut self, rest: Self) -> Self {
        let shift = self.text.len();
        self.pieces.extend(rest.pieces.iter().map(|piece| Piece {
            start: shift + piece.start,
            ..*piece
        }));
        self.text += &rest.text;
        self
    }

    /// This view of `base`'s text, as a view of the source that `base` was made from.
    pub fn over(self, base: &Self) -> Self {
        let mut pieces = Vec::new();
        for piece in &self.pieces {
            let end = piece.source + piece.length;
            let first = base
                .pieces
                .partition_point(|it| it.start + it.length < piece.source);
            let under = base.pieces.get(first..).unwrap_or_default().iter();
            for under in under.take_while(|under| under.start <= end) {
                let from = under.start.max(piece.source);
                pieces.push(Piece {
                    start: piece.start + from - piece.source,
                    source: under.source + from - under.start,
                    length: end.min(under.start + under.length) - from,
                });
            }
        }
        Self { pieces, ..self }
    }

    /// The same edit of the source; `None` if it starts or ends in text that was put in.
    pub fn edit_of_source(&self, edit: Edit) -> Option<Edit> {
        let span = self.offset(edit.span.start)?..self.offset(edit.span.end)?;
        (span.start <= span.end).then_some(Edit { span, ..edit })
    }

    fn offset(&self, offset: usize) -> Option<usize> {
        let next = self.pieces.partition_point(|piece| piece.start <= offset);
        let piece = self.pieces.get(next.checked_sub(1)?)?;
        let within = offset - piece.start;
        (within <= piece.length).then_some(piece.source + within)
    }
}
