//! Fitting the parts of a prompt into a number of bytes.

/// Less of a part's text than this is not worth its heading.
const SHORTEST_USEFUL_TEXT: usize = 60;

pub(super) struct Part {
    pub heading: String,
    text: String,
    /// Longer than any run of backticks in the text, which therefore cannot end it.
    fence: String,
    /// Follows a text that was cut, and says where the rest is.
    pointer: String,
}

impl Part {
    /// For the agent to follow. `whole` is the command that shows all of it.
    pub fn instructions(heading: impl Into<String>, text: &str, whole: &str) -> Self {
        Self {
            heading: heading.into(),
            text: text.trim().to_owned(),
            fence: String::new(),
            pointer: format!("(Cut short; `{whole}` has the rest.)\n"),
        }
    }

    /// What people and agents have written into the store.
    pub fn data(heading: impl Into<String>, text: &str, whole: &str) -> Self {
        let longest_run = text.split(|sign| sign != '`').map(str::len).max();
        Self {
            fence: "`".repeat(longest_run.unwrap_or(0).max(2) + 1),
            ..Self::instructions(heading, text, whole)
        }
    }

    fn around(&self, text: &str, after: &str) -> String {
        let Self { heading, fence, .. } = self;
        match fence.as_str() {
            "" => format!("## {heading}\n\n{text}\n{after}\n"),
            _ => format!("## {heading}\n\n{fence}data\n{text}\n{fence}\n{after}\n"),
        }
    }

    /// As much as fits, and whether that is all.
    fn within(&self, bytes: usize) -> (String, bool) {
        let whole = self.around(&self.text, "");
        if whole.len() <= bytes {
            return (whole, true);
        }
        let room = bytes.saturating_sub(self.around("", &self.pointer).len());
        if room < SHORTEST_USEFUL_TEXT {
            return (String::new(), false);
        }
        let start = &self.text[..self.text.floor_char_boundary(room)];
        (self.around(start, &self.pointer), false)
    }
}

pub(super) struct Fitted {
    /// For each part; empty if it was left out.
    pub texts: Vec<String>,
    /// The headings of those that were cut short or left out.
    pub cut: Vec<String>,
}

/// The first part may take half of the room and the others share the rest evenly, so that none
/// crowds out another. What is then left goes to the parts in their order.
pub(super) fn fit(parts: &[Part], mut room: usize) -> Fitted {
    let mut shares = Vec::new();
    for (place, part) in parts.iter().enumerate() {
        let sharers = if place == 0 { 2 } else { parts.len() - place };
        let share = part.within(room / sharers).0.len();
        shares.push(share);
        room -= share;
    }

    let (mut texts, mut cut) = (Vec::new(), Vec::new());
    for (part, share) in parts.iter().zip(shares) {
        let (text, is_whole) = part.within(share + room);
        room = share + room - text.len();
        texts.push(text);
        cut.extend((!is_whole).then(|| part.heading.clone()));
    }
    Fitted { texts, cut }
}
