//! What is kept of a call once it is judged.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use super::policy_sink::Batch;
use super::since::Sign;
use crate::expect::template::Captured;
use crate::model::{FailureKind, Finding, Hindrance, Obstacle, Returned, Tool};
use crate::rules::Property;
use crate::schema::coverage::Reached;

/// All that is kept of a call. The reply itself is not.
#[derive(Default)]
pub struct Judged {
    pub batch: Batch,
    pub failure: Option<FailureKind>,
    /// It ran out of time while it waited for another reply than a file can give.
    pub is_endless: bool,
    /// Also where that is excused, so that there is no `failure`.
    pub lacks_reply: bool,
    pub is_success: bool,
    /// It failed on a mask in a recording, so nothing of it was judged.
    pub lacks_secret: bool,
    pub returned: Option<Returned>,
    pub duration: Duration,
    pub captured: Captured,
    pub usage: Option<Usage>,
}

/// What a call has shown of its tool.
pub struct Usage {
    pub tool: Arc<Tool>,
    /// `None` if no result was judged against the output schema.
    pub reached: Option<Reached>,
    pub error: Option<String>,
    /// The arguments that got that error.
    pub refused: Option<String>,
    pub(super) sign: Option<Sign>,
    pub is_success: bool,
    /// A request of the call that no upstream file answered.
    pub unanswered: Option<String>,
    pub lacks_secret: bool,
    /// An OpenAPI file answered a request of the call.
    pub is_described: bool,
    /// Why its result, or the lack of one, says nothing about the tool.
    pub hindrance: Option<Hindrance>,
    pub is_sandboxed: bool,
}

impl Judged {
    /// Whether it has a finding, be it an ignored one.
    pub fn is_faulty(&self) -> bool {
        !self.batch.findings.is_empty() || self.batch.ignored > 0
    }

    /// Whether it gave a result, or an error that only a request can have led to.
    pub fn got_through(&self) -> bool {
        self.is_success || self.usage.as_ref().and_then(|usage| Obstacle::of(usage.error.as_ref()?)).is_some()
    }

    /// For a sound result on a reply made with no file. `control` is the same call with an API that has failed all along.
    pub fn take_faults_of(&mut self, control: Self) {
        let of_values = |all: &[Finding]| -> Vec<Finding> {
            all.iter().filter(|finding| finding.has(Property::AboutResultValues)).cloned().collect()
        };
        let (findings, ignored_findings) =
            (of_values(&control.batch.findings), of_values(&control.batch.ignored_findings));
        if !findings.is_empty() || !ignored_findings.is_empty() {
            self.batch = Batch { findings, ignored_findings, ..Batch::default() };
            self.keep_confirmed(Some(control), None);
        }
    }

    /// Its result rests on an earlier reply that was made with no file.
    pub fn leave_unchecked(&mut self, hindrance: Option<Hindrance>) {
        if let Some(usage) = &mut self.usage {
            (usage.reached, usage.hindrance) = (None, hindrance);
        }
    }

    /// For a call that follows a reply made with no file. Keeps the findings that `control`, the same call with an API
    /// that has failed all along, shows too.
    pub fn keep_confirmed(&mut self, control: Option<Self>, hindrance: Option<Hindrance>) {
        let suspected = std::mem::take(&mut self.batch);
        let known: HashSet<_> =
            suspected.findings.iter().chain(&suspected.ignored_findings).map(Finding::identity).collect();
        let Self { mut batch, usage: confirming, .. } = control.unwrap_or_default();
        batch.findings.retain(|finding| known.contains(&finding.identity()));
        batch.ignored_findings.retain(|finding| known.contains(&finding.identity()));
        if batch.ignored_findings.is_empty() {
            (batch.ignored, batch.matched) = Default::default();
        }
        self.batch = batch;
        let is_confirmed = self.is_faulty();
        let Some(usage) = &mut self.usage else { return };
        if is_confirmed && let Some(reached) = confirming.and_then(|usage| usage.reached) {
            (usage.reached, usage.hindrance) = (Some(reached), None);
        } else if !is_confirmed && suspected.findings.iter().any(|finding| finding.has(Property::AboutResultValues)) {
            (usage.reached, usage.hindrance) = (None, usage.hindrance.take().or(hindrance));
        }
    }

    pub(super) fn note_lack_of_secret(&mut self) {
        self.lacks_secret = true;
        if let Some(usage) = &mut self.usage {
            usage.lacks_secret = true;
        }
    }
}

impl Usage {
    /// A snapshot has observed the tool outside the sandbox, so what it does inside says nothing of a change.
    pub fn apart_from_snapshot(self) -> Self {
        Self { sign: None, ..self }
    }

    /// What came of a changed reply says nothing of whether the tool works.
    pub fn for_coverage_only(self) -> Self {
        Self { is_success: false, sign: None, ..self }
    }
}
