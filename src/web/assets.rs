//! The files that pages load, embedded in the binary.

pub struct Asset {
    pub name: &'static str,
    pub media_type: &'static str,
    stored: Stored,
}

enum Stored {
    Text(&'static str),
    /// By `build.rs`.
    Deflated(&'static [u8]),
}

impl Asset {
    pub fn content(&self) -> Vec<u8> {
        match self.stored {
            Stored::Text(text) => text.into(),
            Stored::Deflated(bytes) => {
                miniz_oxide::inflate::decompress_to_vec(bytes).unwrap_or_default()
            }
        }
    }
}

macro_rules! asset {
    ($name:literal, $media_type:literal) => {
        asset!(
            $name,
            $media_type,
            Stored::Text(include_str!(concat!("assets/", $name)))
        )
    };
    (vendored $name:literal) => {
        asset!(
            $name,
            "text/javascript",
            Stored::Deflated(include_bytes!(concat!(env!("OUT_DIR"), "/", $name)))
        )
    };
    ($name:literal, $media_type:literal, $stored:expr) => {
        Asset {
            name: $name,
            media_type: concat!($media_type, "; charset=utf-8"),
            stored: $stored,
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
pub static MERMAID: Asset = asset!(vendored "mermaid.min.js");
pub static HIGHLIGHT: Asset = asset!(vendored "highlight.min.js");

pub fn on_desk() -> impl Iterator<Item = &'static Asset> {
    LOOKS.iter().chain([&DESK, &PROSE, &MERMAID, &HIGHLIGHT])
}
