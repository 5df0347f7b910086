//! One place in a file that gives its status or its successors.

use super::phrase::Phrase;
use crate::splice::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    /// `status:` in the front matter.
    Key,
    /// `superseded_by:` in the front matter.
    SuccessorKey,
    /// `:status:` in AsciiDoc.
    Attribute,
    /// A label or table cell named Status.
    Label,
    /// A label, table cell or section named Superseded by.
    SuccessorLabel,
    /// A line under a Status heading.
    Section,
    /// "This decision has been superseded by …" under the title or among the links.
    Notice,
    TitleTag,
}

impl Place {
    pub fn holds_status(self) -> bool {
        matches!(
            self,
            Self::Key | Self::Attribute | Self::Label | Self::Section
        )
    }

    pub fn holds_successors(self) -> bool {
        matches!(self, Self::SuccessorKey | Self::SuccessorLabel)
    }
}

#[derive(Clone, Debug)]
pub struct Statement {
    pub place: Place,
    /// Where `text` stands; for a key, where its whole entry does.
    pub span: Span,
    pub text: String,
    pub phrase: Phrase,
    /// What the body leaves out for it.
    pub cuts: Vec<Span>,
}
