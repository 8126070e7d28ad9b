//! The protocol's messages as its `schema.json` has them, each member with the revision that brought it.

use self::Shape::{Base64, Boolean, Count, Either, Fraction, Integer, List, Map, NotNull, Object, OneOf, Tagged, Text};
use crate::model::Revision::{self, V2024_11_05, V2025_03_26, V2025_06_18, V2025_11_25, V2026_07_28};

pub enum Shape {
    /// Whatever another rule judges.
    NotNull,
    Boolean,
    Text,
    Base64,
    Integer,
    /// An integer from 0 on.
    Count,
    /// A number from 0 to 1.
    Fraction,
    OneOf(&'static [&'static str]),
    List(&'static Shape),
    /// An object whose members all have this shape.
    Map(&'static Shape),
    /// It may have other members too.
    Object(&'static [Member]),
    /// An object whose `type` names one of these.
    Tagged(&'static [Member]),
    /// The first if it fits or the second's key is absent, and else the second.
    Either(&'static Shape, (&'static str, &'static Shape)),
}

pub struct Member {
    pub name: &'static str,
    pub shape: &'static Shape,
    pub is_required: bool,
    pub since: Revision,
    pub until: Revision,
}

const fn optional(name: &'static str, shape: &'static Shape) -> Member {
    Member { name, shape, is_required: false, since: V2024_11_05, until: V2026_07_28 }
}

const fn required(name: &'static str, shape: &'static Shape) -> Member {
    Member { is_required: true, ..optional(name, shape) }
}

impl Member {
    const fn since(self, since: Revision) -> Self {
        Self { since, ..self }
    }

    const fn only_in(self, revision: Revision) -> Self {
        Self { since: revision, until: revision, ..self }
    }

    pub fn is_in(&self, revision: Revision) -> bool {
        (self.since..=self.until).contains(&revision)
    }
}

const META: Member = optional("_meta", &Object(&[])).since(V2025_06_18);

const ICONS: Member = optional(
    "icons",
    &List(&Object(&[
        required("src", &Text),
        optional("mimeType", &Text),
        optional("sizes", &List(&Text)),
        optional("theme", &OneOf(&["dark", "light"])),
    ])),
)
.since(V2025_11_25);

const SERVER_INFO: Shape = Object(&[
    required("name", &Text),
    required("version", &Text),
    optional("title", &Text).since(V2025_06_18),
    optional("description", &Text).since(V2025_11_25),
    optional("websiteUrl", &Text).since(V2025_11_25),
    ICONS,
]);

const RESULT_META: Member =
    optional("_meta", &Object(&[optional("io.modelcontextprotocol/serverInfo", &SERVER_INFO).since(V2026_07_28)]));

const RESULT_TYPE: Member = required("resultType", &Text).since(V2026_07_28);

const LIST_CHANGED: Member = optional("listChanged", &Boolean);

const TASKS: Shape = Object(&[
    optional("list", &Object(&[])),
    optional("cancel", &Object(&[])),
    optional("requests", &Object(&[optional("tools", &Object(&[optional("call", &Object(&[]))]))])),
]);

const CAPABILITIES: Member = required(
    "capabilities",
    &Object(&[
        optional("tools", &Object(&[LIST_CHANGED])),
        optional("prompts", &Object(&[LIST_CHANGED])),
        optional("resources", &Object(&[LIST_CHANGED, optional("subscribe", &Boolean)])),
        optional("logging", &Object(&[])),
        optional("completions", &Object(&[])).since(V2025_03_26),
        optional("tasks", &TASKS).only_in(V2025_11_25),
        optional("experimental", &Map(&Object(&[]))),
        optional("extensions", &Map(&Object(&[]))).since(V2026_07_28),
    ]),
);

/// The result of `initialize`. One with no revision ends the connection.
pub const INITIALIZED: Shape =
    Object(&[CAPABILITIES, required("serverInfo", &SERVER_INFO), optional("instructions", &Text), RESULT_META]);

/// The result of `server/discover`, without what only a cache needs.
pub const DISCOVERED: Shape = Object(&[CAPABILITIES, optional("instructions", &Text), RESULT_META]);

/// Without its tools, each of which is a [`TOOL`].
pub const PAGE: Shape = Object(&[
    required("tools", &List(&NotNull)),
    optional("nextCursor", &Text),
    RESULT_META,
    RESULT_TYPE,
    required("ttlMs", &Count).since(V2026_07_28),
    required("cacheScope", &OneOf(&["private", "public"])).since(V2026_07_28),
]);

const HINTS: Shape = Object(&[
    optional("title", &Text),
    optional("readOnlyHint", &Boolean),
    optional("destructiveHint", &Boolean),
    optional("idempotentHint", &Boolean),
    optional("openWorldHint", &Boolean),
]);

/// Without `inputSchema`, which has a rule of its own.
pub const TOOL: Shape = Object(&[
    required("name", &Text),
    optional("title", &Text).since(V2025_06_18),
    optional("description", &Text),
    optional("outputSchema", &NotNull).since(V2025_06_18),
    optional("annotations", &HINTS).since(V2025_03_26),
    optional("execution", &Object(&[optional("taskSupport", &OneOf(&["forbidden", "optional", "required"]))]))
        .only_in(V2025_11_25),
    ICONS,
    META,
]);

const ANNOTATIONS: Member = optional(
    "annotations",
    &Object(&[
        optional("audience", &List(&OneOf(&["assistant", "user"]))),
        optional("priority", &Fraction),
        optional("lastModified", &Text).since(V2025_06_18),
    ]),
);

const MEDIA: Shape = Object(&[required("data", &Base64), required("mimeType", &Text), ANNOTATIONS, META]);

const LINK: Shape = Object(&[
    required("uri", &Text),
    required("name", &Text),
    optional("title", &Text),
    optional("description", &Text),
    optional("mimeType", &Text),
    optional("size", &Integer),
    ICONS,
    ANNOTATIONS,
    META,
]);

const RESOURCE: Shape = Either(
    &Object(&[required("uri", &Text), required("text", &Text), optional("mimeType", &Text), META]),
    ("blob", &Object(&[required("uri", &Text), required("blob", &Base64), optional("mimeType", &Text), META])),
);

const BLOCK: Shape = Tagged(&[
    optional("text", &Object(&[required("text", &Text), ANNOTATIONS, META])),
    optional("image", &MEDIA),
    optional("audio", &MEDIA).since(V2025_03_26),
    optional("resource_link", &LINK).since(V2025_06_18),
    optional("resource", &Object(&[required("resource", &RESOURCE), ANNOTATIONS, META])),
]);

/// Without `structuredContent`, which is held to the tool's output schema.
pub const RESULT: Shape =
    Object(&[required("content", &List(&BLOCK)), optional("isError", &Boolean), RESULT_META, RESULT_TYPE]);

/// What [`RESULT`] leaves out.
pub const STRUCTURED: Shape =
    Object(&[Member { since: V2025_06_18, until: V2025_11_25, ..optional("structuredContent", &Object(&[])) }]);

pub const ERROR: Shape = Object(&[required("code", &Integer), required("message", &Text)]);
