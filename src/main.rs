//! The `textjoin` command.

// Compiling the command line here, outside the library, shows that it needs only the public API.
mod cli;

fn main() -> std::process::ExitCode {
    cli::main()
}
