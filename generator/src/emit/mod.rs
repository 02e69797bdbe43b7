//! Writes Rust from the IR.

pub mod types;

// Stand-in, until the emitter lands.
#[derive(PartialEq, Clone, Copy)]
pub enum Layout {
    Crate,
    Module,
}
pub struct File {
    pub path: String,
    pub contents: String,
}
pub fn emit(_: &crate::ir::Api, _: Layout) -> Vec<File> {
    vec![]
}
