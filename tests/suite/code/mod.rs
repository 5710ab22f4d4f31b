//! The front ends for source code.

mod imports;
mod limits;
mod lowering;
mod print;
