//! Lists come in pages.

use cleo_store::Found;

use crate::prelude::*;

const DEFAULT_LIMIT: u32 = 50;

results! {
    pub struct Page<T> {
        pub items: Vec<T>,
        /// How many there are in all.
        pub total: usize,
        /// The `offset` of the next page, if there is one.
        pub next_offset: Option<usize>,
    }
}

pub fn window(limit: Option<u32>, offset: Option<u32>) -> Result<Window> {
    let limit = limit.unwrap_or(DEFAULT_LIMIT);
    if limit > limits::PAGE_ITEMS {
        return Err(Code::InvalidInput
            .because(format!("limit is more than {}", limits::PAGE_ITEMS))
            .fix("ask for several pages, with offset"));
    }
    Ok(Window {
        limit,
        offset: offset.unwrap_or(0),
    })
}

impl<T> Page<T> {
    pub fn new(items: Vec<T>, total: usize, window: Window) -> Self {
        let end = window.offset as usize + items.len();
        Self {
            items,
            total,
            next_offset: (end < total).then_some(end),
        }
    }

    pub fn found(found: Found<T>, window: Window) -> Self {
        Self::new(found.items, found.total, window)
    }

    pub fn cut(all: Vec<T>, window: Window) -> Self {
        let total = all.len();
        Self::new(window.of(all).collect(), total, window)
    }

    pub fn whole(all: Vec<T>) -> Self {
        Self::cut(all, Window::ALL)
    }

    /// The same page, its items turned into others all at once.
    pub fn convert<U>(self, convert: impl FnOnce(Vec<T>) -> Result<Vec<U>>) -> Result<Page<U>> {
        Ok(Page {
            items: convert(self.items)?,
            total: self.total,
            next_offset: self.next_offset,
        })
    }
}
