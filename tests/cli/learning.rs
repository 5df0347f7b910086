//! Warnings, suggestions and risk.
