//! How far a run has come: a bar on a terminal, and in a log a plain line now and then.

use std::io::IsTerminal as _;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};

use super::wording::{count, inert, inline};
use crate::base::secrets;

const LOG_INTERVAL: Duration = Duration::from_secs(10);

pub struct Progress {
    bar: ProgressBar,
    /// The thread that writes to the log ends when this is dropped.
    _running: Sender<()>,
}

impl Progress {
    /// It is cleared when it is dropped.
    pub fn start(total: Option<usize>) -> Self {
        let template = if total.is_some() {
            "{spinner} {elapsed} {pos}/{len} {wide_msg}"
        } else {
            "{spinner} {elapsed} {pos} calls {wide_msg}"
        };
        let bar = ProgressBar::with_draw_target(total.map(|total| total as u64), ProgressDrawTarget::hidden())
            .with_finish(ProgressFinish::AndClear);
        let (running, ended) = mpsc::channel();
        // Some CI runners give a terminal, and the bar would spoil the line of the first annotation.
        if std::io::stderr().is_terminal() && std::env::var_os("GITHUB_ACTIONS").is_none() {
            ProgressStyle::with_template(template).into_iter().for_each(|style| bar.set_style(style));
            bar.set_draw_target(ProgressDrawTarget::stderr());
            bar.enable_steady_tick(Duration::from_millis(120));
        } else {
            let bar = bar.clone();
            std::thread::spawn(move || {
                while ended.recv_timeout(LOG_INTERVAL) == Err(RecvTimeoutError::Timeout) {
                    anstream::eprintln!("{}", log_line(&bar));
                }
            });
        }
        Self { bar, _running: running }
    }

    pub fn step(&self, name: &str) {
        // A log makes it safe when it writes a line, which is far rarer.
        self.bar.set_message(if self.bar.is_hidden() { name.to_owned() } else { inline(&secrets::mask(name)) });
        self.bar.inc(1);
    }

    pub fn notice(&self, text: &str) {
        self.bar.suspend(|| anstream::eprintln!("warning: {}", inert(&secrets::mask(text))));
    }
}

fn log_line(bar: &ProgressBar) -> String {
    let state = match (bar.position(), bar.length()) {
        (0, _) => "waiting for the server to start".to_owned(),
        (begun, Some(total)) => format!("test {begun} of {total}: {}", bar.message()),
        (begun, None) => format!("{}, now {}", count(begun as usize, "call"), bar.message()),
    };
    format!("progress: {} s, {}", bar.elapsed().as_secs(), inline(&secrets::mask(&state)))
}
