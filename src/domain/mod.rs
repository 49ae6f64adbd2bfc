//! The rules of the product, free of I/O. Time is always an argument.

pub mod secrets;
pub mod shell;
