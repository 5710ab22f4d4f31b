//! What `probe` and `record` share: a server on loopback, a stand-in for the provider, the processes
//! that are pointed at it, and the log of their requests.

pub mod encoding;
pub mod environment;
pub mod log;
pub mod process;
pub mod server;
pub mod standin;

use std::sync::{Mutex, MutexGuard, PoisonError};

/// State that tasks share. It stays usable after a panic, so that children are still ended.
#[derive(Default)]
pub struct Shared<T>(Mutex<T>);

impl<T> Shared<T> {
    pub fn new(value: T) -> Self {
        Self(Mutex::new(value))
    }

    pub fn lock(&self) -> MutexGuard<'_, T> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Random lower-case letters, which outlast any folding of case, digits and punctuation.
pub fn letters(count: usize) -> String {
    (0..count).map(|_| fastrand::lowercase()).collect()
}
