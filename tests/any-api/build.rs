//! Generates the client that the tests call.

fn main() -> Result<(), nexusgen::Diagnostics> {
    nexusgen::Config::read("desk.toml")?.build()
}
