//! Tests a running application's own caches from outside.
