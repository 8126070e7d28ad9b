//! Whether the name of a variable, a flag or a key says that its value is secret.

use std::sync::LazyLock;

use regex::bytes::Regex;

use crate::base::json::{bare_name, byte_regex};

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

/// Narrower than the names of secret variables: in an API's data, `key` and `next_page_token` are none.
pub fn is_credential(name: &str) -> bool {
    static NAME: LazyLock<Regex> = LazyLock::new(|| {
        let keys = "api|access|secret|private|signing|session|encryption|master|license|account|client|auth|app|\
            application|shared|subscription|admin|service|stream|write";
        let words = "token|secret|password|passwd|passphrase|passcode|credential|authorization|cookie|jwt|accesskeyid";
        let form = "string|value|text|plain|plaintext|binary|hash|pem|data|hex|encrypted|confirm|confirmation";
        let pass = "(^|db|smtp|ftp|mail|server|proxy|user|admin|root|auth|login|redis|mysql|pg)pass|pwd";
        byte_regex(&format!("(?-u)({words}|({keys})key|(recovery|backup)code|{pass})s?({form}|{WHICH})*$"))
    });
    let is_variable = name.contains('_') && !name.contains(char::is_lowercase);
    let bare = bare_name(name);
    (NAME.is_match(bare.as_bytes()) || (is_variable && is_secret_name(name))) && !is_other_token(&bare)
}

/// Whether a value that looks drawn at random is secret under this name, as under `stripe_key`.
pub fn may_be_credential(name: &str) -> bool {
    let bare = bare_name(name);
    let names_data = ["key", "publickey", "idempotencykey", "objectkey", "cachekey"].contains(&bare.as_str());
    let is_named = is_telling_name(name) || ["key", "keys", "secretid"].iter().any(|end| bare.ends_with(end));
    is_named && !names_data && !is_other_token(&bare)
}

fn is_other_token(bare: &str) -> bool {
    // Each word must be one of these: a `page_access_token` is a credential.
    static OTHER_TOKEN: LazyLock<Regex> = LazyLock::new(|| {
        let paging = "next|prev|previous|page|paging|pagination|continuation|continue|cursor|sync|forward|backward";
        let trading = "base|quote|buy|sell|from|to|native|reward|collateral|underlying";
        byte_regex(&format!(
            "(?-u)^(x|ms|amz|new|start|starting|list|result|results)*({paging})+token$|^({trading})tokens?$"
        ))
    });
    OTHER_TOKEN.is_match(bare.as_bytes())
}

/// A bare `token` may be a currency or a word of a text.
pub fn is_credential_value(name: &str, value: &str) -> bool {
    is_credential(name) && (value.len() >= 8 || !bare_name(name).starts_with("token"))
}

pub fn is_secret_header(name: &str) -> bool {
    is_credential(name) || (is_secret_name(name) && !name.ends_with("token"))
}

/// Whether a member of a credential only describes it, as its `name` and `created_at` do.
pub fn is_description(name: &str) -> bool {
    static NAME: LazyLock<Regex> = LazyLock::new(|| {
        let more = "symbol|address|status|state|kind|title|label|description|message|owner|user|username|login|email|\
            host|date|time|at|on|by|version|arn|slug|href|link|role|permission|algorithm|fingerprint";
        byte_regex(&format!("(?i-u)(^|[-_.])({ABOUT}|{more})s?$"))
    });
    static LAST_WORD: LazyLock<Regex> = LazyLock::new(|| byte_regex("(?-u)[A-Z][a-z]+$"));
    let last_word = LAST_WORD.find(name.as_bytes()).map_or(name.as_bytes(), |word| word.as_bytes());
    NAME.is_match(last_word)
}

/// Whether a cookie of this name signs its holder in, whatever else its value is used for.
pub fn is_session_cookie(name: &str) -> bool {
    let bare = bare_name(name);
    is_secret_name(name)
        || ["sess", "sid", "auth", "token", "jwt", "srf", "login"].iter().any(|part| bare.contains(part))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_of_secrets_are_told_from_others() {
        let secret = "GITHUB_TOKEN --api-key apiKey DB_PASSWORD key Authorization --accessKey DB_PASS API_KEY_PROD \
            SECRET_KEY_BASE MYSQL_PWD tool.key apiKeyProd STRIPE_KEY_LIVE TOKEN_2 TOKEN_FOR_ANDROID SECRET_FILE_PASSWORD";
        for name in secret.split(' ') {
            assert!(is_secret_name(name), "{name}");
        }
        let plain = "MAX_TOKENS monkey AUTHOR TOKEN_FILE PATH --bypass sortKey PWD OLDPWD SSH_AUTH_SOCK \
            TOKENIZERS_PARALLELISM AWS_ACCESS_KEY_ID tokenType";
        for name in plain.split(' ') {
            assert!(!is_secret_name(name), "{name}");
        }
    }

    #[test]
    fn credentials_are_told_from_an_api_s_other_data() {
        let secret = "page_access_token pagerduty_api_key nextcloud_password async_token status_page_token \
            SecretString api_keys password2 STRIPE_KEY clientSecretValue db_pass smtpPass db_pwd password_confirmation";
        for name in secret.split_whitespace() {
            assert!(is_credential(name), "{name}");
        }
        for name in
            "key next_page_token NextToken x-ms-continuation-token token_type sort_key bypass boarding_pass baseToken"
                .split(' ')
        {
            assert!(!is_credential(name), "{name}");
        }
    }
}
