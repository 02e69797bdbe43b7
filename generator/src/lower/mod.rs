//! Lowers a document to the IR.

pub mod schema;

// Stand-in, until lowering lands.
pub fn lower(
    _: &crate::load::Document,
    _: &crate::settings::Settings,
    _: &mut crate::Diagnostics,
) -> crate::ir::Api {
    panic!("lowering has not landed")
}
