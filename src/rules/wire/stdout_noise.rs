use crate::model::Language::{CSharp, Go, Java, Python, Rust, TypeScript};
use crate::model::{Cause, Level, Noise, Sink};
use crate::rules::property::Property;
use crate::rules::rule::{Check, Rule};

pub const RULE: Rule = Rule {
    id: "WIRE-002",
    name: "stdout-noise",
    level: Level::Warning,
    summary: "The server wrote text to stdout that is not protocol.",
    help: "Over stdio, stdout is for JSON-RPC messages alone. The TypeScript client 1.32.3 raises `onerror` \
        for such a line, and 2.6.0 for one that is JSON (reproduced); Claude Desktop and Cursor show \
        errors (reported). Text without a line feed of its own also destroys the reply that follows it. \
        The rule reports the first such line of each server.",
    causes: &[&CAUSE],
    properties: &[Property::OncePerServer, Property::ListedLast],
    checks: &[Check::Noise(check)],
};

const CAUSE: Cause = Cause {
    name: "stdout-noise",
    fix: "Write logs to stderr.",
    worded: &[
        (Go, "Log to stderr: `log.Printf` or `fmt.Fprintln(os.Stderr, ...)`, not `fmt.Println`."),
        (
            TypeScript,
            "Log with `console.error`, not `console.log`. Run `node` directly or `npm run --silent`, since npm \
        prints a banner.",
        ),
        (Python, "Log with `logging` or `print(..., file=sys.stderr)`."),
        (Java, "Point the console logger at `System.err`, and switch off any start-up banner."),
        (Rust, "Log with `eprintln!`, or give the subscriber `.with_writer(std::io::stderr)`."),
        (CSharp, "Set the console logger's `LogToStandardErrorThreshold` to `LogLevel.Trace`."),
    ],
};

fn check(Noise(line): &Noise, sink: &mut dyn Sink) {
    let message = "the server wrote text to stdout that is not protocol; the TypeScript client 1.32.3 raises an error for it (reproduced)";
    sink.push(RULE.finding(message).detail(line.clone()));
}
