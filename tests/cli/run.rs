//! `cleo run`, with scripted agents.
