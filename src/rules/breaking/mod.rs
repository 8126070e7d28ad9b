//! The BREAK rules: what has changed since the baseline.

pub mod guidance_changed;
pub mod input_narrowed;
pub mod no_longer_read_only;
pub mod output_field_lost;
pub mod output_widened;
pub mod requests_changed;
pub mod result_changed;
pub mod snapshot_out_of_date;
pub mod stopped_working;
pub mod tool_removed;
pub mod undecided_change;
