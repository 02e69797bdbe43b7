//! The `nexusgen` command.

/// Trees and token streams are millions of small allocations, on which the system's allocator spends
/// a large part of a run.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    nexusgen::cli::main()
}
