//! Commands that plan an epic, and keep its agents and skills.
