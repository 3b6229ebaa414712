//! The calls into SQLite's C interface, which sqlx does not wrap.

use std::ffi::{CStr, c_int};

use libsqlite3_sys as ffi;
use sqlx::sqlite::LockedSqliteHandle;

use crate::error::{Error, Result};

/// Stops SQLite from counting its memory, for which every allocation of every thread takes one lock.
/// The setting holds for the whole process, so only the command line makes it, before it starts a thread.
pub(crate) fn skip_memory_statistics() {
    // SAFETY: no other thread runs yet, and this option takes one int.
    unsafe { ffi::sqlite3_config(ffi::SQLITE_CONFIG_MEMSTATUS, 0 as c_int) };
}

/// Adds the mathematical functions that the bundled build of SQLite lacks.
pub(super) fn register(handle: &mut LockedSqliteHandle) -> Result<()> {
    let functions: [(&CStr, Function); 3] = [(c"ln", ln), (c"sqrt", sqrt), (c"floor", floor)];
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
