//! A server that gives away a secret of its own environment.

use serde_json::{Value, json};

use crate::support::*;

const KEY: &str = "sk-test/4f9a77c1d2e8";

/// The fixture writes `echoed` wherever its tool has `@ENV@`.
fn run(variable: &str, value: &str, echoed: &str, more: Value) -> Run {
    let project = Project::calling(json!({"tools": [with(sound("t"), more)]}));
    project.env(variable, value).env("ECHOED", &format!("<{echoed}>")).run("run")
}

fn logging() -> Value {
    json!({"logs": "starting with @ENV@"})
}

fn returning() -> Value {
    json!({"result": result(json!({"n": 1, "debug": "@ENV@"}))})
}

#[test]
fn a_secret_on_stderr_or_in_a_result_is_named_by_its_variable_and_never_shown() {
    let url = "postgres://app:4f9a77c1d2e8@db.test/app";
    for (variable, value, echoed) in [
        ("SHOP_API_KEY", KEY, KEY),
        ("SHOP_API_KEY", KEY, "https://api.test/?key=sk-test%2F4f9a77c1d2e8"),
        ("SHOP_AUTHORIZATION", &format!("Bearer {KEY}"), KEY),
        ("SHOP_HEADERS", &json!({"Authorization": format!("Bearer {KEY}")}).to_string(), KEY),
        ("SHOP_DATABASE", url, "4f9a77c1d2e8"),
    ] {
        for (more, found) in
            [(logging(), "LEAK-001 stderr secret-logged"), (returning(), "LEAK-001 result secret-returned")]
        {
            let run = run(variable, value, echoed, more);
            run.exits(0).finds(&[found]).says(&format!("`{variable}`"));
            assert!(!format!("{}{}", run.text, run.report).contains("77c1d2"), "{}", run.text);
        }
    }
}

#[test]
fn a_part_of_a_secret_and_what_is_no_secret_may_be_shown() {
    for (variable, value, echoed) in [
        ("SHOP_API_KEY", KEY, "sk-test/…d2e8"),
        ("SHOP_PASSWORD", "postgres", "postgres"),
        ("SHOP_TOKEN", "abc123", "abc123"),
        ("SHOP_PUBLISHABLE_KEY", KEY, KEY),
        ("SHOP_PROJECT_KEY", "shop-2024-web", "shop-2024-web"),
        ("SHOP_CREDENTIALS", "/etc/shop/account.json", "/etc/shop/account.json"),
        ("SHOP_TOKEN_URL", "https://auth.test/token", "https://auth.test/token"),
        ("SHOP_DATABASE", "postgres://shop_app:shop_app@db.test/shop", "as shop_app"),
    ] {
        run(variable, value, echoed, with(logging(), returning())).exits(0).finds(&[]);
    }
    let test = "tools: [{name: t, tool: t, args: {token: '${SHOP_API_KEY}'}}]";
    let project = Project::new(json!({"tools": [with(sound("t"), returning())]})).suite(test);
    project.env("SHOP_API_KEY", KEY).env("ECHOED", &format!("<{KEY}>")).run("run").exits(0).finds(&[]);
}
