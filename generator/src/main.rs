//! The `nexusgen` command.

fn main() -> std::process::ExitCode {
    nexusgen::cli::main()
}
