//! Generates the client into `OUT_DIR`.

fn main() -> Result<(), nexusgen::Diagnostics> {
    nexusgen::Config::new("../../specs/nexus-0.8.1.yaml")
        .overlay("../../specs/served.overlay.yaml")
        .build()
}
