//! Proposes a layout and breakpoints for a prompt.
