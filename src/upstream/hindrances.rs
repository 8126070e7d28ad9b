//! What one process of a server has got in the place of what it needs, and when.

use crate::model::Hindrance;

#[derive(Clone, Default)]
pub struct Hindrances {
    /// Before its first call.
    pub at_start: Option<Hindrance>,
    /// Since its latest call began.
    pub in_call: Option<Hindrance>,
    pub at_any_time: Option<Hindrance>,
    /// It may have kept something of such a reply.
    pub had_no_file_reply: bool,
    was_called: bool,
}

impl Hindrances {
    pub(super) fn begin_call(&mut self) {
        (self.was_called, self.in_call) = (true, None);
    }

    /// Of several, a refused connection is the likelier cause of what follows.
    pub(super) fn add(&mut self, hindrance: Hindrance) {
        let is_refusal = matches!(hindrance, Hindrance::Refused(_));
        self.had_no_file_reply |= !is_refusal;
        let now = if self.was_called { &mut self.in_call } else { &mut self.at_start };
        for known in [now, &mut self.at_any_time] {
            if known.is_none() || (is_refusal && matches!(known, Some(Hindrance::NoFile(_)))) {
                *known = Some(hindrance.clone());
            }
        }
    }
}
