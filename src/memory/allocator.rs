//! Counts the memory that is in use, and says whether a new block goes to RAM or to the spill file.

use std::alloc::{GlobalAlloc, Layout};
use std::cell::Cell;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicIsize};

use mimalloc::{MiMalloc, sys};

use super::spill;

/// A thread tells the others of its blocks in steps of this many bytes, so that they seldom write the same counter.
const STEP: isize = 1 << 16;
const RAM: usize = 0;
const FILE: usize = 1;

static IN_USE: [AtomicIsize; 2] = [const { AtomicIsize::new(0) }; 2];
static RAM_SHARE: AtomicIsize = AtomicIsize::new(isize::MAX);
static IS_INSTALLED: AtomicBool = AtomicBool::new(false);

thread_local!(static UNTOLD: [Cell<isize>; 2] = const { [Cell::new(0), Cell::new(0)] });

/// The global allocator that [`Spec::memory`](crate::Spec::memory) needs. Within the bound it is mimalloc, which serves
/// the many small blocks of the scorer in less time than the system's allocator.
///
/// ```
/// #[global_allocator]
/// static ALLOCATOR: textjoin::Allocator = textjoin::Allocator;
///
/// let mut spec = textjoin::Spec::new([textjoin::Source::file("examples/vendors.csv")?]);
/// spec.memory = cfg!(target_os = "linux").then_some(500_000_000);
/// assert_eq!(spec.run()?.iter().count(), 40);
/// # Ok::<(), textjoin::Error>(())
/// ```
#[derive(Debug, Clone, Copy)]
pub struct Allocator;

pub(super) fn is_installed() -> bool {
    // A block of this size is counted at once.
    drop(std::hint::black_box(Vec::<u8>::with_capacity(2 * STEP as usize)));
    IS_INSTALLED.load(Relaxed)
}

pub(super) fn set_ram_share(bytes: usize) {
    // By default mimalloc keeps freed memory for seconds, and so adds what one step has freed to what the next takes.
    // SAFETY: The options are in milliseconds and in KiB.
    unsafe {
        sys::mi_option_set(sys::mi_option_purge_delay, 20);
        sys::mi_option_set(sys::mi_option_arena_purge_immediate_size, 4096);
    }
    RAM_SHARE.store(bytes.try_into().unwrap_or(isize::MAX), Relaxed);
}

pub(super) fn in_ram() -> usize {
    IN_USE[RAM].load(Relaxed).try_into().unwrap_or(0)
}

/// Whether some memory has been spilled, so that it pays to keep together what is used together.
pub(crate) fn is_short() -> bool {
    IN_USE[FILE].load(Relaxed) > 16 * STEP
}

/// Into how many parts the spilled blocks must be cut for one part to stay mapped beside a pass over the rest.
pub(super) fn spilled_shares() -> usize {
    (IN_USE[FILE].load(Relaxed) / RAM_SHARE.load(Relaxed) + 1).try_into().unwrap_or(1)
}

#[inline]
fn count(place: usize, bytes: isize) {
    UNTOLD.with(|untold| {
        let sum = untold[place].get() + bytes;
        untold[place].set(if sum.abs() < STEP { sum } else { 0 });
        if sum.abs() >= STEP {
            IN_USE[place].fetch_add(sum, Relaxed);
            IS_INSTALLED.store(true, Relaxed);
        }
    });
}

#[inline]
fn has_room(bytes: usize) -> bool {
    IN_USE[RAM].load(Relaxed).saturating_add_unsigned(bytes) <= RAM_SHARE.load(Relaxed)
}

/// If the file has no room either, RAM serves, and the job is told.
#[inline]
fn take(layout: Layout, is_zeroed: bool, from_ram: impl FnOnce() -> *mut u8) -> *mut u8 {
    let spilled = if has_room(layout.size()) { None } else { spill::take(layout, is_zeroed) };
    count(if spilled.is_some() { FILE } else { RAM }, layout.size().cast_signed());
    spilled.map_or_else(from_ram, |block| block.as_ptr())
}

// SAFETY: A block goes back to where it came from, and both places are given the caller's own arguments.
unsafe impl GlobalAlloc for Allocator {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        take(layout, false, || unsafe { MiMalloc.alloc(layout) })
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        take(layout, true, || unsafe { MiMalloc.alloc_zeroed(layout) })
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        let is_spilled = spill::holds(block);
        count(if is_spilled { FILE } else { RAM }, -layout.size().cast_signed());
        unsafe { if is_spilled { spill::free(block, layout) } else { MiMalloc.dealloc(block, layout) } }
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        if has_room(size) && !spill::holds(block) {
            count(RAM, size.cast_signed() - layout.size().cast_signed());
            return unsafe { MiMalloc.realloc(block, layout, size) };
        }
        unsafe {
            let moved = self.alloc(Layout::from_size_align_unchecked(size, layout.align()));
            if !moved.is_null() {
                moved.copy_from_nonoverlapping(block, layout.size().min(size));
                self.dealloc(block, layout);
            }
            moved
        }
    }
}
