//! The `textjoin` command.

// Clippy also checks the command line here, outside the library, where it cannot use anything that is not public.
#[cfg(clippy)]
#[allow(dead_code)]
mod cli;

// Scoring makes many small allocations on several threads, which this serves in less time than the system's allocator.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    // `--meaning` gives each core a batch of its own, and candle's further threads would only wait for those cores.
    // SAFETY: No other thread has started yet.
    unsafe { std::env::set_var("CANDLE_NUM_THREADS", "1") };
    textjoin::command_line()
}
