//! Why structured output and its schema disagree, and what to do about it in each language.

use crate::model::Cause;
use crate::model::Language::{CSharp, FastMcp, Go, GoSdk, Java, McpGo, Python, Rust, TypeScript};

pub const DOUBLE_ENCODED: Cause = Cause {
    name: "double-encoded",
    fix: "Pass the value itself. Only the text block takes serialised JSON.",
    worded: &[
        (TypeScript, "Pass the value itself; `JSON.stringify` belongs to the text block only."),
        (Python, "Pass the value itself; `json.dumps` and `model_dump_json` belong to the text block only."),
        (Go, "Pass the value itself, not the `string` that `json.Marshal` gave."),
        (Java, "Pass the object or a `Map` to `structuredContent`, not its JSON string."),
        (Rust, "Pass `serde_json::to_value(..)`, not the result of `to_string`."),
    ],
};

pub const WRAPPED_RESULT: Cause = Cause {
    name: "wrapped-result",
    fix: "Wrap in `{\"result\": ...}` on both sides or on neither.",
    worded: &[
        (
            FastMcp,
            "FastMCP wraps a return type that is not an object in `{\"result\": ...}`. A `ToolResult` is sent as it is, so wrap its `structured_content` too, and do not wrap a model.",
        ),
        (
            Python,
            "The SDK wraps a return type that is not an object in `{\"result\": ...}`. A hand-built result must \
        wrap too, and must not wrap a model.",
        ),
        (
            CSharp,
            "The SDK wraps a return type that is not an object in `{\"result\": ...}`, so a hand-built result \
        must wrap too.",
        ),
    ],
};

pub const NON_OBJECT_ROOT: Cause = Cause {
    name: "non-object-root",
    fix: "Put the list or scalar under a key, in the schema and in the value.",
    worded: &[
        (Go, "Return a struct with the slice in a field, and derive the schema from that struct."),
        (McpGo, "Return a struct with the slice in a field, and pass that struct to `WithOutputSchema`."),
        (GoSdk, "Make the handler's output type a struct with the slice in a field."),
        (TypeScript, "Declare `z.object({ items: z.array(...) })`, and return `{ items }`."),
        (Rust, "Return a struct with the `Vec` in a field."),
        (Java, "Return a record with the list in a member."),
    ],
};

pub const KEY_SPELLING: Cause = Cause {
    name: "key-spelling",
    fix: "Use one naming rule for the schema and for the serialiser.",
    worded: &[
        (
            FastMcp,
            "Return the model itself. FastMCP uses field names in the schema and in the result, and aliases in both with `ConfigDict(serialize_by_alias=True)`.",
        ),
        (
            Python,
            "If the schema has the alias, dump with `model_dump(by_alias=True)`. If the result has it, use `alias` for \
        `serialization_alias`, or set `model_config = ConfigDict(json_schema_mode_override=\"serialization\")`.",
        ),
        (
            Java,
            "Add the schema generator's Jackson module, so that it sees `@JsonProperty` and the naming \
        strategy.",
        ),
        (Go, "Give the field a `json` tag with the declared name."),
        (
            Rust,
            "Use one `#[serde(rename_all)]` for both directions, and derive the schema from the type that is \
        sent.",
        ),
        (TypeScript, "Map the upstream keys to the declared names, and return `schema.parse(value)`."),
        (CSharp, "Use the same `JsonSerializerOptions` for the schema and for the result."),
    ],
};

pub const NON_FINITE_NUMBER: Cause = Cause {
    name: "non-finite-number",
    fix: "JSON has no NaN or Infinity. Send a declared null or a string instead.",
    worded: &[
        (
            Python,
            "Turn NaN and infinity into `None` and declare `float | None`. `allow_nan=False` makes `json.dumps` \
        refuse them.",
        ),
        (
            TypeScript,
            "`JSON.stringify` turns NaN and Infinity into null. Check with `Number.isFinite`, and declare \
        `.nullable()`.",
        ),
        (Rust, "serde_json turns a NaN into null. Use `Option<f64>`, and `None` where `is_finite` is false."),
    ],
};

pub const NULL_NOT_ALLOWED: Cause = Cause {
    name: "null-not-allowed",
    fix: "Send an empty value, leave an optional key out, or allow null with `\"type\": [T, \"null\"]`.",
    worded: &[
        (
            Go,
            "A nil slice, map or pointer is sent as null. Use `make([]T, 0)` or `map[K]V{}`, or add `omitempty` \
        and make the key optional.",
        ),
        (TypeScript, "Declare the field `.nullable()`, or send `undefined` for an `.optional()` one."),
        (Python, "Declare the field as `T | None`, or give it a value."),
        (Java, "Give the member a value, or add `@JsonInclude(NON_NULL)` and make it not required."),
        (Rust, "Declare the field as an `Option<T>`, or give it a value."),
        (CSharp, "Give the member a value, or use `JsonIgnoreCondition.WhenWritingNull` and make it not required."),
    ],
};

pub const NULL_FOR_NUMBER: Cause = Cause {
    name: "null-not-allowed",
    fix: "Send a number, or allow null with `\"type\": [\"number\", \"null\"]`. Some encoders send NaN as null.",
    worded: &[
        (Go, "A nil pointer is sent as null. Give it a value, or add `omitempty` and make the key optional."),
        (TypeScript, "Declare the field `.nullable()`, or send a number. `JSON.stringify` sends NaN as null."),
        (Python, "Declare the field as `float | None`, or send a number. pydantic sends NaN and infinity as null too."),
        (Java, "Give the member a value, or add `@JsonInclude(NON_NULL)` and make it not required."),
        (Rust, "serde_json sends NaN as null. Declare an `Option<f64>`, and use `None` where there is no number."),
    ],
};

pub const OPENAPI_NULLABLE: Cause = Cause {
    name: "null-not-allowed",
    fix: "`nullable: true` is from OpenAPI 3.0 and has no effect here. Write `\"type\": [T, \"null\"]`.",
    worded: &[],
};

pub const WRONG_TYPE: Cause = Cause {
    name: "wrong-type",
    fix: "Convert the value to the declared type, or declare the type that is sent.",
    worded: &[
        (
            FastMcp,
            "Convert the value to the declared type. FastMCP does not check a returned `dict` against the annotation, so build the model and return that.",
        ),
        (
            Go,
            "A type with its own `MarshalJSON` is not sent as its fields say. Convert it to a plain type, or \
        override its schema.",
        ),
        (
            TypeScript,
            "Convert the value, or declare the type that is sent. The SDK sends your value, not zod's output, so \
        a conversion in the schema needs `schema.parse(value)`.",
        ),
        (
            Python,
            "Convert the value to the declared type. With a `field_serializer`, publish the schema of what is \
        sent: `model_config = ConfigDict(json_schema_mode_override=\"serialization\")`.",
        ),
        (
            Java,
            "Declare the type that Jackson writes: map time classes and other value types to strings in the \
        schema generator.",
        ),
        (Rust, "Beside `serialize_with`, declare what is sent, as in `#[schemars(with = \"String\")]`."),
    ],
};

pub const BYTES: Cause = Cause {
    name: "wrong-type",
    fix: "The schema describes raw bytes as an array of numbers, and the serialiser writes something else. \
        Declare what is sent.",
    worded: &[(
        Go,
        "`[]byte` is sent as base64 and `json.RawMessage` as itself, but both are declared as arrays. Use a \
        `string` or a `map[string]any`.",
    )],
};

pub const NUMBER_AS_STRING: Cause = Cause {
    name: "wrong-type",
    fix: "The number is sent as a string, as drivers do with decimals and big integers. Convert it, or \
        declare a string.",
    worded: &[
        (
            TypeScript,
            "The number is sent as a string. Convert it with `Number(...)`, return `schema.parse(value)` if it \
        is a `z.coerce`, or declare a string.",
        ),
        (Go, "The number is sent as a string. Remove the `,string` tag option, or make the field a `string`."),
        (
            Rust,
            "The number is sent as a string. Declare that with `#[schemars(with = \"String\")]`, or send the \
        number.",
        ),
    ],
};

pub const EXTRA_PROPERTY: Cause = Cause {
    name: "extra-property",
    fix: "Declare the key or strip it. Bookkeeping belongs in `_meta`.",
    worded: &[
        (
            FastMcp,
            "Declare the field or leave the key out. FastMCP sends a returned `dict` as it is, so build the model and return that.",
        ),
        (
            TypeScript,
            "The SDK sends your value, not zod's output. Return `schema.parse(value)`, which strips the key, or \
        declare it, or use `z.looseObject`.",
        ),
        (
            Python,
            "Declare the field, or use `extra=\"allow\"`. For a `computed_field`, publish the schema of what is \
        sent: `model_config = ConfigDict(json_schema_mode_override=\"serialization\")`.",
        ),
        (Go, "Add the field to the type that the schema comes from, or hide it with `json:\"-\"`."),
        (
            Java,
            "Declare the member, or hide it with `@JsonIgnore`. Jackson also writes each `getX` and `isX` \
        method.",
        ),
        (Rust, "Add the field to the type that the schema comes from, or hide it with `#[serde(skip)]`."),
    ],
};

pub const REQUIRED_OMITTED: Cause = Cause {
    name: "required-omitted",
    fix: "Always write the key, or make it optional.",
    worded: &[
        (
            FastMcp,
            "Set the key, or give the field a default. FastMCP sends a returned `dict` or `ToolResult` as it is, so return the declared type.",
        ),
        (Go, "Remove `omitempty` so that the key is always written, or make it optional in the schema."),
        (
            TypeScript,
            "Set the key or declare it `.optional()`. A `.default()` is filled in only if you return \
        `schema.parse(value)`.",
        ),
        (
            Python,
            "Dump without `exclude_none`, or give the field a default. With `exclude=True`, publish the schema \
        of what is sent: `model_config = ConfigDict(json_schema_mode_override=\"serialization\")`.",
        ),
        (Java, "Always write the member (no `@JsonInclude`), or make it not required."),
        (Rust, "Add `#[serde(default)]` beside `skip_serializing_if`, or always write the field."),
        (CSharp, "Give the parameter a default, or write nulls."),
    ],
};

pub const ENUM_VALUE: Cause = Cause {
    name: "enum-value",
    fix: "Add the value to the enum, map it to one that is there, or declare a plain string if another \
        system owns the vocabulary.",
    worded: &[],
};

pub const ENUM_CASE: Cause = Cause {
    name: "enum-value",
    fix: "The value differs from a declared one only in how it is spelt. Use one converter for the schema \
        and for the serialiser.",
    worded: &[],
};

pub const PATTERN_MISMATCH: Cause = Cause {
    name: "pattern-mismatch",
    fix: "Write the string as the pattern has it, or widen the pattern.",
    worded: &[(
        Python,
        "Write the string as the pattern has it, or widen the pattern. A `Decimal` needs `format(value, \
        \"f\")` to stay free of an exponent.",
    )],
};

pub const OUT_OF_BOUNDS: Cause = Cause {
    name: "out-of-bounds",
    fix: "Keep the value within what the schema declares, or declare what the tool really returns.",
    worded: &[],
};

pub const MISSING: Cause = Cause {
    name: "missing-structured-content",
    fix: "Set `structuredContent` on every path that succeeds (`{}` for nothing), mark failures with \
        `isError`, or drop the schema.",
    worded: &[
        (
            GoSdk,
            "With `mcp.AddTool`, return the output as the handler's second result, and an `error` for a failure. With `server.AddTool`, set `StructuredContent` or `IsError`.",
        ),
        (
            FastMcp,
            "Return the declared type, not `None`, or give the `ToolResult` a `structured_content`. Raise `ToolError` for a failure.",
        ),
        (
            McpGo,
            "Return `NewToolResultStructured` on every path that succeeds, and `NewToolResultError` for a \
        failure.",
        ),
        (
            TypeScript,
            "Return `structuredContent` beside `content` on every path that succeeds, and `isError: true` for a \
        failure.",
        ),
        (
            Python,
            "Return the typed value, or set the structured content of a hand-built `CallToolResult`. Raise for \
        a failure.",
        ),
        (Java, "Call `structuredContent(...)` on the result's builder, or `isError(true)` for a failure."),
        (Rust, "Return `Json<T>` or `CallToolResult::structured`, and an error for a failure."),
    ],
};

pub const UNRESOLVED_REF: Cause = Cause {
    name: "unresolved-ref",
    fix: "Ship each definition inside the tool's own schema, and rewrite the references after moving or \
        wrapping a schema.",
    worded: &[],
};

pub const INVALID_SCHEMA: Cause = Cause {
    name: "invalid-schema",
    fix: "Correct the schema: `required` is a list on the parent, `exclusiveMinimum` is the bound itself, \
        and the number types are `number` and `integer`.",
    worded: &[],
};

pub const UNKNOWN_DIALECT: Cause = Cause {
    name: "dialect",
    fix: "Remove `$schema`, which makes it 2020-12, or name a standard dialect.",
    worded: &[],
};

pub const SERVER_REJECTED: Cause = Cause {
    name: "server-rejected",
    fix: "Fix the fault that the server's message names. Until then, every caller gets this error in place \
        of the result.",
    worded: &[
        (
            GoSdk,
            "Fix the fault that the server's message names. A nil map or slice is sent as null, so use `map[K]V{}` or `make([]T, 0)`. For `[]byte`, `json.RawMessage` or the `,string` option, use a plain type, or set the tool's `OutputSchema`.",
        ),
        (FastMcp, "Return the declared type on every path that succeeds, and raise `ToolError` for a failure."),
        (
            Go,
            "Fix the fault that the server's message names. If it is a null: a nil slice or map is sent as \
        null, so use `make([]T, 0)` or `map[K]V{}`.",
        ),
        (
            Java,
            "Fix the fault that the server's message names. If it is a null: give the member a value, or add \
        `@JsonInclude(NON_NULL)` and make it not required.",
        ),
    ],
};
