//! The few decisions and memories that bear on what the user has just asked.

use std::path::Path;

use cleo_core::knowledge;
use cleo_core::prelude::*;
use cleo_core::project::locate;
use cleo_model::knowledge::Item;

const MOST_PATHS: usize = 20;
const MOST_WORDS_TRIED: usize = 200;
const SEARCHED_BYTES: usize = 2000;

/// The words that name a file or folder of the project, or a new file with its folder.
pub fn paths_in(cx: &Query, prompt: &str) -> Vec<String> {
    let words = prompt.split(|sign: char| sign.is_whitespace() || "`'\"(),:;@".contains(sign));
    let words = words.map(|word| word.trim_end_matches(['.', '?', '!']));
    let words = words.filter(|word| word.contains(['/', '.']));
    let root = &cx.project.root;
    // Words like `and/or` name none.
    let is_known = |path: &String| {
        let first = path.split('/').next().unwrap_or_default();
        let is_new_file = path.contains('/') && Path::new(path).extension().is_some();
        is_new_file || !first.is_empty() && root.join(first).exists()
    };
    let paths = words.take(MOST_WORDS_TRIED);
    let paths = paths.filter_map(|word| locate::in_project(cx.project, word));
    paths.filter(is_known).take(MOST_PATHS).collect()
}

/// By words alone, since loading a model would delay every prompt.
pub fn items_by_words(cx: &Query, prompt: &str) -> Result<Vec<Item>> {
    knowledge::of_request(cx, &prompt[..prompt.floor_char_boundary(SEARCHED_BYTES)])
}
