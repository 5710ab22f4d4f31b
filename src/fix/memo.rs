//! Keeps answers, so that a file's thousandth finding costs no more than its first.

use std::cell::RefCell;
use std::hash::Hash;

use rustc_hash::FxHashMap;

pub struct Memo<K, V>(RefCell<FxHashMap<K, V>>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(RefCell::default())
    }
}

impl<K: Hash + Eq + Copy, V: Clone + Default> Memo<K, V> {
    /// A question that depends on itself gets the default.
    pub fn get(&self, key: K, work_out: impl FnOnce() -> V) -> V {
        if let Some(known) = self.0.borrow().get(&key) {
            return known.clone();
        }
        self.0.borrow_mut().insert(key, V::default());
        let answer = work_out();
        self.0.borrow_mut().insert(key, answer.clone());
        answer
    }
}
