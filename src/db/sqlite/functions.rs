//! The calls into SQLite's C interface, which sqlx does not wrap.

use std::ffi::{CStr, c_int};

use libsqlite3_sys as ffi;
use sqlx::sqlite::LockedSqliteHandle;

use crate::error::{Error, Result};
use crate::text::fingerprint;

/// Stops SQLite from counting its memory, for which every allocation of every thread takes one lock.
/// The setting holds for the whole process, so only the command line makes it, before it starts a thread.
pub(crate) fn skip_memory_statistics() {
    // SAFETY: no other thread runs yet, and this option takes one int.
    unsafe { ffi::sqlite3_config(ffi::SQLITE_CONFIG_MEMSTATUS, 0 as c_int) };
}

/// Adds the functions that the bundled build of SQLite lacks.
pub(super) fn register(handle: &mut LockedSqliteHandle) -> Result<()> {
    let functions: [(&CStr, Function); 4] = [(c"ln", ln), (c"sqrt", sqrt), (c"floor", floor), (c"textjoin_hash", hash)];
    for (name, function) in functions {
        // SAFETY: the handle is locked, the name ends in NUL, and the function keeps no state.
        let status = unsafe {
            let flags = ffi::SQLITE_UTF8 | ffi::SQLITE_DETERMINISTIC | ffi::SQLITE_INNOCUOUS;
            let (database, no_state) = (handle.as_raw_handle().as_ptr(), std::ptr::null_mut());
            ffi::sqlite3_create_function_v2(
                database,
                name.as_ptr(),
                1,
                flags,
                no_state,
                Some(function),
                None,
                None,
                None,
            )
        };
        if status != ffi::SQLITE_OK {
            return Err(Error::failed(format!("SQLite refused the function {name:?}")));
        }
    }
    Ok(())
}

type Function = unsafe extern "C" fn(*mut ffi::sqlite3_context, c_int, *mut *mut ffi::sqlite3_value);

/// 48 bits of a hash of a text.
unsafe extern "C" fn hash(call: *mut ffi::sqlite3_context, _: c_int, arguments: *mut *mut ffi::sqlite3_value) {
    // SAFETY: SQLite passes a live context and the one argument, whose text has that many bytes until the call ends.
    unsafe {
        let text = ffi::sqlite3_value_text(*arguments);
        if !text.is_null() {
            let bytes = std::slice::from_raw_parts(text, ffi::sqlite3_value_bytes(*arguments) as usize);
            let hash = fingerprint(&String::from_utf8_lossy(bytes));
            // The hashes of texts that differ only near their ends would otherwise have sums in common.
            let mixed = (hash ^ hash >> 29).wrapping_mul(0x9E37_79B9_7F4A_7C15);
            ffi::sqlite3_result_int64(call, (mixed >> 16).cast_signed());
        }
    }
}

macro_rules! math_functions {
    ($($name:ident),*) => {$(
        unsafe extern "C" fn $name(call: *mut ffi::sqlite3_context, _: c_int, arguments: *mut *mut ffi::sqlite3_value) {
            // SAFETY: SQLite passes a live context and the one argument that was declared.
            unsafe {
                if ffi::sqlite3_value_type(*arguments) != ffi::SQLITE_NULL {
                    ffi::sqlite3_result_double(call, ffi::sqlite3_value_double(*arguments).$name());
                }
            }
        }
    )*};
}
math_functions!(ln, sqrt, floor);
