//! The decision log as a static site, from the templates of the desk.
