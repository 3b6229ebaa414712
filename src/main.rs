//! The `textjoin` command.

// Clippy also checks the command line here, outside the library, where it cannot use anything that is not public.
#[cfg(clippy)]
#[allow(dead_code)]
mod cli;

// Scoring makes many small allocations on several threads, which this serves in less time than the system's allocator.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    textjoin::command_line()
}
