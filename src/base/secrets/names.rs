//! Whether the name of a variable, a flag or a key says that its value is secret.

use std::sync::LazyLock;

use regex::bytes::Regex;

use crate::base::json::byte_regex;

const TELLING: &str =
    "token|secret|password|passwd|passphrase|credentials?|authorization|cookie|(api|access|secret|private)[-_]?key";
/// These tell only as words of their own.
const SHORT: &str = "key|auth|pass|pat|sig|signature";
/// What may follow a short word: which of several it is.
const WHICH: &str =
    r"prod|production|dev|test|staging|live|base|old|new|primary|secondary|value|b64|base64|ro|rw|v?\d+";
/// What makes a name be about a secret, not the secret.
const ABOUT: &str = "file|path|dir|url|uri|name|id|type|length|ttl|expiry|expires|header|env|var|count|limit|budget|enabled|\
    endpoint|prefix|mode|method|provider|store|storage|manager|helper|backend|scopes?|audience|issuer|domain|region|source|policy";

pub fn is_secret_name(name: &str) -> bool {
    static SHORT_NAME: LazyLock<Regex> =
        LazyLock::new(|| byte_regex(&format!(r"(?i-u)((^|[-_.])({SHORT})|[-_.]pwd|^(pg|db)pass)([-_]({WHICH}))*$")));
    is_telling_name(name) || SHORT_NAME.is_match(name.as_bytes())
}

/// Whether it is secret even as a key of a tool's arguments, where a `key` is most often none.
pub fn is_telling_name(name: &str) -> bool {
    static NAME: LazyLock<Regex> =
        LazyLock::new(|| byte_regex(&format!(r"(?-u)^.*(?i:{TELLING})(?<rest>\d*|[-_].*|[A-Z][a-z].*)$")));
    static IS_ABOUT: LazyLock<Regex> = LazyLock::new(|| byte_regex(&format!(r"(?i-u)(^|[-_])({ABOUT})([-_]|$)")));
    NAME.captures(name.as_bytes()).is_some_and(|found| !IS_ABOUT.is_match(&found["rest"]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_of_secrets_are_told_from_others() {
        let secret = "GITHUB_TOKEN --api-key apiKey DB_PASSWORD key Authorization --accessKey DB_PASS API_KEY_PROD \
            SECRET_KEY_BASE MYSQL_PWD tool.key apiKeyProd STRIPE_KEY_LIVE TOKEN_2 TOKEN_FOR_ANDROID SECRET_FILE_PASSWORD";
        secret.split(' ').for_each(|name| assert!(is_secret_name(name), "{name}"));
        let plain = "MAX_TOKENS monkey AUTHOR TOKEN_FILE PATH --bypass sortKey PWD OLDPWD SSH_AUTH_SOCK \
            TOKENIZERS_PARALLELISM AWS_ACCESS_KEY_ID tokenType";
        plain.split(' ').for_each(|name| assert!(!is_secret_name(name), "{name}"));
    }
}
