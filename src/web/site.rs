//! Where pages are, so that one template serves the desk and a published site.

use std::fmt;

use cleo_model::{DecisionId, ItemId, ManifestId, MemoryId, SpecId, TaskId, Timestamp};
use maud::{Markup, Render, html};
use uuid::Uuid;

/// The random folder under which a desk serves. Browsers send a cookie to every port of a host,
/// but only for the path that it names.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Root(Uuid);

impl Root {
    pub fn random() -> Self {
        Self(Uuid::new_v4())
    }
}

impl fmt::Display for Root {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "/{}", self.0.simple())
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Site {
    Desk(Root),
    /// One flat folder of files, with the decision log alone: no forms, and no other records.
    Published,
}

/// An entry of the navigation.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Section {
    Inbox,
    Decisions,
    Graph,
    Epics,
    Board,
    Agents,
    Search,
    Memory,
    Journal,
}

impl Section {
    /// With its label, its path on the desk, and its file in a published site.
    pub const ALL: [(Self, &str, &str, Option<&str>); 9] = [
        (Self::Inbox, "Inbox", "/", None),
        (
            Self::Decisions,
            "Decisions",
            "/decisions",
            Some("index.html"),
        ),
        (Self::Graph, "Graph", "/graph", Some("graph.html")),
        (Self::Epics, "Epics", "/epics", None),
        (Self::Board, "Board", "/board", None),
        (Self::Agents, "Agents", "/agents", None),
        (Self::Search, "Search", "/search", Some("search.html")),
        (Self::Memory, "Memory", "/memory", None),
        (Self::Journal, "Journal", "/journal", None),
    ];

    fn row(self) -> Option<(Self, &'static str, &'static str, Option<&'static str>)> {
        Self::ALL.into_iter().find(|row| row.0 == self)
    }
}

/// Anything that has an address.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Place {
    Section(Section),
    Decision(DecisionId),
    Task(TaskId),
    Epic(TaskId),
    Spec(SpecId),
    Research(ManifestId),
    Memory(MemoryId),
}

macro_rules! places {
    ($($from:ty => $variant:ident),*) => {$(
        impl From<$from> for Place {
            fn from(from: $from) -> Self {
                Self::$variant(from)
            }
        }
    )*};
}

places!(Section => Section, DecisionId => Decision, TaskId => Task, SpecId => Spec, ManifestId => Research, MemoryId => Memory);

impl From<ItemId> for Place {
    fn from(item: ItemId) -> Self {
        match item {
            ItemId::Spec(id) => Self::Spec(id),
            ItemId::Task(id) => Self::Task(id),
        }
    }
}

impl Place {
    /// On the desk, from its root.
    pub fn path(self) -> String {
        match self {
            Self::Section(section) => section.row().map_or("/", |row| row.2).to_owned(),
            Self::Decision(id) => format!("/decisions/{id}"),
            Self::Task(id) => format!("/tasks/{id}"),
            Self::Epic(id) => format!("/epics/{id}"),
            Self::Spec(id) => format!("/specs/{id}"),
            Self::Research(id) => format!("/research/{id}"),
            Self::Memory(id) => format!("/memories/{id}"),
        }
    }

    /// The record that an id of any kind names.
    pub fn named(id: &str) -> Option<Self> {
        fn read<Id: std::str::FromStr + Into<Place>>(id: &str) -> Option<Place> {
            id.parse::<Id>().ok().map(Id::into)
        }
        let kinds = [
            read::<ItemId>,
            read::<DecisionId>,
            read::<ManifestId>,
            read::<MemoryId>,
        ];
        // A bare number could be of any kind.
        let has_prefix = id.starts_with(char::is_alphabetic);
        let place = kinds.iter().find_map(|read| read(id));
        place.filter(|_| has_prefix)
    }
}

impl Site {
    pub fn is_desk(self) -> bool {
        self != Self::Published
    }

    /// None where this site has no such page. In a published site it is also the file's name.
    pub fn href(self, place: impl Into<Place>) -> Option<String> {
        match (self, place.into()) {
            (Self::Desk(_), place) => Some(self.at(place.path())),
            (Self::Published, Place::Section(section)) => section.row()?.3.map(str::to_owned),
            (Self::Published, Place::Decision(id)) => Some(format!("{id}.html")),
            (Self::Published, _) => None,
        }
    }

    /// The address of a path on the desk.
    pub fn at(self, path: impl fmt::Display) -> String {
        match self {
            Self::Desk(root) => format!("{root}{path}"),
            Self::Published => path.to_string(),
        }
    }

    pub fn asset(self, name: &str) -> String {
        match self {
            Self::Desk(root) => format!("{root}/assets/{name}"),
            Self::Published => name.to_owned(),
        }
    }

    /// The label alone, where this site has no such page.
    pub fn link(self, place: impl Into<Place>, label: impl Render) -> Markup {
        html! {
            @match self.href(place) {
                Some(href) => a href=(href) { (label) },
                None => (label),
            }
        }
    }

    /// A record's id, as a link to it.
    pub fn id<Id: Into<Place> + ToString + Copy>(self, id: Id) -> Markup {
        self.link(id, html! { span.id { (id.to_string()) } })
    }

    /// A record's id and title, as a link to it.
    pub fn titled<Id: Into<Place> + ToString + Copy>(self, id: Id, title: &str) -> Markup {
        self.link(id, html! { span.id { (id.to_string()) } " " (title) })
    }

    /// How long ago, if that is lately and the page is not for keeping; else the date.
    pub fn when(self, time: Timestamp) -> Markup {
        let ago = Timestamp::now().since(time);
        html! {
            time datetime=(time) title=(time) {
                @if self.is_desk() && ago.seconds() >= 0 && ago.days() < 14 {
                    (ago.roughly()) " ago"
                } @else {
                    (time.date())
                }
            }
        }
    }
}
