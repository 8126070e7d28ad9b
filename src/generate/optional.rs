//! Guesses that add some of a tool's optional arguments, where it takes neither none nor all of them.

use serde_json::Value;

use super::described;

/// `base` with each further key of `group` in turn, and then with all of them. `all` has a value for every key.
pub fn with_one_of(group: &[&str], base: &Value, all: &Value) -> Vec<Value> {
    let Some(base) = base.as_object() else { return Vec::new() };
    let further = group.iter().filter(|key| !base.contains_key(**key));
    let members: Vec<(String, Value)> =
        further.filter_map(|key| Some(((*key).to_owned(), all.get(key)?.clone()))).collect();
    let with = |more: &[(String, Value)]| Value::Object(base.clone().into_iter().chain(more.to_vec()).collect());
    members.chunks(1).chain(members.chunks(members.len().max(1))).map(with).collect()
}

/// With the keys that the error names. An earlier error may have asked for the other arguments of the `refused` call.
pub fn named_by(error: &str, refused: &Value, required: &Value, all: &Value) -> Vec<Value> {
    let keys: Vec<&str> = all.as_object().into_iter().flatten().map(|(key, _)| key.as_str()).collect();
    let named = described::named_keys(error, &keys);
    let mut others = refused.clone();
    if let Some(members) = others.as_object_mut() {
        members.retain(|key, _| !named.contains(&key.as_str()) || required.get(key).is_some());
    }
    // "`a` needs `b`" names what the call has too, and so does "either `a` or `b`".
    let bases = if named.len() == 2 { vec![&others, refused, required] } else { vec![&others, required] };
    bases.into_iter().flat_map(|base| with_one_of(&named, base, all)).collect()
}
