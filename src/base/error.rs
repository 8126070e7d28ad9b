//! A mistake in the command line or in a file that it names. It ends the program with exit code 2.

use crate::base::text::Line;
use std::fmt;

#[derive(Clone, Debug)]
pub struct Error {
    pub message: String,
    pub location: Option<Line>,
    pub help: Option<String>,
}

pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    pub fn new(message: impl fmt::Display) -> Self {
        Self { message: message.to_string(), location: None, help: None }
    }

    /// Names the place, unless a more exact one is known already.
    pub fn at(self, location: Line) -> Self {
        Self { location: self.location.or(Some(location)), ..self }
    }

    pub fn help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    /// Adds the known name that `wrong` is probably a slip for, or else lists them.
    pub fn suggest<'a>(self, wrong: &str, known: impl IntoIterator<Item = &'a str>) -> Self {
        Self { help: suggestion(wrong, known), ..self }
    }
}

pub fn suggestion<'a>(wrong: &str, known: impl IntoIterator<Item = &'a str>) -> Option<String> {
    let known: Vec<&str> = known.into_iter().collect();
    let wrong = crate::base::json::cut(wrong, 100).to_lowercase();
    let likeness = |name: &str| strsim::jaro_winkler(&wrong, &name.to_lowercase());
    match known.iter().max_by(|left, right| likeness(left).total_cmp(&likeness(right)))? {
        nearest if likeness(nearest) > 0.8 => Some(format!("did you mean `{nearest}`?")),
        _ => Some(format!("the choices are {}", crate::base::json::cut(&known.join(", "), 400))),
    }
}
