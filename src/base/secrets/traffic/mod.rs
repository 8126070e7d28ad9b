//! Keeps secrets out of HTTP traffic that is saved or shown: those that are known, and those that it names itself.

mod learned;
mod named;
mod redactor;

pub use learned::Learned;
pub use redactor::{Redactor, Secret, stars};

/// JSON or other text for a log, without the values whose names say that they are secret.
pub fn masked(text: &str) -> String {
    let mut learned = Learned::default();
    learned.add_text(text);
    learned.redactor().text(text, &mut stars)
}
