use crate::base::json;
use crate::model::{Cause, Level, LoggedSecrets, Sink};
use crate::rules::call::Call;
use crate::rules::property::Property;
use crate::rules::rule::{Check, Rule};

pub const RULE: Rule = Rule {
    id: "LEAK-001",
    name: "own-secret",
    level: Level::Warning,
    summary: "The server writes its own secret to stderr, or into a result.",
    help: "Hosts keep a server's stderr in log files, which users attach to bug reports (kind `stderr`). A result or an \
        error goes to the model and its provider (kind `result`).\n\n\
        A secret is the value of a variable with a name such as `API_KEY` or `DB_PASSWORD`, or the password in a URL, in \
        the environment of a server that mcpvouch starts. It must appear whole, so `sk-…1234` is no finding. Neither is \
        a value under 8 characters, a plain word, a public key, or a secret that the call itself has sent. A made-up key \
        shows the leak as well as a real one. Reports name the variable, and never its value.",
    causes: &[&LOGGED, &RETURNED],
    properties: &[Property::FixedInSource, Property::OncePerServer, Property::SpansTools],
    checks: &[Check::LoggedSecrets(logged), Check::Call(returned)],
};

const LOGGED: Cause = Cause {
    name: "secret-logged",
    fix: "Log only whether it is set. Of a failed request, log the status and the message, not its URL or the whole error object.",
    worded: &[],
};

const RETURNED: Cause = Cause {
    name: "secret-returned",
    fix: "Take it out of the text. If it is in a URL that an error quotes, send it in a header, or cut off the query.",
    worded: &[],
};

const PROBLEM: &str = "the server gives away a secret of its own";

fn logged(secrets: &LoggedSecrets, sink: &mut dyn Sink) {
    let Some(line) = secrets.values().next() else { return };
    let finding = RULE.finding(format!("the server wrote the secret in {} to stderr", listed(secrets.keys())));
    sink.push(finding.kind("stderr").caused_by(&LOGGED).problem(PROBLEM.to_owned()).detail(line.clone()));
}

fn returned(call: &Call<'_>, sink: &mut dyn Sink) {
    if !call.leaked.is_empty() {
        let what = if call.is_error() { "error" } else { "result" };
        let finding = RULE.finding(format!("the tool's {what} holds the secret in {}", listed(call.leaked.iter())));
        sink.push(finding.kind("result").caused_by(&RETURNED).problem(PROBLEM.to_owned()));
    }
}

fn listed<'a>(variables: impl Iterator<Item = &'a String>) -> String {
    json::cut(&variables.map(|name| format!("`{name}`")).collect::<Vec<_>>().join(", "), 200)
}
