//! What changes to a reply did to a call, by comparison with the same call without them.

use std::collections::HashSet;
use std::time::Duration;

use bytes::Bytes;

use crate::base::Text;
use crate::generate::Role;
use crate::model::{AnsweredBy, Edit, FailureKind, Finding, Level, Tool, UpstreamEvidence, Variation, VariationKind};
use crate::rules::made_up_reply::{self, Kind};
use crate::rules::{Property, programming_error, rejection};
use crate::run::executor::CallRecord;
use crate::upstream::Refusal;

pub enum Verdict {
    Stands,
    /// It gave an error, as it may. That can hide what other changes do.
    Excused,
    Breaks(Vec<Finding>),
}

/// What the call does with no change.
#[derive(Default)]
pub struct Unchanged {
    /// The place and the message of each finding.
    faults: HashSet<(Text, Text)>,
    unanswered: usize,
    /// `None` too if it rests on an empty reply that was made with no file.
    reply: Option<Bytes>,
    pub duration: Duration,
}

impl Unchanged {
    pub fn of(record: &CallRecord) -> Self {
        let has_no_file = record.http.iter().any(|exchange| exchange.answered_by == AnsweredBy::NoFile);
        Self {
            faults: record.judged.batch.findings.iter().map(fault).collect(),
            unanswered: unanswered(record),
            reply: if has_no_file { None } else { record.reply.clone() },
            duration: record.judged.duration,
        }
    }

    /// The faults of the changed call that this one lacks.
    pub fn new_findings(&self, tool: &Tool, changed: CallRecord) -> Vec<Finding> {
        let did_without = Role::of(tool) == Role::Reader && self.reply.is_some() && changed.reply == self.reply;
        let mut findings = changed.judged.batch.findings;
        findings.retain(|finding| {
            let is_excused =
                finding.has(Property::RestatesToolError) || (did_without && finding.has(Property::NeedsChangedReply));
            finding.level > Level::Note && !is_excused && !self.faults.contains(&fault(finding))
        });
        findings
    }

    /// `changed` is the call with the changes of `set`, and `error` the one that it gave.
    pub fn compare(&self, tool: &Tool, set: &[&Variation], changed: CallRecord, error: Option<String>) -> Verdict {
        let edits = || set.iter().map(|variation| &variation.change.edit);
        let words: Vec<&str> = set.iter().map(|variation| variation.words.as_str()).collect();
        let upstream = UpstreamEvidence::new(&set[0].change.request, words.join(" and "));
        let kind = match set[0].kind {
            VariationKind::Described => Kind::Described,
            VariationKind::Likely => Kind::Likely,
            VariationKind::Possible => Kind::Possible,
            VariationKind::NullForAbsent => Kind::NullForAbsent,
        };
        let has_failed = !changed.judged.is_success;
        let has_led_astray = unanswered(&changed) > self.unanswered;
        let is_other_status = set.iter().any(|variation| variation.is_other_status);
        let still_polls = is_other_status && changed.judged.failure == Some(FailureKind::Timeout);
        let tells_status = is_other_status && error.as_ref().is_some_and(|error| is_in_words(error, tool, &changed));
        let mut findings = self.new_findings(tool, changed);

        // That an API can fail is not made up, so those findings stay what they are.
        if edits().all(|edit| edit.status().is_none()) {
            let only_fails = has_failed && findings.iter().all(|finding| finding.level != Level::Error);
            if has_led_astray || still_polls || (only_fails && (tells_status || edits().any(Edit::empties_list))) {
                return Verdict::Excused;
            }
            if only_fails {
                let at =
                    tool.output().zip(error.as_ref()).and_then(|(schema, text)| rejection::named_place(text, schema));
                findings = vec![made_up_reply::broken("gives an error", kind, upstream.clone()).at(at).detail(error)];
            }
            let mut origins: Vec<&str> = set.iter().map(|variation| variation.origin.as_str()).collect();
            origins.dedup();
            let recast = |finding: Finding| blame(finding, kind, &upstream).problem(origins.join(" and "));
            findings = findings.into_iter().map(recast).collect();
        }
        for finding in &mut findings {
            finding.evidence.upstream.get_or_insert_with(|| upstream.clone());
        }
        if findings.is_empty() { Verdict::Stands } else { Verdict::Breaks(findings) }
    }
}

/// Whether the tool has worded the error, and not its runtime or a validator that met a value which it lacks.
fn is_in_words(error: &str, tool: &Tool, call: &CallRecord) -> bool {
    let is_refusal = Refusal { error, is_of_output: false, http: &call.http, tool }.is_complaint();
    // Python's `Enum`, serde and Java.
    let lacks_member =
        [" is not a valid ", "unknown variant", "No enum constant"].iter().any(|words| error.contains(words));
    !is_refusal && !lacks_member && !programming_error::is_worded_by_runtime(error)
}

/// An error that depends on a made-up change is only a warning.
fn blame(finding: Finding, kind: Kind, upstream: &UpstreamEvidence) -> Finding {
    if finding.has(Property::LeavesRunIncomplete) {
        let detail = [Some(finding.message.to_string()), finding.evidence.detail.shown()];
        let detail = detail.into_iter().flatten().collect::<Vec<_>>().join("\n");
        made_up_reply::broken("gives no reply", kind, upstream.clone()).detail(detail)
    } else if finding.level == Level::Error {
        made_up_reply::recast(finding, kind, upstream.clone())
    } else {
        finding
    }
}

/// What a finding has in common with itself, whether or not a placeholder has made it a warning.
fn fault(finding: &Finding) -> (Text, Text) {
    let identity = finding.identity();
    (identity.place, identity.message)
}

fn unanswered(record: &CallRecord) -> usize {
    record.http.iter().filter(|exchange| matches!(exchange.answered_by, AnsweredBy::Nothing { .. })).count()
}
