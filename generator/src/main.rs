//! The `nexusgen` command.

/// Trees and token streams are millions of small allocations, on which the system's allocator spends
/// a large part of a run.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    // A run is short, and handing pages back piece by piece only delays its end.
    mimalloc::option_set(mimalloc::sys::mi_option_purge_delay, -1);
    nexusgen::cli::main()
}
