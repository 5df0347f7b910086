//! Queries for lint and compliance.
