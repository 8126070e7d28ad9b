//! Paths and hosts in which `{name}` stands for a part.

use percent_encoding::percent_decode_str;

use crate::base::json::bare_name;

/// The endings of the names of parameters that often hold slashes.
const PATH_LIKE: &[&str] =
    &["path", "ref", "branch", "tag", "file", "filename", "dir", "folder", "key", "url", "uri", "proxy", "+", "*"];

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Piece {
    Literal(String),
    Parameter { is_path_like: bool },
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Template(Vec<Piece>);

/// Whether a parameter that is like a path may take more than one segment.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Slashes {
    Separate,
    Held,
}

impl Template {
    /// `path_like` names the parameters that may hold slashes, whatever they are called.
    pub fn new(text: &str, path_like: &[&str]) -> Self {
        let (mut pieces, mut rest) = (Vec::new(), text.trim_end_matches('/'));
        while let Some((literal, (name, after))) =
            rest.split_once('{').and_then(|(literal, opened)| Some((literal, opened.split_once('}')?)))
        {
            let is_path_like = path_like.contains(&name)
                || name.starts_with(['+', '*'])
                || PATH_LIKE.iter().any(|ending| bare_name(name).ends_with(ending));
            pieces.extend([Piece::Literal(decoded(literal)), Piece::Parameter { is_path_like }]);
            rest = after;
        }
        pieces.push(Piece::Literal(decoded(rest)));
        Self(pieces)
    }

    /// Each offset, in order, at which a match of the start of `text` ends.
    pub fn ends(&self, text: &str, slashes: Slashes) -> Vec<usize> {
        let text = text.as_bytes();
        let mut ends = vec![0];
        for piece in &self.0 {
            let Some(first) = ends.first().copied() else { break };
            ends = match piece {
                Piece::Literal(literal) => {
                    let starts = ends.into_iter().filter(|end| text[*end..].starts_with(literal.as_bytes()));
                    starts.map(|start| start + literal.len()).collect()
                }
                Piece::Parameter { is_path_like: true } if slashes == Slashes::Held => (first..=text.len()).collect(),
                Piece::Parameter { .. } => {
                    let mut is_inside = false;
                    let taken = (first..text.len()).filter(|offset| {
                        is_inside = text[*offset] != b'/' && (is_inside || ends.binary_search(offset).is_ok());
                        is_inside
                    });
                    taken.map(|offset| offset + 1).collect()
                }
            };
        }
        ends
    }

    /// `text` is [`decoded`]. A slash at its end does not count, and a last parameter that is a path may be empty.
    pub fn matches(&self, text: &str, slashes: Slashes) -> bool {
        let text = text.trim_end_matches('/');
        let is_whole = |text: &str| self.ends(text, slashes).last() == Some(&text.len());
        is_whole(text) || slashes == Slashes::Held && is_whole(&format!("{text}/"))
    }

    /// Greater for the template that has a literal where the other first has a parameter.
    pub fn specificity(&self) -> Vec<(bool, usize)> {
        let mut segments = vec![(true, 0)];
        for piece in &self.0 {
            let last = segments.len() - 1;
            match piece {
                Piece::Parameter { .. } => segments[last].0 = false,
                Piece::Literal(literal) => {
                    let mut lengths = literal.split('/').map(str::len);
                    segments[last].1 += lengths.next().unwrap_or(0);
                    segments.extend(lengths.map(|length| (true, length)));
                }
            }
        }
        segments
    }
}

/// The path with its escapes undone, except for that of a slash.
pub fn decoded(path: &str) -> String {
    let segments = path.split('/').map(|segment| percent_decode_str(segment).decode_utf8_lossy().replace('/', "%2F"));
    segments.collect::<Vec<_>>().join("/")
}
