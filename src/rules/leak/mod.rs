//! The LEAK rules: what a server gives away.

pub mod own_secret;
