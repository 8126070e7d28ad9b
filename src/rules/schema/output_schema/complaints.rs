//! Recognises the cause in the words of the validator that a server's SDK uses: zod, pydantic, Python's
//! jsonschema, the two for Go, and networknt for Java.

use std::sync::LazyLock;

use regex::bytes::Regex;

use super::causes;
use crate::base::json;
use crate::model::Cause;
use crate::rules::rejection;
use crate::schema::Schema;

const SEARCHED_TEXT: usize = 20_000;

/// Of two that fit one complaint, the earlier is the more specific.
const FORMS: &[(&Cause, &str)] = &[
    (
        &causes::EXTRA_PROPERTY,
        r"(?i)unrecognized.keys?|additional propert|extra inputs are not permitted|is not defined in the schema",
    ),
    (
        &causes::REQUIRED_OMITTED,
        r#"received"?:? "?undefined|: "?Required\b|Field required|required property|missing propert"#,
    ),
    (&causes::NON_FINITE_NUMBER, r#"received"?:? "?(?i:nan|infinity)\b|finite number"#),
    (
        &causes::NULL_NOT_ALLOWED,
        r#"received"?:? "?null\b|None is not of type|input_type=NoneType|has type "null"|got null\b|null found"#,
    ),
    (
        &causes::NUMBER_AS_STRING,
        r#"-?[\d.]+ has type "string", want "(integer|number)"|'-?[\d.]+' is not of type '(integer|number)'"#,
    ),
    (
        &causes::ENUM_VALUE,
        r"(?i)invalid.enum.value|invalid option|is not one of|must be one of|does not equal any of|type=(literal_error|enum)\b|in the enumeration",
    ),
    (&causes::PATTERN_MISMATCH, r"match (the )?(pattern|regex|regular expression)|' does not match '"),
    (
        &causes::OUT_OF_BOUNDS,
        r"Too (small|big)|too_(small|big|short|long)|(greater|less) than|is too (short|long)|(minimum|maximum)\b",
    ),
    (
        &causes::WRONG_TYPE,
        r#"[Ee]xpected \w+, received|is not of type|has type "|got \w+, want|\w+ found, \[?\w+.* expected|Input should be a valid"#,
    ),
];

/// That of the first complaint in the error's text, since the finding is at that one's field.
pub fn cause(text: &str, schema: Option<&Schema>) -> &'static Cause {
    static PATTERNS: LazyLock<Vec<Regex>> =
        LazyLock::new(|| FORMS.iter().map(|(_, form)| json::byte_regex(&format!("(?-u){form}"))).collect());
    static END: LazyLock<Regex> = LazyLock::new(|| json::byte_regex(r"(?-u)\n|; |, [\w./\[\]]+: "));
    // FastMCP's words for a result that is no object have a fix of their own in `SERVER_REJECTED`.
    if rejection::is_of_missing_content(text) && !text.contains("must be a dict") {
        return &causes::MISSING;
    }
    let text = &text.as_bytes()[..text.len().min(SEARCHED_TEXT)];
    let Some(first) = PATTERNS.iter().filter_map(|pattern| pattern.find(text)).min_by_key(|found| found.start()) else {
        return &causes::SERVER_REJECTED;
    };
    let complaint = &text[first.start()..END.find_at(text, first.end()).map_or(text.len(), |end| end.start())];
    let fitting = FORMS.iter().zip(PATTERNS.iter()).find(|(_, pattern)| pattern.is_match(complaint));
    let cause = fitting.map_or(&causes::SERVER_REJECTED, |((cause, _), _)| *cause);
    let wants_list = String::from_utf8_lossy(complaint).ends_with("array\"");
    let declares_bytes = || schema.is_some_and(|schema| schema.document().to_string().contains(r#""maximum":255"#));
    if *cause == causes::WRONG_TYPE && wants_list && declares_bytes() { &causes::BYTES } else { cause }
}
