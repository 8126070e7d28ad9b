//! Measures the search for source lines. `docs/benchmarks.md` has the method and the results.

mod accuracy;
mod speed;

use std::error::Error;
use std::path::Path;

const USAGE: &str = "usage: cargo bench --bench locate [-- LABELS CHECKOUTS]";

fn main() -> Result<(), Box<dyn Error>> {
    // Cargo adds `--bench`.
    let arguments: Vec<_> = std::env::args().skip(1).filter(|argument| argument != "--bench").collect();
    match arguments.as_slice() {
        [] => speed::measure(),
        [labels, checkouts] => accuracy::measure(Path::new(labels), Path::new(checkouts)),
        _ => Err(USAGE.into()),
    }
}
