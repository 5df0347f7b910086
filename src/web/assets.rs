//! The files that every page loads, embedded in the binary.

pub struct Asset {
    pub name: &'static str,
    pub media_type: &'static str,
    pub content: &'static str,
}

macro_rules! asset {
    ($name:literal, $media_type:literal) => {
        Asset {
            name: $name,
            media_type: concat!($media_type, "; charset=utf-8"),
            content: include_str!(concat!("assets/", $name)),
        }
    };
}

pub const ASSETS: &[Asset] = &[
    asset!("desk.css", "text/css"),
    asset!("pictures.css", "text/css"),
    asset!("desk.js", "text/javascript"),
    asset!("icon.svg", "image/svg+xml"),
];
