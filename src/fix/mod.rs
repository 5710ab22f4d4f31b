//! Rewrites files to clear findings.
