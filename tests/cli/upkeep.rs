//! Consolidation, contradictions and mined patterns.
