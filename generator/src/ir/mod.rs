//! What the document means, with every name and cost settled.

pub mod types;
