//! The files that pages load, embedded in the binary.

pub struct Asset {
    pub name: &'static str,
    pub media_type: &'static str,
    pub content: &'static str,
}

/// After `from` come the texts that it is made of.
macro_rules! asset {
    ($name:literal, $media_type:literal) => {
        asset!($name, $media_type, from include_str!(concat!("assets/", $name)))
    };
    ($name:literal, $media_type:literal, from $($part:expr),+) => {
        Asset {
            name: $name,
            media_type: concat!($media_type, "; charset=utf-8"),
            content: concat!($($part),+),
        }
    };
}

/// Every page loads these.
pub static LOOKS: [Asset; 4] = [
    asset!("desk.css", "text/css"),
    asset!("pictures.css", "text/css"),
    asset!("prose.css", "text/css"),
    asset!("icon.svg", "image/svg+xml"),
];

static DESK: Asset = asset!("desk.js", "text/javascript");
pub static PROSE: Asset = asset!("prose.js", "text/javascript");

// Each copy of these two carries its licence.
pub static MERMAID: Asset = asset!(
    "mermaid.min.js", "text/javascript",
    from "/*!\n", include_str!("assets/vendor/mermaid.LICENSE"), "*/\n", include_str!("assets/vendor/mermaid.min.js")
);
pub static HIGHLIGHT: Asset = asset!(
    "highlight.min.js", "text/javascript",
    from "/*!\n", include_str!("assets/vendor/highlight.LICENSE"), "*/\n", include_str!("assets/vendor/highlight.min.js")
);

pub fn on_desk() -> impl Iterator<Item = &'static Asset> {
    LOOKS.iter().chain([&DESK, &PROSE, &MERMAID, &HIGHLIGHT])
}
