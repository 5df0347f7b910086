//! How cleo's own reports quote a program or name a folder, so that both can be taken out again.

/// Follows what went wrong with a check, before each line that it printed.
pub const CHECK_OUTPUT: &str = "\n  │ ";
/// Follows what went wrong with an agent. The rest of the text is what it printed.
pub const AGENT_OUTPUT: &str = "; its last output:";
/// The rest of the line is a folder and the system's complaint.
pub const NOT_STARTED_IN: &str = "could not start in ";

/// The text as it may leave the clone.
pub fn without_local_detail(text: &str) -> String {
    let text = text.split_once(AGENT_OUTPUT).map_or(text, |(own, _)| own);
    let (bar, mut quotes_check) = (CHECK_OUTPUT.trim(), false);
    let mut lines = Vec::new();
    for line in text.split('\n') {
        quotes_check |= line.contains("the check \"");
        // A report that was put on one line still has the bar before the output.
        let own = match line.split_once(bar).filter(|_| quotes_check) {
            Some((own, _)) if own.trim().is_empty() => continue,
            Some((own, _)) => own.trim_end(),
            None => line,
        };
        lines.push(match own.split_once(NOT_STARTED_IN) {
            Some((before, place)) if place.contains(['/', '\\']) => {
                format!("{before}could not start")
            }
            _ => own.to_owned(),
        });
    }
    lines.join("\n")
}
