//! The list of all rules, and the way from an ID to its rule.

use super::property::Property;
use super::rule::{Check, Rule};
use super::{breaking, calls, cover, expect, host, ignore, input, leak, port, request, schema, shape, upstream, wire};
use crate::base::{Error, Result};
use crate::model::{Finding, Level, Novelty};

/// In the order of the manual.
pub const ALL: &[&Rule] = &[
    &schema::output_schema::RULE,
    &expect::expectation::RULE,
    &expect::blind_assertion::RULE,
    &calls::call_failed::RULE,
    &calls::no_reply::RULE,
    &calls::failed_validation::RULE,
    &calls::error_as_success::RULE,
    &calls::programming_error::RULE,
    &calls::hidden_failure::RULE,
    &calls::absent_arguments::RULE,
    &request::unescaped_segment::RULE,
    &leak::own_secret::RULE,
    &input::input_schema::RULE,
    &input::invalid_input_schema::RULE,
    &wire::unreadable_reply::RULE,
    &wire::stdout_noise::RULE,
    &wire::unreachable_tool::RULE,
    &wire::malformed_list::RULE,
    &wire::malformed_result::RULE,
    &wire::wrong_id::RULE,
    &wire::reply_to_notification::RULE,
    &wire::malformed_handshake::RULE,
    &host::tool_name_too_long::RULE,
    &host::tool_name_characters::RULE,
    &host::duplicate_tool_name::RULE,
    &host::array_without_items::RULE,
    &host::root_combinator::RULE,
    &host::property_name_characters::RULE,
    &host::empty_description::RULE,
    &host::enum_values::RULE,
    &host::older_dialect::RULE,
    &host::image_type::RULE,
    &host::missing_properties::RULE,
    &port::format_violation::RULE,
    &port::dialect::RULE,
    &port::regex_dialect::RULE,
    &port::shared_id::RULE,
    &port::boolean_subschema::RULE,
    &port::tuple_keywords::RULE,
    &port::nullable_without_type::RULE,
    &port::error_with_payload::RULE,
    &port::big_integer::RULE,
    &port::empty_content::RULE,
    &port::leftover_tag::RULE,
    &port::refused_keyword::RULE,
    &port::lost_reply::RULE,
    &breaking::tool_removed::RULE,
    &breaking::output_field_lost::RULE,
    &breaking::output_widened::RULE,
    &breaking::input_narrowed::RULE,
    &breaking::no_longer_read_only::RULE,
    &breaking::undecided_change::RULE,
    &breaking::snapshot_out_of_date::RULE,
    &breaking::stopped_working::RULE,
    &breaking::guidance_changed::RULE,
    &breaking::requests_changed::RULE,
    &breaking::result_changed::RULE,
    &upstream::made_up_reply::RULE,
    &upstream::stale_recording::RULE,
    &upstream::bypassed_stand_in::RULE,
    &upstream::refused_reply::RULE,
    &shape::shape_changed::RULE,
    &cover::unchecked_tool::RULE,
    &cover::coverage_floor::RULE,
    &ignore::stale_ignore::RULE,
];

pub(super) fn by_id(id: &str) -> Option<&'static Rule> {
    ALL.iter().copied().find(|rule| rule.id == id)
}

/// The rule with this ID or name.
pub fn find(id: &str) -> Result<&'static Rule> {
    let found = ALL.iter().find(|rule| rule.id.eq_ignore_ascii_case(id) || rule.name == id);
    found.copied().ok_or_else(|| Error::new(format!("unknown rule `{id}`")).suggest(id, ALL.iter().map(|rule| rule.id)))
}

/// Whether the rule with this ID declares the property.
pub fn has(id: &str, property: Property) -> bool {
    by_id(id).is_some_and(|rule| rule.has(property))
}

/// The ID of a rule that a suite may ignore or give a level.
pub fn adjustable(id: &str) -> Result<&'static str> {
    let rule = find(id)?;
    if rule.has(Property::LeavesRunIncomplete) {
        return Err(Error::new(format!("{} cannot be ignored or given a level", rule.id))
            .help("a test that got no reply has checked nothing; `skip` it instead"));
    }
    Ok(rule.id)
}

impl Finding {
    /// Whether its rule declares the property.
    pub fn has(&self, property: Property) -> bool {
        has(&self.rule, property)
    }

    fn is_of_family(&self, families: &[&str]) -> bool {
        self.rule.split_once('-').is_some_and(|(family, _)| families.contains(&family))
    }

    /// Whether it tells of a difference from the baseline.
    pub fn is_since_baseline(&self) -> bool {
        self.is_of_family(&["BREAK", "SHAPE"])
    }

    /// Whether a baseline may list it as known: it is about the server, and not about the baseline or the run.
    pub fn can_be_known(&self) -> bool {
        !self.is_since_baseline() && !self.is_of_family(&["COVER", "IGNORE"])
    }

    /// Whether any run finds it, whichever calls it makes.
    pub fn is_of_declaration(&self) -> bool {
        let reads_list =
            |check: &Check| matches!(check, Check::Declaration(_) | Check::Listing(_) | Check::Neighbours(_));
        by_id(&self.rule).is_some_and(|rule| !rule.checks.is_empty() && rule.checks.iter().all(reads_list))
    }

    /// Whether the line to edit is in the server's source.
    pub fn is_in_source(&self) -> bool {
        self.has(Property::FixedInSource)
            || (self.about.pointer.is_some() && self.has(Property::FixedInSourceIfAtField))
    }

    /// Whether the baseline shows that the server did not have this fault before.
    pub fn is_new(&self) -> bool {
        self.is_since_baseline() || (self.novelty == Some(Novelty::New) && self.level == Level::Error)
    }

    /// What reports call `evidence.declared`.
    pub fn declared_label(&self) -> &'static str {
        if self.evidence.previous.is_some() {
            return "new";
        }
        for property in by_id(&self.rule).map_or(&[][..], |rule| rule.properties) {
            if let Property::DeclaredLabel(label) = property {
                return label;
            }
        }
        "declared"
    }
}
