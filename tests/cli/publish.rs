//! `cleo publish`: the decision log as a static site.
