//! Statements that make a table and use it, for a server in a closed sandbox.

use serde_json::Value;

use super::names;

/// With a row, so that a read has something to show. SQLite, DuckDB, PostgreSQL and MySQL all take it.
const CREATE: &str = "CREATE TABLE IF NOT EXISTS mcpvouch_example AS SELECT 1 AS id, 'a' AS name";
const INSERT: &str = "INSERT INTO mcpvouch_example VALUES (2, 'b')";
const SELECT: &str = "SELECT * FROM mcpvouch_example";

/// Those for the argument `name`, if it takes SQL.
pub fn statements(name: &str, description: &str, only_reads: bool) -> Vec<Value> {
    let takes_sql = names::has_any(name, &["sql"]) || (names::is_query(name) && description.contains("SQL"));
    match (takes_sql, only_reads) {
        (false, _) => Vec::new(),
        (true, true) => vec![SELECT.into()],
        (true, false) => vec![CREATE.into(), INSERT.into(), SELECT.into()],
    }
}

/// A baseline may have kept such arguments, and they must not reach a real database.
pub fn names_the_table(arguments: &Value) -> bool {
    arguments.to_string().contains("mcpvouch_example")
}
