//! `--memory`: keeps the process within a bound, whichever step it is in.
//!
//! The [`allocator`] serves a share of the bound from RAM, and all further memory from the [`spill`] file. The operating system
//! pages that file in and out, so no step has a second way of working, and a bound cannot change a result.

mod allocator;
#[cfg_attr(not(all(target_os = "linux", target_pointer_width = "64")), path = "no_spill.rs")]
mod spill;

use std::ops::Range;
use std::sync::LazyLock;

pub use allocator::Allocator;
pub(crate) use allocator::is_short;
use bytesize::ByteSize;
use sysinfo::{Process, ProcessRefreshKind, ProcessesToUpdate, System};

use crate::error::{Error, Result};
use crate::monitor::Monitor;

/// The program itself takes more than this, so a smaller bound is a slip.
const LEAST_BOUND: u64 = 10_000_000;

/// Of a bound that is given, one part in this many is for blocks in RAM. The others are for the mapped pages of the file.
const RAM_PARTS: u64 = 4;

/// The memory of the machine, or of the container if that has less.
static AVAILABLE: LazyLock<Option<u64>> = LazyLock::new(|| {
    let (mut system, own) = System::new().ok().zip(sysinfo::get_current_pid().ok())?;
    system.refresh_memory();
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[own]), false, ProcessRefreshKind::nothing());
    let limits = [system.process(own).and_then(Process::cgroup_limits), system.cgroup_limits()].into_iter().flatten();
    limits.map(|limits| limits.total_memory).chain([system.total_memory()]).filter(|bytes| *bytes > 0).min()
});

/// Sets the bound of the whole process, until the next job sets its own.
pub(crate) fn bound(given: Option<u64>, monitor: &Monitor) -> Result<()> {
    let can_spill = spill::IS_POSSIBLE && allocator::is_installed();
    match given {
        Some(bytes @ ..LEAST_BOUND) => Err(Error::usage(format!(
            "--memory {} is less than the program itself takes. Write a size such as 500MB or 4GB",
            ByteSize(bytes).display().si()
        ))),
        Some(_) if !can_spill => Err(Error::usage(
            "--memory needs Linux and, in a Rust program, textjoin::Allocator as the global allocator. Drop the option",
        )),
        _ => {
            if can_spill && let Some(bytes) = given.or_else(|| Some((*AVAILABLE)? / 2)) {
                spill::keep_within(bytes as usize, given.is_some(), allocator::in_ram(), monitor);
                allocator::set_ram_share(if given.is_some() { bytes / RAM_PARTS } else { bytes } as usize);
            }
            Ok(())
        }
    }
}

/// Cuts `count` items into ranges. A step that would jump between all items can take a range at a time, and then finds what it
/// needs in RAM. There is one range unless much has been spilled.
pub(crate) fn ranges(count: usize) -> impl Iterator<Item = Range<usize>> {
    let size = count.div_ceil(allocator::spilled_shares().max(1)).max(1);
    (0..count).step_by(size).map(move |start| start..count.min(start + size))
}
