use std::sync::LazyLock;

use regex::bytes::Regex;
use serde_json::Value;

use crate::base::json::{self, byte_regex};
use crate::model::{AnsweredBy, Cause, HttpExchange, Level, Sink};
use crate::rules::call::Call;
use crate::rules::property::Property;
use crate::rules::rule::{Check, Rule};

pub const RULE: Rule = Rule {
    id: "CALL-005",
    name: "programming-error",
    level: Level::Warning,
    summary: "A valid call ends in a programming error.",
    help: "The arguments satisfy the `inputSchema`, and the error is the language's own: `KeyError: 'name'`, \
        `Cannot read properties of undefined`, `… is not a function`, a nil dereference and their like. It came before any \
        request, or on replies of the API with no made-up value.\n\n\
        A refusal in words is no finding, even as a `TypeError`. Neither is a failed lookup of an argument's own value, a \
        variable that is not set, an error that the API has sent, or one of a tool that runs the code it is given. Where \
        CALL-001 or BREAK-008 reports the tool's failure, this rule is silent.",
    causes: &[&CAUSE],
    properties: &[
        Property::FixedInSource,
        Property::AboutFailedCall,
        Property::RestatesToolError,
        Property::YieldsToFailedCall,
        Property::SpansTools,
    ],
    checks: &[Check::Call(check)],
};

const CAUSE: Cause = Cause {
    name: "programming-error",
    fix: "Fix the tool's code. If it cannot serve these arguments, exclude them in its `inputSchema`, or refuse them in words.",
    worded: &[],
};

const MAX_TEXT: usize = 20_000;

/// As the runtimes word them, since a server may raise a `TypeError` on purpose. A group is the name that was not found.
const FORMS: &[&str] = &[
    // JavaScript
    r"Cannot (?:read|set) propert(?:y '[^']*'|ies) of (?:undefined|null)",
    r"Cannot (?:destructure property|convert undefined or null to object|use 'in' operator|access '\w+' before initialization)",
    r#"(?:^|: | - |:")((?:[\w$.?]|\([^()\n]*\)|\[[^\]\n]*\])+) is not (?:a function|a constructor|(?:async )?iterable)"#,
    r#"(?:^|: | - |:")([A-Za-z_$][\w$]*) is not defined(?:\.?$|"| in ES module)"#,
    r"Maximum call stack size exceeded|Reduce of empty array with no initial value|Cannot mix BigInt and other types",
    r"(?:undefined|null) is not an object \(evaluating|Assignment to constant variable|Converting circular structure to JSON",
    r"Do not know how to serialize a BigInt|Body is unusable|argument must be of type string[^\n]{0,80}Received undefined",
    // Python, whose SDKs send a `KeyError` as the bare key
    r#"KeyError(?:: |\()['"]([\w.-]+)['"]"#,
    r"KeyError: (\d+)$",
    r"^(?:(?:Error|Failed to)\b[^:\n]{0,80}: )?'([\w.-]+)'$",
    r"(?:list|tuple) index out of range|values to unpack \(expected|maximum recursion depth exceeded|offset-naive and offset-aware",
    r"a bytes-like object is required|expected str instance|cannot be interpreted as an integer|from a running event loop",
    r"(?:'\w+' object|module '[\w.]+'|type object '\w+') has no attribute '(\w+)'",
    r"'\w+' object (?:is not (?:subscriptable|iterable|callable|a mapping)|does not support item assignment)",
    r"name '(\w+)' is not defined|cannot access local variable|referenced before assignment",
    r"\(\) (?:got an unexpected keyword argument|got multiple values for|missing \d+ required|takes (?:from \d+ to )?\d+ positional)",
    r"argument after \*\*? must be|unsupported operand type|can only concatenate|not supported between instances of",
    r"(?:list|string|tuple) indices must be|is not JSON serializable|unhashable type|can't be used in 'await'",
    r"(?:object|argument) of type '\w+' (?:has no len|is not iterable)|must be [^\n]{0,80}not '?NoneType",
    // Go, Java, .NET, Rust, Ruby and PHP
    r"nil pointer dereference|assignment to entry in nil map|interface conversion: |runtime error: (?:(?:index|slice bounds) out of range|integer divide by zero)",
    r#"NullPointerException(?:$|: (?:null|Cannot))|Cannot invoke "[^"]+" because|cannot be cast to class"#,
    r#"Cannot read (?:field "\w+"|the array length) because|Index \d+ out of bounds for length|lateinit property \w+ has not"#,
    r"Object reference not set to an instance|called `Option::unwrap\(\)` on a `None` value",
    r"undefined method \S+ for nil|Call to a member function \w+\(\) on null",
];

static FORM: LazyLock<Regex> = LazyLock::new(|| byte_regex(&format!("(?m-u){}", FORMS.join("|"))));

pub fn is_worded_by_runtime(error: &str) -> bool {
    FORM.is_match(error.trim().as_bytes())
}

fn check(call: &Call<'_>, sink: &mut dyn Sink) {
    if call.gave_result() || !call.http.iter().all(is_real) || call.rejection().is_some() {
        return;
    }
    let mut texts = call.error_texts().map(|text| json::cut(&text, MAX_TEXT)).chain(call.error_in_prose());
    if let Some(text) = texts.find(|text| is_own_bug(text.trim(), call))
        && is_valid(call)
        && !takes_code(call.arguments)
    {
        let message = "a valid call ends in a programming error";
        sink.push(RULE.finding(message).problem(message.to_owned()).detail(json::cut(&text, 600)));
    }
}

fn is_real(exchange: &HttpExchange) -> bool {
    let is_given = matches!(
        exchange.answered_by,
        AnsweredBy::Api | AnsweredBy::Description | AnsweredBy::Recording { is_same_request: true }
    );
    is_given && exchange.placeholders.is_empty() && exchange.changes.is_empty()
}

fn is_valid(call: &Call<'_>) -> bool {
    let (Some(tool), Value::Object(_)) = (call.tool, call.arguments) else { return false };
    tool.input().is_none_or(|schema| json::with_node(call.arguments, |node| schema.conforms(node)) == Some(Some(true)))
}

fn is_own_bug(text: &str, call: &Call<'_>) -> bool {
    static RELAYED: LazyLock<Regex> = LazyLock::new(|| {
        byte_regex(r"(?i-u)\b(status|http|api error|code)\W{0,3}(code\W{0,3})?[45]\d\d\b|internal server error")
    });
    let Some(found) = FORM.captures(text.as_bytes()) else { return false };
    let Some(whole) = found.get(0) else { return false };
    let said = String::from_utf8_lossy(whole.as_bytes());
    let is_from_api = RELAYED.is_match(&text.as_bytes()[..whole.start()])
        || call
            .http
            .iter()
            .any(|exchange| exchange.status >= 400 && exchange.received.body_holds(said.trim_start_matches(": ")));
    let name = found.iter().skip(1).flatten().next().map(|name| String::from_utf8_lossy(name.as_bytes()));
    !is_from_api && name.is_none_or(|name| !is_refused_name(&name, &said, call))
}

/// Whether the name that was not found is a variable that is not set, or comes from the caller.
fn is_refused_name(name: &str, said: &str, call: &Call<'_>) -> bool {
    let is_variable = name.contains('_') && !name.contains(char::is_lowercase);
    let inputs = call.tool.and_then(|tool| tool.declaration.input_schema.as_ref()?.get("properties"));
    // "owner is not defined" may well be a refusal.
    let names_an_argument =
        said.ends_with(&format!("{name} is not defined")) && inputs.is_some_and(|all| all.get(name).is_some());
    is_variable || names_an_argument || holds(call.arguments, &name.to_lowercase())
}

fn holds(value: &Value, word: &str) -> bool {
    match value {
        Value::Object(members) => members.values().any(|member| holds(member, word)),
        Value::Array(items) => items.iter().any(|item| holds(item, word)),
        Value::String(text) => {
            let text = text.to_lowercase();
            text == word
                || text.split(|letter: char| !letter.is_alphanumeric() && letter != '_').any(|part| part == word)
        }
        other => word.parse::<Value>().is_ok_and(|spelled| spelled == *other),
    }
}

/// Its errors are those of the code that was made up for it.
fn takes_code(arguments: &Value) -> bool {
    static NAME: LazyLock<Regex> = LazyLock::new(|| {
        byte_regex(
            r"(?-u)^((source|js|python)?code|expr|func|fn|formula|template|program|statement)$|(script|expression|snippet|function)$",
        )
    });
    let mut members = arguments.as_object().into_iter().flatten();
    members.any(|(key, value)| value.is_string() && NAME.is_match(json::bare_name(key).as_bytes()))
}
