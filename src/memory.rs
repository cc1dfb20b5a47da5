//! Refuses a job that cannot fit in memory before any of it is allocated.

use crate::{Error, Result};
use sysinfo::{CGroupLimits, ProcessRefreshKind, ProcessesToUpdate, System};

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

/// The memory that the machine has free, or what a control group leaves if that is less.
fn available_bytes() -> u64 {
    let mut system = System::new();
    system.refresh_memory();
    // A container's limit is on the root of the groups that it sees. Slurm's and systemd's are on the process's own
    // group, or one above it.
    let limits = [system.cgroup_limits(), own_group_limits(&mut system)];
    // Cached files count towards a group's use, but give way, so only resident memory is taken off.
    let left = |limits: CGroupLimits| limits.total_memory.saturating_sub(limits.rss);
    limits
        .into_iter()
        .flatten()
        .map(left)
        .fold(system.available_memory(), u64::min)
}

fn own_group_limits(system: &mut System) -> Option<CGroupLimits> {
    let process = sysinfo::get_current_pid().ok()?;
    let nothing = ProcessRefreshKind::nothing().without_tasks();
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[process]), false, nothing);
    system.process(process)?.cgroup_limits()
}

/// Formats a size for a message, as in "1.50 GiB".
pub(crate) fn gib(bytes: u128) -> String {
    format!("{:.2} GiB", bytes as f64 / BYTES_PER_GIB)
}
