//! Runs the sandbox as a command.

fn main() -> std::process::ExitCode {
    nexusgen_sandbox::run_command()
}
