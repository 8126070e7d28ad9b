//! A hash that is the same in every build, which the standard one is not.

/// FNV-1a, of `text` after whatever gave `before`.
pub fn digest(before: u32, text: &str) -> u32 {
    text.bytes().chain([0]).fold(before ^ 0x811c_9dc5, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193))
}
