//! The test that is running, on one line of a terminal. Nothing at all in a pipe.

use std::io::IsTerminal as _;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::wording::inline;
use crate::base::secrets;

pub struct Progress(Option<ProgressBar>);

impl Progress {
    /// It is cleared when it is dropped.
    pub fn start(total: Option<usize>) -> Self {
        let template = if total.is_some() {
            "{spinner} {elapsed} {pos}/{len} {wide_msg}"
        } else {
            "{spinner} {elapsed} {pos} calls {wide_msg}"
        };
        // Some CI runners give a terminal, and the bar would spoil the line of the first annotation.
        let is_watched = std::io::stderr().is_terminal() && std::env::var_os("GITHUB_ACTIONS").is_none();
        let style = is_watched.then(|| ProgressStyle::with_template(template).ok()).flatten();
        let bar = style.map(|style| {
            ProgressBar::new(total.unwrap_or(0) as u64).with_style(style).with_finish(ProgressFinish::AndClear)
        });
        bar.iter().for_each(|bar| bar.enable_steady_tick(Duration::from_millis(120)));
        Self(bar)
    }

    pub fn step(&self, name: &str) {
        if let Some(bar) = &self.0 {
            bar.set_message(inline(&secrets::mask(name)));
            bar.inc(1);
        }
    }
}
