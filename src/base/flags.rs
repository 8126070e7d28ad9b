//! The forms of value that several flags and suite keys share.

use std::time::Duration;

/// A number of seconds, or text such as `500ms` or `2m`.
pub fn duration(text: &str) -> Result<Duration, String> {
    let seconds = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    let length = seconds.or_else(|| humantime::parse_duration(text).ok()).filter(|length| !length.is_zero());
    length.ok_or_else(|| format!("`{text}` is not a length of time, such as 30, 500ms or 2m"))
}

pub fn pair(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').filter(|(name, _)| !name.is_empty()).ok_or("write NAME=VALUE")?;
    Ok((name.to_owned(), value.to_owned()))
}

pub fn percent(text: &str) -> Result<f64, &'static str> {
    text.trim_end_matches('%')
        .parse()
        .ok()
        .filter(|percent| (0.0..=100.0).contains(percent))
        .ok_or("write a percentage, from 0 to 100")
}

/// How many lanes `--parallel` asks for. Each is a process, so there is a limit.
pub fn lanes(parallel: usize) -> usize {
    match parallel {
        0 => std::thread::available_parallelism().map_or(1, usize::from),
        lanes => lanes,
    }
    .min(64)
}
