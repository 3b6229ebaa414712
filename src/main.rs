//! The `textjoin` command.

// Clippy also checks the command line here, outside the library, where it cannot use anything that is not public.
#[cfg(clippy)]
#[allow(dead_code)]
mod cli;

#[global_allocator]
static ALLOCATOR: textjoin::Allocator = textjoin::Allocator;

fn main() -> std::process::ExitCode {
    // `--meaning` gives each core a batch of its own, and candle's further threads would only wait for those cores.
    // SAFETY: No other thread has started yet.
    unsafe { std::env::set_var("CANDLE_NUM_THREADS", "1") };
    textjoin::command_line()
}
