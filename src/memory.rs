//! Refuses a job that cannot fit in memory before any of it is allocated.

use crate::{Error, Result};

/// Below this size, asking the system costs more than the allocation.
const ALWAYS_FITS: u128 = 64 << 20;

pub(crate) fn reserve(bytes: u128, what: &str) -> Result<()> {
    if bytes <= ALWAYS_FITS {
        return Ok(());
    }
    let mut system = sysinfo::System::new();
    system.refresh_memory();
    let container = system.cgroup_limits().map_or(u64::MAX, |limits| {
        limits.total_memory.saturating_sub(limits.rss)
    });
    let available = u128::from(system.available_memory().min(container));
    if bytes > available {
        return Err(Error::Memory(format!(
            "{what} needs {}, and {} is available",
            gib(bytes),
            gib(available)
        )));
    }
    // An address-space limit shows only when memory is asked for. The pages are never touched.
    Vec::<u8>::new()
        .try_reserve_exact(bytes as usize)
        .map_err(|_| {
            Error::Memory(format!(
                "{what} needs {}, more than this process may have",
                gib(bytes)
            ))
        })
}

pub(crate) fn gib(bytes: u128) -> String {
    format!("{:.2} GiB", bytes as f64 / f64::from(1 << 30))
}
