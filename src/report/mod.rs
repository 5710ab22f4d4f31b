//! Writes findings and plans for people and for programs.
