use crate::base::json::pointer::parent;
use crate::contract::{ChangeKind, ContractChange};
use crate::model::{Level, Outcome, Sink, ToolRecord};
use crate::rules::call::Call;
use crate::rules::property::Property;
use crate::rules::rule::{Check, Rule};

pub const RULE: Rule = Rule {
    id: "SHAPE-001",
    name: "shape-changed",
    level: Level::Warning,
    summary: "A result no longer has the shape that the snapshot observed.",
    help: "Callers parse a tool's JSON whether or not a schema describes it. For such a tool, `snapshot --observe` \
        saves the shape of what it returned, and `--baseline` and `diff` compare with that. It is a warning because \
        the shape rests on a few calls.\n\n\
        | Kind | Meaning |\n| --- | --- |\n\
        | `key-gone` | a key that was always there is missing |\n\
        | `key-renamed` | the same, and a new key has replaced it |\n\
        | `retyped` | a value has a type that it never had |\n\
        | `no-json` | the tool always returned JSON, and now no call does |\n\n\
        New keys, other data, an empty list and a null are no finding.",
    causes: &[],
    properties: &[
        Property::FixedInSource,
        Property::NeedsObservation,
        Property::AcceptedBySnapshot,
        Property::DeclaredLabel("observed"),
    ],
    checks: &[
        Check::Call(deviations),
        Check::Tool(no_json),
        Check::Changes(&[ChangeKind::KeyGone, ChangeKind::KeyRenamed, ChangeKind::Retyped, ChangeKind::NoJson]),
    ],
};

const FIX: &str = "Undo the change, or declare an `outputSchema`, which `mcpvouch infer` writes. If the change is \
    intended, accept it";

fn deviations(call: &Call<'_>, sink: &mut dyn Sink) {
    let Some(shape) = call.shape.filter(|_| call.gave_result() && !call.is_varied()) else { return };
    for payload in call.payloads {
        shape.deviations_of(*payload, &mut |deviation| {
            sink.offer(RULE.id, &deviation.pointer, &deviation.schema_pointer, &mut || {
                let ContractChange { kind, message, pointer, old, schema_pointers: [in_old, in_new], .. } =
                    ContractChange::of_deviation(None, &deviation);
                let finding = RULE.finding(message).kind(kind.name()).fix(FIX).declared(old);
                let finding = finding.at(pointer).in_schema(in_new.or(in_old)).actual((deviation.actual)());
                match kind {
                    // Another kind of object lacks them all at once.
                    ChangeKind::KeyGone => finding.problem(parent(&deviation.schema_pointer).to_owned()),
                    _ => finding,
                }
            });
        });
    }
}

fn no_json(tool: &ToolRecord, _: &Outcome, sink: &mut dyn Sink) {
    if tool
        .observed
        .as_ref()
        .is_some_and(|since| since.has_shape && !since.had_prose && since.compared == 0 && since.prose > 0)
    {
        sink.push(
            RULE.finding("the tool returned JSON when it was observed, and now only prose")
                .kind(ChangeKind::NoJson.name())
                .fix(FIX),
        );
    }
}
