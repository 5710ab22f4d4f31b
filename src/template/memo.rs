//! Results that threads share, each worked out once.

use std::hash::Hash;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use rustc_hash::FxHashMap;

pub struct Memo<K, V>(Mutex<FxHashMap<K, Arc<OnceLock<Arc<V>>>>>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Hash + Eq, V> Memo<K, V> {
    /// `compute` runs outside the lock, so other keys are served meanwhile.
    pub fn get(&self, key: K, compute: impl FnOnce() -> V) -> Arc<V> {
        let mut slots = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let slot = Arc::clone(slots.entry(key).or_default());
        drop(slots);
        Arc::clone(slot.get_or_init(|| Arc::new(compute())))
    }
}
