//! JSON Pointers (RFC 6901) as text.

use std::borrow::Cow;
use std::cmp::Ordering;

/// The segment that stands for every item of an array, or every value of a map.
pub const EACH: &str = "*";

pub fn join(pointer: &str, key: &str) -> String {
    format!("{pointer}/{}", key.replace('~', "~0").replace('/', "~1"))
}

pub fn segments(pointer: &str) -> impl DoubleEndedIterator<Item = Cow<'_, str>> {
    let parts = pointer.strip_prefix('/').into_iter().flat_map(|rest| rest.split('/'));
    parts.map(|part| match part.contains('~') {
        true => Cow::Owned(part.replace("~1", "/").replace("~0", "~")),
        false => Cow::Borrowed(part),
    })
}

pub fn parent(pointer: &str) -> &str {
    pointer.rsplit_once('/').map_or("", |(parent, _)| parent)
}

pub fn last(pointer: &str) -> Cow<'_, str> {
    segments(pointer).next_back().unwrap_or_default()
}

pub fn is_index(segment: &str) -> bool {
    !segment.is_empty() && segment.bytes().all(|byte| byte.is_ascii_digit())
}

/// The pointer with [`EACH`] for every index.
pub fn generalised(pointer: &str) -> String {
    let parts = pointer.split('/').map(|part| if is_index(part) { EACH } else { part });
    parts.collect::<Vec<_>>().join("/")
}

/// Orders pointers as a reader would: `/2` before `/10`.
pub fn compare(left: &str, right: &str) -> Ordering {
    fn key(part: &str) -> (usize, &str) {
        (if is_index(part) { part.len() } else { usize::MAX }, part)
    }
    left.split('/').map(key).cmp(right.split('/').map(key))
}

/// The pointer for a reader, to whom the empty one would be invisible.
pub fn shown(pointer: &str) -> &str {
    if pointer.is_empty() { "(root)" } else { pointer }
}

/// One step into a value. Unlike a pointer's segment, it tells an index from a key of digits.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Step<Key = String> {
    Key(Key),
    Index(usize),
}

pub fn of_steps<Key: AsRef<str>>(steps: &[Step<Key>]) -> String {
    steps.iter().fold(String::new(), |at, step| match step {
        Step::Key(key) => join(&at, key.as_ref()),
        Step::Index(index) => format!("{at}/{index}"),
    })
}
