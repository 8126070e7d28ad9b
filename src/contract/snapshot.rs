//! The snapshot file: sorted, the same bytes each time, and free of secrets.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::schema::walk;
use crate::tool::{Catalog, Declaration};
use crate::{json, secrets};

pub const VERSION: u64 = 1;

pub type Tools = BTreeMap<String, Declaration>;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Snapshot {
    version: u64,
    pub servers: BTreeMap<String, Server>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Server {
    pub tools: Tools,
}

impl Snapshot {
    pub fn new(servers: impl IntoIterator<Item = (String, Catalog)>) -> Self {
        Self {
            version: VERSION,
            servers: servers.into_iter().map(|(name, catalog)| (name, Server { tools: recorded(&catalog) })).collect(),
        }
    }

    pub fn to_text(&self) -> String {
        json::pretty(self)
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
