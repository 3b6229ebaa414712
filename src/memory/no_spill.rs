//! Stands in for `spill.rs` on the systems where nothing is spilled.

use std::alloc::Layout;
use std::ptr::NonNull;

use crate::monitor::Monitor;

pub(super) const IS_POSSIBLE: bool = false;

pub(super) fn keep_within(_: usize, _: bool, _: usize, _: &Monitor) {}

pub(super) fn take(_: Layout, _: bool) -> Option<NonNull<u8>> {
    None
}

pub(super) fn holds(_: *mut u8) -> bool {
    false
}

pub(super) unsafe fn free(_: *mut u8, _: Layout) {}
