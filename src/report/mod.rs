//! One file for each format. Each reads the finished outcome and knows nothing of the others.

pub mod annotations;
pub mod json;
pub mod junit;
pub mod markdown;
pub mod progress;
pub mod sarif;
pub mod summary;
pub mod terminal;
mod wording;

pub use wording::{count, inert, inline, some_of};
