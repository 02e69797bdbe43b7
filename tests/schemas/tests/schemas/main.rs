//! From schemas to types, and values through them.

mod lowering;
mod random_values;
mod shapes;
