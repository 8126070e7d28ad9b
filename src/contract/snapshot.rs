//! The snapshot file: sorted, the same bytes each time, and free of secrets.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_with::rust::double_option;

use super::{Observed, masks};
use crate::base::json;
use crate::model::{Catalog, Declaration, Tool};
use crate::schema::walk;

pub const VERSION: u64 = 2;

pub type Tools = BTreeMap<String, Entry>;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Snapshot {
    version: u64,
    servers: BTreeMap<String, Server>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Server {
    tools: Tools,
}

/// What a snapshot holds of one tool.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Entry {
    /// Null if the tool has none. If it is absent, as in format 1, it is unknown.
    #[serde(default, skip_serializing_if = "Option::is_none", with = "double_option")]
    pub title: Option<Option<String>>,
    #[serde(default, skip_serializing_if = "Option::is_none", with = "double_option")]
    pub description: Option<Option<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub annotations: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub input_schema: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub output_schema: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub observed: Option<Observed>,
}

impl Snapshot {
    pub fn new(servers: impl IntoIterator<Item = (String, Tools)>) -> Self {
        let servers = servers.into_iter().map(|(name, tools)| (name, Server { tools: masks::masked(&tools) }));
        Self { version: VERSION, servers: servers.collect() }
    }

    pub fn into_servers(self) -> BTreeMap<String, Tools> {
        self.servers.into_iter().map(|(name, server)| (name, server.tools)).collect()
    }
}

impl Entry {
    pub(super) fn of(tool: &Tool) -> Self {
        let Declaration { annotations, input_schema, output_schema, .. } = tool.declaration.clone();
        let mut entry = Self {
            title: Some(tool.title.clone()),
            description: Some(tool.description.clone()),
            annotations: annotations.map(json::sorted),
            input_schema: input_schema.map(json::sorted),
            output_schema: output_schema.map(json::sorted),
            observed: None,
        };
        for schema in entry.schemas_mut() {
            walk::edit(schema, &|keywords| {
                // These are sets, which a server may list in another order each time.
                let sets = keywords.iter_mut().filter(|(keyword, _)| matches!(keyword.as_str(), "required" | "enum"));
                sets.filter_map(|(_, set)| set.as_array_mut()).for_each(|set| set.sort_by_cached_key(Value::to_string));
            });
        }
        entry
    }

    pub(super) fn schemas_mut(&mut self) -> impl Iterator<Item = &mut Value> {
        [&mut self.input_schema, &mut self.output_schema].into_iter().flatten()
    }

    pub(super) fn hint(&self, name: &str) -> Option<bool> {
        self.annotations.as_ref()?.get(name)?.as_bool()
    }

    pub(super) fn into_declaration(self) -> Declaration {
        Declaration {
            annotations: self.annotations,
            input_schema: self.input_schema,
            output_schema: self.output_schema,
        }
    }
}

/// The tools of a live list, not yet masked.
pub fn listed(catalog: &Catalog) -> Tools {
    catalog.iter().map(|(name, tool)| (name.clone(), Entry::of(tool))).collect()
}
