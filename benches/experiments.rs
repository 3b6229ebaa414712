//! `cargo run --release --features experiments --bin experiments -- --help`

// As in the command, scoring takes less time with this allocator.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> Result<(), String> {
    textjoin::experiments().map_err(|error| error.to_string())
}
