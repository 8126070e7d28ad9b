//! The formats that the TypeScript clients assert, each as strict or as lenient as ajv-formats 3.0.1.

use std::net::{Ipv4Addr, Ipv6Addr};
use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Number, Value};

type Check<T> = fn(&T) -> bool;

/// A pattern for a whole string, compiled when it is first needed.
macro_rules! whole {
    ($($pattern:tt)*) => {{
        static FORM: LazyLock<Regex> = LazyLock::new(|| Regex::new(&format!("^(?:{})$", format!($($pattern)*))).expect("a pattern in the source compiles"));
        &*FORM
    }};
}

const HEX: &str = "[0-9a-fA-F]";
const ESCAPED: &str = "%[0-9a-fA-F]{2}";
/// RFC 3986's unreserved characters and sub-delimiters, for a class.
const PLAIN: &str = r"a-zA-Z0-9\-._~!$&'()*+,;=";
const SCHEME: &str = r"[a-zA-Z][a-zA-Z0-9+\-.]*:";

pub const OF_STRINGS: &[(&str, Check<str>)] = &[
    ("byte", |text| text.split(['\n', '\r', '\u{2028}', '\u{2029}']).any(is_base64)),
    ("date", is_date),
    ("date-time", |text| is_date_time(text, true)),
    ("duration", is_duration),
    ("email", is_email),
    ("hostname", is_hostname),
    ("ipv4", |text| text.parse::<Ipv4Addr>().is_ok()),
    ("ipv6", |text| text.parse::<Ipv6Addr>().is_ok()),
    ("iso-date-time", |text| is_date_time(text, false)),
    ("iso-time", |text| is_time(text, false)),
    ("json-pointer", |text| whole!("(/([^~/]|~[01])*)*").is_match(text)),
    ("json-pointer-uri-fragment", |text| {
        whole!(r"#(/([a-zA-Z0-9_\-.!$&'()*+,;:=@]|{ESCAPED}|~[01])*)*").is_match(text)
    }),
    ("regex", |text| {
        !text.match_indices(r"\Z").any(|(at, _)| at > 0 && !text[..at].ends_with('\\'))
            && regress::Regex::new(text).is_ok()
    }),
    ("relative-json-pointer", |text| whole!("(0|[1-9][0-9]*)(#|(/([^~/]|~[01])*)*)").is_match(text)),
    ("time", |text| is_time(text, true)),
    ("uri", |text| {
        whole!("{SCHEME}{}", after_scheme("", "")).captures(text).is_some_and(|parts| has_sound_host(&parts))
    }),
    ("uri-reference", |text| {
        whole!("(?:{SCHEME})?{}", after_scheme("\"", "?")).captures(text).is_some_and(|parts| has_sound_host(&parts))
    }),
    ("uri-template", is_uri_template),
    ("url", is_public_url),
    ("uuid", |text| whole!("(?i-u:urn:uuid:)?{HEX}{{8}}(-{HEX}{{4}}){{3}}-{HEX}{{12}}").is_match(text)),
];

pub const OF_NUMBERS: &[(&str, Check<Number>)] = &[
    ("int32", |number| {
        whole_number(number).is_some_and(|value| (f64::from(i32::MIN)..=f64::from(i32::MAX)).contains(&value))
    }),
    ("int64", |number| whole_number(number).is_some()),
];

pub fn is_asserted(format: &str) -> bool {
    OF_STRINGS.iter().any(|(name, _)| *name == format) || OF_NUMBERS.iter().any(|(name, _)| *name == format)
}

/// JSON Schema's name for a format that an API's description may spell in its own way.
pub fn usual_name(format: &str) -> String {
    let name = format.to_lowercase().replace('_', "-");
    let usual = match name.as_str() {
        "url" | "iri" => "uri",
        "uriref" | "uri-ref" | "url-reference" | "iri-reference" => "uri-reference",
        "url-template" => "uri-template",
        "datetime" | "date-time-rfc3339" | "rfc3339" => "date-time",
        "guid" | "uuid4" | "uuidv4" => "uuid",
        "idn-email" | "e-mail" => "email",
        "idn-hostname" | "host-name" => "hostname",
        "ip-address" => "ipv4",
        "base64" => "byte",
        _ => return name,
    };
    usual.to_owned()
}

/// Whether a value in an API's description has its format. One that cannot be checked allows any.
pub fn is_kept_by(format: &str, value: &Value) -> bool {
    let name = usual_name(format);
    match value {
        Value::String(text) => {
            let is_international = format.starts_with("iri") || format.starts_with("idn-");
            let text = text.replace(|letter: char| is_international && !letter.is_ascii(), "a");
            OF_STRINGS.iter().all(|(known, check)| *known != name || check(&text))
        }
        Value::Number(number) => OF_NUMBERS.iter().all(|(known, check)| *known != name || check(number)),
        _ => true,
    }
}

fn whole_number(number: &Number) -> Option<f64> {
    number.as_f64().filter(|value| value.fract() == 0.0)
}

fn is_base64(line: &str) -> bool {
    let data = line.trim_end_matches('=');
    line.len().is_multiple_of(4)
        && line.len() - data.len() <= 2
        && data.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/'))
}

fn is_date(text: &str) -> bool {
    whole!("[0-9]{{4}}-[0-9]{{2}}-[0-9]{{2}}").is_match(text) && text.parse::<jiff::civil::Date>().is_ok()
}

/// An offset may lack its colon or its minutes. A 60th second exists only at the end of a day in UTC.
fn is_time(text: &str, needs_zone: bool) -> bool {
    let form =
        whole!(r"([0-9]{{2}}):([0-9]{{2}}):([0-9]{{2}})(?:\.[0-9]+)?([zZ]|([+-])([0-9]{{2}})(?::?([0-9]{{2}}))?)?");
    let Some(parts) = form.captures(text) else { return false };
    let [hour, minute, second, zone_hour, zone_minute] = [1, 2, 3, 6, 7]
        .map(|group| parts.get(group).and_then(|digits| digits.as_str().parse::<i32>().ok()).unwrap_or(0));
    let sign = if parts.get(5).is_some_and(|sign| sign.as_str() == "-") { -1 } else { 1 };
    let utc_minute = minute - sign * zone_minute;
    let utc_hour = hour - sign * zone_hour - i32::from(utc_minute < 0);
    let is_leap = second <= 60 && matches!((utc_hour, utc_minute), (23 | -1, 59 | -1));
    let has_sound_zone = zone_hour < 24 && zone_minute < 60 && (!needs_zone || parts.get(4).is_some());
    has_sound_zone && (is_leap || (hour < 24 && minute < 60 && second < 60))
}

fn is_date_time(text: &str, needs_zone: bool) -> bool {
    let parts = text.split_once(|letter: char| matches!(letter, 't' | 'T') || letter.is_whitespace());
    parts.is_some_and(|(date, time)| is_date(date) && is_time(time, needs_zone))
}

/// Any unit may be left out, which RFC 3339 does not allow in the middle.
fn is_duration(text: &str) -> bool {
    let form = whole!("P([0-9]+W|([0-9]+Y)?([0-9]+M)?([0-9]+D)?(T([0-9]+H)?([0-9]+M)?([0-9]+S)?)?)");
    form.is_match(text) && !text.ends_with(['P', 'T'])
}

fn is_label(label: &str) -> bool {
    whole!("[a-zA-Z0-9]([a-zA-Z0-9-]*[a-zA-Z0-9])?").is_match(label)
}

fn is_email(text: &str) -> bool {
    let is_atom = |atom| whole!(r"[a-zA-Z0-9!#$%&'*+/=?^_`{{|}}~\-]+").is_match(atom);
    text.split_once('@').is_some_and(|(local, domain)| {
        local.split('.').all(is_atom) && domain.contains('.') && domain.split('.').all(is_label)
    })
}

fn is_hostname(text: &str) -> bool {
    let name = text.strip_suffix('.').unwrap_or(text);
    name.len() <= 253 && name.split('.').all(|label| label.len() <= 63 && is_label(label))
}

/// RFC 3986, but one slash is enough before an authority. `also` is allowed too, and `repeat` applies to the path.
fn after_scheme(also: &str, repeat: &str) -> String {
    let of = |more: &str| format!("(?:[{PLAIN}{more}]|{ESCAPED})");
    let (user, host, step, tail) = (of(":"), of(also), of(&format!("{also}:@/")), of(&format!("{also}:@/?")));
    let first = of(&format!("{also}:@"));
    let authority = format!(r"//?(?:{user}*@)?(?:\[(?<address>[^\]]*)\]|{host}*)(?::[0-9]*)?(?:/{step}*)?");
    format!(r"(?:{authority}|/?{first}{step}*){repeat}(?:\?{tail}*)?(?:#{tail}*)?")
}

fn has_sound_host(parts: &regex::Captures<'_>) -> bool {
    let is_sound =
        |address: &str| address.parse::<Ipv6Addr>().is_ok() || whole!(r"[vV]{HEX}+\.[{PLAIN}:]+").is_match(address);
    parts.name("address").is_none_or(|address| is_sound(address.as_str()))
}

fn is_uri_template(text: &str) -> bool {
    const VARIABLE: &str = r"(?:[a-zA-Z0-9_]|%[0-9a-fA-F]{2})+(?::[1-9][0-9]{0,3}|\*)?";
    whole!(r#"(?:[^\x00-\x20"'<>%\\^`{{|}}]|{ESCAPED}|\{{[+#./;?&=,!@|]?{VARIABLE}(?:,{VARIABLE})*\}})*"#)
        .is_match(text)
}

/// A web address on a public host: `localhost` and the private ranges are refused.
fn is_public_url(text: &str) -> bool {
    const LETTER: &str = r"a-zA-Z\u{a1}-\u{ffff}";
    let form = whole!(
        r"(?i-u:https?|ftp)://(?:\S+@)?(?:(?<address>[0-9]+(?:\.[0-9]+){{3}})|(?:[{LETTER}0-9]+(?:-[{LETTER}0-9]+)*\.)+[{LETTER}]{{2,}})(?::[0-9]{{2,5}})?(?:/\S*)?"
    );
    let is_public = |address: Ipv4Addr| {
        let [first, .., last] = address.octets();
        (1..224).contains(&first)
            && (1..255).contains(&last)
            && !(address.is_private() || address.is_loopback() || address.is_link_local())
    };
    form.captures(text)
        .is_some_and(|parts| parts.name("address").is_none_or(|address| address.as_str().parse().is_ok_and(is_public)))
}
