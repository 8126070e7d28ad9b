//! The REQUEST rules: what a server sends to its API.

pub mod unescaped_segment;
