//! The hashes that stand in for a log's text.

pub fn of(text: &str) -> u64 {
    xxhash_rust::xxh3::xxh3_64(text.as_bytes())
}

/// The hash of a sequence, from that of all but its last item and that of the last.
pub fn chain(before: u64, item: u64) -> u64 {
    let mixed = (before.rotate_left(23) ^ item).wrapping_add(0x9e37_79b9_7f4a_7c15);
    let product = u128::from(mixed) * 0xd6e8_feb8_6659_fd93;
    (product >> 64) as u64 ^ product as u64
}
