//! Items in the order of their arrival, found by the hash that each holds.

use hashbrown::HashTable;

pub trait Hashed {
    fn hash(&self) -> u64;
}

/// A fraction of a map's size, which counts when there are millions of items.
pub struct Table<T> {
    pub items: Vec<T>,
    ids: HashTable<u32>,
}

impl<T> Default for Table<T> {
    fn default() -> Self {
        Self { items: Vec::new(), ids: HashTable::new() }
    }
}

impl<T: Hashed> Table<T> {
    pub fn find(&self, hash: u64) -> Option<u32> {
        self.ids.find(hash, |&id| self.items[id as usize].hash() == hash).copied()
    }

    pub fn insert(&mut self, item: T) -> u32 {
        let hash = item.hash();
        let id = self.insert_unlisted(item);
        self.ids.insert_unique(hash, id, |&id| self.items[id as usize].hash());
        id
    }

    pub fn into_items(self) -> Vec<T> {
        self.items
    }

    /// Adds an item that [`Self::find`] will not find.
    pub fn insert_unlisted(&mut self, item: T) -> u32 {
        self.items.push(item);
        (self.items.len() - 1) as u32
    }
}
