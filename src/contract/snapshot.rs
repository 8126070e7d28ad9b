//! The snapshot file: sorted, the same bytes each time, and free of secrets.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::base::{json, secrets};
use crate::model::{Catalog, Declaration};
use crate::schema::walk;

pub const VERSION: u64 = 1;

pub type Tools = BTreeMap<String, Declaration>;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Snapshot {
    version: u64,
    servers: BTreeMap<String, Server>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Server {
    tools: BTreeMap<String, Stored>,
}

#[serde_with::skip_serializing_none]
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Stored {
    annotations: Option<Value>,
    input_schema: Option<Value>,
    output_schema: Option<Value>,
}

impl Snapshot {
    pub fn new(servers: impl IntoIterator<Item = (String, Catalog)>) -> Self {
        let stored = |(name, Declaration { annotations, input_schema, output_schema })| {
            (name, Stored { annotations, input_schema, output_schema })
        };
        let server = |catalog| Server { tools: recorded(&catalog).into_iter().map(stored).collect() };
        Self { version: VERSION, servers: servers.into_iter().map(|(name, catalog)| (name, server(catalog))).collect() }
    }

    pub fn into_servers(self) -> BTreeMap<String, Tools> {
        let declared = |(name, Stored { annotations, input_schema, output_schema })| {
            (name, Declaration { annotations, input_schema, output_schema })
        };
        self.servers
            .into_iter()
            .map(|(name, server)| (name, server.tools.into_iter().map(declared).collect()))
            .collect()
    }
}

/// The declarations as a snapshot holds them.
pub fn recorded(catalog: &Catalog) -> Tools {
    let record = |value: &Option<Value>| {
        let mut value = json::sorted(value.clone()?);
        secrets::mask_value(&mut value, secrets::mask_name);
        walk::edit(&mut value, &|keywords| {
            let annotations = keywords.iter_mut().filter(|(keyword, _)| super::ANNOTATIONS.contains(&keyword.as_str()));
            annotations.for_each(|(_, text)| secrets::mask_value(text, secrets::mask));
            // These are sets, which a server may list in another order each time.
            let sets = keywords.iter_mut().filter(|(keyword, _)| matches!(keyword.as_str(), "required" | "enum"));
            sets.filter_map(|(_, set)| set.as_array_mut()).for_each(|set| set.sort_by_cached_key(Value::to_string));
        });
        Some(value)
    };
    let declaration = |listed: &Declaration| Declaration {
        annotations: record(&listed.annotations),
        input_schema: record(&listed.input_schema),
        output_schema: record(&listed.output_schema),
    };
    catalog.iter().map(|(name, tool)| (secrets::mask_name(name), declaration(&tool.declaration))).collect()
}
