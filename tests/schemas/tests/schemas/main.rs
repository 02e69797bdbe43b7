//! From schemas to types, and values through them.

mod formats;
mod growth;
mod lowering;
mod random_values;
mod references;
mod shapes;
mod stability;
mod support;
