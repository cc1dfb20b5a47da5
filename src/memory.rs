//! Refuses a job that cannot fit in memory before any of it is allocated.

use crate::{Error, Result};

pub(crate) use ensure_fits as reserve;

/// Up to this size, asking the system costs more than the allocation.
const ALWAYS_FITS_BYTES: u128 = 64 << 20;
const BYTES_PER_GIB: f64 = (1 << 30) as f64;

/// Checks that `bytes` more could be allocated. `what` names their use in the error.
pub(crate) fn ensure_fits(bytes: u128, what: &str) -> Result<()> {
    if bytes <= ALWAYS_FITS_BYTES {
        return Ok(());
    }
    let needed = gib(bytes);
    let available = u128::from(available_bytes());
    if bytes > available {
        let available = gib(available);
        return Err(Error::Memory(format!(
            "{what} needs {needed}, and {available} is available"
        )));
    }
    // An address-space limit shows only when memory is asked for. The pages are never touched.
    if Vec::<u8>::new().try_reserve_exact(bytes as usize).is_err() {
        return Err(Error::Memory(format!(
            "{what} needs {needed}, more than this process may have"
        )));
    }
    Ok(())
}

/// The memory that the machine has free, or what is left in the container if that is less.
fn available_bytes() -> u64 {
    let mut system = sysinfo::System::new();
    system.refresh_memory();
    let in_machine = system.available_memory();
    match system.cgroup_limits() {
        Some(limits) => in_machine.min(limits.total_memory.saturating_sub(limits.rss)),
        None => in_machine,
    }
}

/// Formats a size for a message, as in "1.50 GiB".
pub(crate) fn gib(bytes: u128) -> String {
    format!("{:.2} GiB", bytes as f64 / BYTES_PER_GIB)
}
