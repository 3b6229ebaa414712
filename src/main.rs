//! The `textjoin` command.

// Compiling the command line here, outside the library, shows that it needs only the public API.
mod cli;

// Scoring makes many small allocations on several threads, which this serves in less time than the system's allocator.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    cli::main()
}
