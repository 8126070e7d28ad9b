//! The baseline of a run: reading it before the calls, and afterwards replaying it or writing it anew.

use std::path::Path;

use indexmap::IndexSet;
use serde_json::json;

use super::snapshot;
use crate::base::json::pointer;
use crate::base::{Error, Result, Text, secrets};
use crate::baseline::Folder;
use crate::config::{self, Settings};
use crate::contract::Baseline;
use crate::judge::Collector;
use crate::model::{Declarations, Level, Outcome};
use crate::report::{count, some_of};
use crate::rules::{self, Property};
use crate::run::{Plan, baseline};

/// The name of the baseline folder beside the suite with this stem.
pub fn folder_for(stem: &str) -> String {
    format!("{stem}-baseline")
}

#[derive(Default)]
pub struct Opened {
    snapshot: Option<Baseline>,
    folder: Option<Folder>,
    is_accepting: bool,
}

impl Opened {
    /// A snapshot file that is to be accepted is written anew here, and the run is then compared with it.
    pub fn open(settings: &Settings, accepts: bool) -> Result<Self> {
        let Some(path) = &settings.baseline else {
            if !accepts {
                return Ok(Self::default());
            }
            let keys = format!("offline: true\nexplore: true\nbaseline: {}", folder_for("mcpvouch"));
            return Err(Error::new("`--accept` writes the baseline, and none is set").help(format!(
                "pass `--baseline FOLDER`, or add these keys to {}:\n\n{keys}",
                config::DEFAULT_FILES[0]
            )));
        };
        if accepts && settings.record.is_some() {
            return Err(Error::new("a baseline is made offline, so `--accept` does not go with `--record`")
                .help("record first, and then run again with `--accept`"));
        }
        if !config::is_baseline_folder(path) {
            if accepts {
                snapshot::write_anew(settings, path)?;
            }
            let snapshot = Baseline::read(path, |observes| settings.snapshot_command(path, observes))?;
            return Ok(Self { snapshot: Some(snapshot), ..Self::default() });
        }
        let folder = Folder::read(path)?;
        if folder.servers.is_empty() && !accepts {
            return Err(Error::new(format!("there is no baseline in {}", path.display()))
                .help(format!("`{}` writes one", settings.accept_command())));
        }
        let mut snapshot = None;
        if !folder.servers.is_empty() {
            snapshot = Some(Baseline::read(&Folder::snapshot_in(path), |_| settings.accept_command())?);
        }
        Ok(Self { snapshot, folder: Some(folder), is_accepting: accepts })
    }

    /// What the run's declarations are compared with.
    pub fn snapshot(&self) -> Option<&Baseline> {
        if self.is_accepting { None } else { self.snapshot.as_ref() }
    }

    /// Follows the run's other calls. Returns what it has written, for the user, if it has come to that.
    pub fn finish(&self, plan: &Plan<'_>, collector: &mut Collector) -> Result<Option<String>> {
        // While a run records, the server reaches its real API.
        let Some(folder) = self.folder.as_ref().filter(|_| plan.settings.record.is_none()) else { return Ok(None) };
        if !self.is_accepting {
            baseline::replay(plan, folder, collector)?;
            baseline::enter_known(plan, folder, collector)?;
            return Ok(None);
        }
        let Some(accepted) = baseline::accept(plan, folder, self.snapshot.as_ref(), collector)? else {
            return Ok(None);
        };
        baseline::enter_known(plan, &accepted.folder, collector)?;
        let calls = accepted.folder.servers.values().map(|kept| kept.calls.calls.len()).sum();
        let (name, calls) = (shown(&folder.path), count(calls, "call"));
        Ok(Some(if folder.servers.is_empty() {
            format!("wrote {name} with {calls}")
        } else if accepted.changed.is_empty() {
            format!("{name} is up to date, with {calls}")
        } else {
            format!("updated {name}, which now has {calls}. Review and commit: {}", some_of(accepted.changed, 12, ", "))
        }))
    }
}

pub fn shown(path: &Path) -> String {
    let here = std::env::current_dir().and_then(dunce::canonicalize).unwrap_or_default();
    path.strip_prefix(here).unwrap_or(path).display().to_string()
}

/// The `ignore` entries for the errors that no baseline takes in, if there are any.
pub fn entries_to_paste(outcome: &Outcome) -> Option<String> {
    let mut entries = IndexSet::new();
    for finding in outcome.findings.iter().filter(|finding| finding.level == Level::Error) {
        if rules::adjustable(&finding.rule).is_err() || finding.has(Property::EnforcesFloor) {
            continue;
        }
        let text = |text: &Option<Text>| text.as_ref().map(Text::to_string);
        let server = if outcome.servers.len() > 1 { text(&finding.about.server) } else { None };
        let at = text(&finding.about.pointer).map(|at| pointer::generalised(&at));
        let mut entry = json!({"rule": finding.rule});
        for (key, value) in [("server", server), ("tool", text(&finding.about.tool)), ("pointer", at)] {
            if let Some(value) = value {
                entry[key] = config::write::literal(&value.into());
            }
        }
        entry["reason"] = "not fixed yet".into();
        entries.insert(entry);
    }
    if entries.is_empty() {
        return None;
    }
    let yaml = config::write::yaml(&json!({"ignore": Vec::from_iter(entries)}), 0);
    let file = config::DEFAULT_FILES[0];
    Some(format!(
        "A baseline takes in no breach of a schema or of the protocol. Fix those above, or add to {file}:\n\n{yaml}"
    ))
}

/// What no successful call of a baseline covers.
#[derive(Default)]
pub struct Gaps {
    pub tools: Vec<String>,
    /// Each as `TOOL.NAME`, of the other tools.
    pub arguments: Vec<String>,
}

pub fn gaps(folder: &Folder, declarations: &Declarations) -> Gaps {
    let mut gaps = Gaps::default();
    for ((server, tool), declaration) in declarations {
        let calls = folder.servers.get(server).into_iter().flat_map(|kept| &kept.calls.calls);
        let successes: Vec<_> = calls.filter(|call| call.tool == *tool && !call.fails).collect();
        if successes.is_empty() {
            gaps.tools.push(secrets::mask(tool));
            continue;
        }
        for (name, _) in declaration.input_schema.iter().filter_map(|schema| schema["properties"].as_object()).flatten()
        {
            if successes.iter().all(|call| call.arguments[name].is_null()) {
                gaps.arguments.push(secrets::mask(&format!("{tool}.{name}")));
            }
        }
    }
    gaps.tools.sort();
    gaps.arguments.sort();
    gaps
}
