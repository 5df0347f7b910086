//! The progress bar. It is drawn on stderr, and only where that is a terminal.

use std::sync::{Mutex, PoisonError};

use indicatif::{ProgressBar, ProgressStyle};

use super::lines::printable;

static BAR: Mutex<Option<ProgressBar>> = Mutex::new(None);

pub fn show(doing: &str, done: u64, of: u64) {
    let mut bar = BAR.lock().unwrap_or_else(PoisonError::into_inner);
    let bar = bar.get_or_insert_with(|| {
        let style = ProgressStyle::with_template("{msg} {wide_bar} {percent}%");
        ProgressBar::new(of).with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
    });
    // It may be a file's name.
    let doing = printable(doing);
    if bar.message() != doing || bar.length() != Some(of) {
        bar.set_length(of);
        bar.set_message(doing.into_owned());
    }
    bar.set_position(done);
}

pub fn clear() {
    if let Some(bar) = BAR.lock().unwrap_or_else(PoisonError::into_inner).take() {
        bar.finish_and_clear();
    }
}
