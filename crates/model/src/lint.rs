//! Rules that a program can judge, and what they find.
