//! A failure of the network that a tool has put where its data belongs, such as a DNS error as a page's title.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::bytes::Regex;

use crate::base::json::{Node, byte_regex};

/// A longer text is a document, which may well be about such errors.
const MAX_TEXT: usize = 600;
const MAX_VALUES: usize = 200;

/// `words` are the texts of a result that has no JSON.
pub fn find(payloads: &[Node<'_>], words: &[Cow<'_, str>]) -> Option<String> {
    if let [text] = words {
        return is_network_error(text).then(|| text.to_string());
    }
    let [only] = payloads else { return None };
    let mut open = vec![*only];
    for _ in 0..MAX_VALUES {
        let node = open.pop()?;
        if let Some(text) = node.as_str().filter(|text| is_network_error(text)) {
            return Some(text.into_owned());
        }
        open.extend(node.members().take(MAX_VALUES).map(|(_, member)| member));
        // Of several items, such as the lines of a log, each is data.
        if node.items().nth(1).is_none() {
            open.extend(node.items());
        }
    }
    None
}

/// As the runtimes word it, and not as people do.
fn is_network_error(text: &str) -> bool {
    static FORM: LazyLock<Regex> = LazyLock::new(|| {
        byte_regex(concat!(
            r"(?-u)getaddrinfo (ENOTFOUND|EAI_AGAIN|failed)|connect (ECONNREFUSED|ENETUNREACH|EHOSTUNREACH) \S|(^|: )fetch failed$",
            r"|\[Errno -?\d+\] (Name or service not known|Temporary failure in name|nodename nor|Network is unreachable|Connection refused)",
            r"|All connection attempts failed|dial tcp\S* .*(no such host|connection refused|network is unreachable|server misbehaving)",
            r"|java\.net\.UnknownHostException|dns error: failed to lookup|net::ERR_(NAME_NOT_RESOLVED|INTERNET_DISCONNECTED)"
        ))
    });
    text.len() <= MAX_TEXT && text.trim().lines().nth(2).is_none() && FORM.is_match(text.as_bytes())
}
