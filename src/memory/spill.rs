//! The spill file: a heap that is mapped from a file without a name, and a thread that gives its pages back to the system.
//!
//! Under the default bound they are not given back, since the system takes them itself when it runs short.

use std::alloc::Layout;
use std::cell::Cell;
use std::ffi::c_void;
use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;
use std::path::PathBuf;
use std::ptr::{self, NonNull};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicUsize};
use std::sync::{Mutex, OnceLock};
use std::time::Duration;

use bytesize::ByteSize;
use memmap2::MmapRaw;
use mimalloc::sys;

use crate::error::Error;
use crate::monitor::{Monitor, lock};

pub(super) const IS_POSSIBLE: bool = true;
/// The file is sparse, and takes only the space that is in use. Its start is a heap of mimalloc, which has no place for
/// large blocks. Those follow each other in the rest of the file, whose places are not used again.
const FILE_BYTES: usize = 1 << 41;
const HEAP_BYTES: usize = 1 << 38;
const LARGE: usize = 1 << 24;
/// Threads go on mapping pages between two looks, so pages are given back at this share of the bound.
const FULL: f64 = 0.75;
const BETWEEN_LOOKS: Duration = Duration::from_millis(1);
/// This much may be mapped whatever the bound, since a job with less would hardly move.
const LEAST_MAPPED: usize = 32 << 20;
/// If the system reads ahead, one access maps up to a megabyte, and the threads may map this much between two looks.
const MAPPED_AHEAD: f64 = 1e9;

struct Spill {
    file: File,
    map: MmapRaw,
}

struct Heap(*mut sys::mi_heap_t);

// SAFETY: A heap of mimalloc serves any thread.
unsafe impl Send for Heap {}
unsafe impl Sync for Heap {}

struct Bound {
    bytes: usize,
    is_given: bool,
    /// What the process had in RAM before the job, and not for this library.
    foreign: [usize; 2],
    monitor: Monitor,
}

impl Bound {
    fn is_near(&self) -> bool {
        let now = resident();
        let [anonymous, mapped] = [0, 1].map(|kind| now[kind].saturating_sub(self.foreign[kind]));
        mapped > LEAST_MAPPED && (anonymous + mapped) as f64 > FULL * self.bytes as f64
    }
}

static SPILL: OnceLock<Spill> = OnceLock::new();
static HEAP: OnceLock<Heap> = OnceLock::new();
static BOUND: Mutex<Option<Bound>> = Mutex::new(None);
/// The error number with which the file has failed in this job, or 0.
static FAILURE: AtomicI32 = AtomicI32::new(0);
static NEXT_LARGE: AtomicUsize = AtomicUsize::new(HEAP_BYTES);
static READS_AHEAD: AtomicBool = AtomicBool::new(true);
static IS_FORKED: AtomicBool = AtomicBool::new(false);

thread_local!(static IS_OPENING: Cell<bool> = const { Cell::new(false) });

/// Many systems keep `/tmp` in RAM.
fn folder() -> PathBuf {
    std::env::var_os("TMPDIR").filter(|folder| !folder.is_empty()).map_or("/var/tmp".into(), PathBuf::from)
}

/// The bytes that the process has in RAM: its own, and those that are mapped from files.
fn resident() -> [usize; 2] {
    let figures = std::fs::read_to_string("/proc/self/statm").unwrap_or_default();
    // SAFETY: The call has no conditions.
    let page = unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as usize;
    let [all, mapped] =
        [1, 2].map(|place| figures.split(' ').nth(place).and_then(|pages| pages.parse().ok()).unwrap_or(0) * page);
    [all.saturating_sub(mapped), mapped]
}

fn fail(error: &io::Error) {
    FAILURE.store(error.raw_os_error().unwrap_or(libc::ENOMEM), Relaxed);
}

/// `own` is what the library already has in RAM.
pub(super) fn keep_within(bytes: usize, is_given: bool, own: usize, monitor: &Monitor) {
    // The watching thread, of which a forked process has none, may have held the lock.
    if is_own() {
        READS_AHEAD.store(!is_given || (1.0 - FULL) * bytes as f64 >= MAPPED_AHEAD, Relaxed);
        map_anew(libc::MAP_SHARED);
        FAILURE.store(0, Relaxed);
        let [anonymous, mapped] = resident();
        let foreign = [anonymous.saturating_sub(own), mapped];
        *lock(&BOUND) = Some(Bound { bytes, is_given, foreign, monitor: monitor.clone() });
    }
}

#[inline]
pub(super) fn holds(block: *mut u8) -> bool {
    SPILL.get().is_some_and(|spill| block.addr().wrapping_sub(spill.map.as_ptr().addr()) < spill.map.len())
}

/// A forked process must leave its parent's heap alone.
fn is_own() -> bool {
    !IS_FORKED.load(Relaxed)
}

/// A block in the file, which is made on the first call.
pub(super) fn take(layout: Layout, is_zeroed: bool) -> Option<NonNull<u8>> {
    if IS_OPENING.get() || !is_own() || FAILURE.load(Relaxed) != 0 {
        return None;
    }
    let heap = HEAP.get().or_else(first_heap);
    let allocate = if is_zeroed { sys::mi_heap_zalloc_aligned } else { sys::mi_heap_malloc_aligned };
    let block = heap.and_then(|heap| match layout.size() {
        // SAFETY: The heap is never deleted.
        ..LARGE => NonNull::new(unsafe { allocate(heap.0, layout.size(), layout.align()) }.cast()),
        size => {
            let start = NEXT_LARGE.fetch_add(size.next_multiple_of(LARGE), Relaxed);
            let block = SPILL.get()?.map.as_mut_ptr().wrapping_add(start);
            NonNull::new(block).filter(|_| {
                start + size <= FILE_BYTES && block.addr() % layout.align() == 0 && set_space(block, size, true)
            })
        }
    });
    if block.is_none() {
        _ = FAILURE.compare_exchange(0, libc::EFBIG, Relaxed, Relaxed);
    }
    block
}

/// # Safety
/// The block is one that [`take`] has given for this layout, and it is no longer used.
pub(super) unsafe fn free(block: *mut u8, layout: Layout) {
    match layout.size() {
        // SAFETY: The caller vouches for the block.
        ..LARGE if is_own() => unsafe { sys::mi_free(block.cast()) },
        ..LARGE => {}
        size => _ = set_space(block, size.next_multiple_of(LARGE), false),
    }
}

/// Opens the file and starts the watch. If that fails, a later job tries again.
fn first_heap() -> Option<&'static Heap> {
    static IS_WATCHED: Mutex<bool> = Mutex::new(false);
    let mut is_watched = lock(&IS_WATCHED);
    IS_OPENING.set(true);
    if !*is_watched {
        // SAFETY: The handler only sets a flag and makes system calls.
        unsafe { libc::pthread_atfork(None, None, Some(leave_to_parent)) };
        *is_watched = std::thread::Builder::new().spawn(watch).is_ok();
    }
    let heap = HEAP.get().or_else(|| open().inspect_err(fail).ok().map(|heap| HEAP.get_or_init(|| heap)));
    IS_OPENING.set(false);
    heap
}

fn open() -> io::Result<Heap> {
    let file = tempfile::tempfile_in(folder())?;
    file.set_len(FILE_BYTES as u64)?;
    let map = MmapRaw::map_raw(&file)?;
    let Spill { map, .. } = SPILL.get_or_init(|| Spill { file, map });
    map_anew(libc::MAP_SHARED);
    let (start, mut arena) = (map.as_mut_ptr().cast(), ptr::null_mut());
    // SAFETY: The mapping lives as long as the process, and nothing else can open its file.
    let heap = unsafe {
        let (is_committed, is_pinned, is_zero, any_node, is_exclusive) = (false, false, true, -1, true);
        sys::mi_manage_memory(
            start,
            HEAP_BYTES,
            is_committed,
            is_pinned,
            is_zero,
            any_node,
            is_exclusive,
            Some(commit),
            ptr::null_mut(),
            &mut arena,
        )
        .then(|| sys::mi_heap_new_in_arena(arena))
    };
    heap.filter(|heap| !heap.is_null()).map(Heap).ok_or_else(io::Error::last_os_error)
}

unsafe extern "C" fn commit(is_needed: bool, start: *mut c_void, size: usize, _: *mut bool, _: *mut c_void) -> bool {
    set_space(start.cast(), size, is_needed)
}

/// Reserves space on the disk before it is written to, since a write to a full disk would end the process. Or frees the
/// space of blocks that are no longer used, which also spares writing them.
fn set_space(start: *mut u8, size: usize, is_needed: bool) -> bool {
    let Some(Spill { file, map }) = SPILL.get().filter(|_| is_own()) else { return false };
    let mode = if is_needed { 0 } else { libc::FALLOC_FL_PUNCH_HOLE | libc::FALLOC_FL_KEEP_SIZE };
    // SAFETY: A hole is made only where there is no block.
    while unsafe { libc::fallocate(file.as_raw_fd(), mode, (start.addr() - map.as_ptr().addr()) as _, size as _) } != 0
    {
        let error = io::Error::last_os_error();
        match error.raw_os_error() {
            Some(libc::EINTR) => {}
            Some(libc::EOPNOTSUPP) => break,
            _ => {
                fail(&error);
                return false;
            }
        }
    }
    true
}

/// Maps the file anew, and so without any page in RAM. The system writes the pages out when it wants their room, and maps them
/// again when they are used. Other threads wait meanwhile, as they would not for `madvise`.
fn map_anew(sharing: libc::c_int) {
    if let Some(Spill { file, map }) = SPILL.get() {
        let (access, flags) = (libc::PROT_READ | libc::PROT_WRITE, sharing | libc::MAP_FIXED | libc::MAP_NORESERVE);
        // SAFETY: The new mapping replaces the old in one step, and has the same bytes at the same place.
        unsafe {
            libc::mmap(map.as_mut_ptr().cast(), map.len(), access, flags, file.as_raw_fd(), 0);
            if !READS_AHEAD.load(Relaxed) {
                libc::madvise(map.as_mut_ptr().cast(), map.len(), libc::MADV_RANDOM);
            }
        }
    }
}

/// Runs in a forked process, whose writes must not reach the file.
unsafe extern "C" fn leave_to_parent() {
    if !IS_FORKED.swap(true, Relaxed) {
        map_anew(libc::MAP_PRIVATE);
    }
}

fn watch() {
    // This thread's own blocks stay in RAM.
    IS_OPENING.set(true);
    loop {
        std::thread::sleep(BETWEEN_LOOKS);
        let Some(bound @ Bound { bytes, is_given, monitor, .. }) = &*lock(&BOUND) else { continue };
        if let failure @ 1.. = FAILURE.load(Relaxed) {
            let size = ByteSize(*bytes as u64).display().si();
            let (folder, cause) = (folder(), io::Error::from_raw_os_error(failure).kind());
            let fault = format!("cannot spill to {} ({cause}) to stay within {size} of memory", folder.display());
            let fault = format!("{fault}. Name a folder with room in TMPDIR, or raise --memory");
            // A job that has asked for no bound may still fit.
            if *is_given { monitor.stop(Error::failed(fault)) } else { monitor.warn(fault) }
        } else if *is_given && bound.is_near() {
            map_anew(libc::MAP_SHARED);
        }
    }
}
