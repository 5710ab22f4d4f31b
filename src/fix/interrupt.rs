//! Holds back Ctrl-C while files are written, so that no copy is left and no fix is half made.

use std::io;
use std::sync::Arc;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

#[derive(Default)]
struct Flags {
    /// A signal ends the process at once, as it would with no handler.
    is_free: Arc<AtomicBool>,
    has_come: Arc<AtomicBool>,
}

/// Signals are only noted for as long as this lives.
pub struct Hold(&'static Flags);

impl Hold {
    pub fn new() -> io::Result<Self> {
        static FLAGS: OnceLock<Flags> = OnceLock::new();
        let is_first = FLAGS.get().is_none();
        let flags = FLAGS.get_or_init(Flags::default);
        flags.is_free.store(false, Ordering::SeqCst);
        if is_first {
            for signal in [SIGINT, SIGTERM] {
                flag::register_conditional_default(signal, Arc::clone(&flags.is_free))?;
                flag::register(signal, Arc::clone(&flags.has_come))?;
            }
        }
        Ok(Self(flags))
    }

    pub fn was_interrupted(&self) -> bool {
        self.0.has_come.load(Ordering::SeqCst)
    }
}

impl Drop for Hold {
    fn drop(&mut self) {
        self.0.is_free.store(true, Ordering::SeqCst);
    }
}
