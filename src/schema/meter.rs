//! Bounds the time, memory and stack of a validation, which the validator itself does not.
//!
//! The validator reads a value only through the traits below, so every step passes the meter,
//! which unwinds out of the validator once the budget is spent.

use std::borrow::Cow;
use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Once;
use std::time::{Duration, Instant};

use jsonschema::JsonType;
use jsonschema::json::{Array, Json, JsonText, JsonTextNode, Node, NodeIdentity, Object};
use jsonschema_value::LazyInstance;
use serde_json::Value;

use crate::base::json;

const BASE_TIME: Duration = Duration::from_secs(3);
const BYTES_PER_EXTRA_SECOND: usize = 2 << 20;
const BASE_ERRORS: usize = 200_000;
const BYTES_PER_EXTRA_ERROR: usize = 32;
/// A step may be a whole pattern match, so the clock is read often.
const STEPS_PER_LOOK: u8 = 32;
/// Errors quote strings up to this length. Only a refused key's name is read from them.
const QUOTED_STRING: usize = 1024;

/// The validation was stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TooCostly {
    /// The budget is spent.
    Spent,
    /// The validator gave up a pattern on which the verdict depends. To say so it looks for the
    /// string in the copy of the value that [`Node::lazy_value`] withholds, and panics.
    NoVerdict,
}

static QUIET_PANICS: Once = Once::new();

thread_local! {
    static STEPS: Cell<u8> = const { Cell::new(0) };
    static DEADLINE: Cell<Option<Instant>> = const { Cell::new(None) };
    static ERRORS_LEFT: Cell<usize> = const { Cell::new(0) };
    static STACK_BASE: Cell<usize> = const { Cell::new(0) };
}

/// Runs `work` on `value` within a budget that grows with the size of its document.
pub fn metered<'a, T>(value: json::Node<'a>, work: impl FnOnce(Read<JsonTextNode<'a>>) -> T) -> Result<T, TooCostly> {
    let size = value.document_size();
    let time = BASE_TIME + Duration::from_secs((size / BYTES_PER_EXTRA_SECOND) as u64);
    DEADLINE.set(Some(Instant::now() + time));
    ERRORS_LEFT.set(BASE_ERRORS + size / BYTES_PER_EXTRA_ERROR);
    STACK_BASE.set(stack_position());
    QUIET_PANICS.call_once(|| {
        let usual = panic::take_hook();
        panic::set_hook(Box::new(move |panic| DEADLINE.get().map_or_else(|| usual(panic), drop)));
    });
    let done = catch_unwind(AssertUnwindSafe(|| work(Read(value.text_node()))));
    DEADLINE.set(None);
    done.map_err(|payload| payload.downcast_ref().copied().unwrap_or(TooCostly::NoVerdict))
}

fn stack_position() -> usize {
    let marker = 0_u8;
    std::ptr::from_ref(&marker).addr()
}

#[inline]
fn step() {
    let steps = STEPS.get().wrapping_add(1);
    STEPS.set(steps);
    if steps.is_multiple_of(STEPS_PER_LOOK) {
        look();
    }
}

#[cold]
fn look() {
    let late = DEADLINE.get().is_some_and(|deadline| Instant::now() > deadline);
    if late || STACK_BASE.get().abs_diff(stack_position()) > crate::base::threads::STACK_SIZE / 4 {
        resume_unwind(Box::new(TooCostly::Spent));
    }
}

/// [`JsonText`], read through the meter.
pub struct Metered;

#[derive(Clone, Copy)]
pub struct Read<T>(T);

type TextObject<'a> = <JsonTextNode<'a> as Node<'a, JsonText>>::Object;
type TextArray<'a> = <JsonTextNode<'a> as Node<'a, JsonText>>::Array;
type TextName<'a> = <TextObject<'a> as Object<'a, JsonText>>::MemberName;

impl Json for Metered {
    type Node<'a> = Read<JsonTextNode<'a>>;
    type PreparedKey = <JsonText as Json>::PreparedKey;
    type StringBuffer = <JsonText as Json>::StringBuffer;
    const KEYS_PER_LOOKUP: usize = JsonText::KEYS_PER_LOOKUP;
    const MEMBERS_PER_PROPERTY: usize = JsonText::MEMBERS_PER_PROPERTY;
    const ACYCLIC: bool = JsonText::ACYCLIC;

    fn prepare_key(key: &str) -> Self::PreparedKey {
        JsonText::prepare_key(key)
    }

    fn with_string_node<T>(buffer: &mut Self::StringBuffer, string: &str, read: impl FnOnce(Self::Node<'_>) -> T) -> T {
        JsonText::with_string_node(buffer, string, |node| read(Read(node)))
    }
}

macro_rules! stepped {
    ($($method:ident($($argument:ident: $type:ty),*) -> $result:ty;)*) => {$(
        #[inline]
        fn $method(&self, $($argument: $type),*) -> $result {
            step();
            self.0.$method($($argument),*)
        }
    )*};
}

impl<'a> Node<'a, Metered> for Read<JsonTextNode<'a>> {
    type Object = Read<TextObject<'a>>;
    type Array = Read<TextArray<'a>>;
    type Number = <JsonTextNode<'a> as Node<'a, JsonText>>::Number;

    stepped! {
        as_string() -> Option<Cow<'a, str>>;
        as_number() -> Option<Self::Number>;
        as_boolean() -> Option<bool>;
        is_null() -> bool;
        is_number() -> bool;
        json_type() -> JsonType;
        string_length() -> Option<u64>;
        string_length_within(min: u64, max: u64) -> Option<bool>;
        equals_value(expected: &Value) -> bool;
        to_value() -> Cow<'a, Value>;
        identity() -> Option<NodeIdentity>;
    }

    fn as_object(&self) -> Option<Self::Object> {
        step();
        self.0.as_object().map(Read)
    }

    fn as_array(&self) -> Option<Self::Array> {
        step();
        self.0.as_array().map(Read)
    }

    /// Called once for each error. Errors inside a union would each copy the value.
    fn lazy_value(&self) -> LazyInstance<'a> {
        match ERRORS_LEFT.get().checked_sub(1) {
            Some(left) => ERRORS_LEFT.set(left),
            None => resume_unwind(Box::new(TooCostly::Spent)),
        }
        let string = self.as_string().filter(|string| string.len() <= QUOTED_STRING);
        LazyInstance::Ready(Cow::Owned(string.map_or(Value::Null, Value::from)))
    }
}

impl<'a> Object<'a, Metered> for Read<TextObject<'a>> {
    type Node = Read<JsonTextNode<'a>>;
    type MemberName = TextName<'a>;
    type MembersIter = Members<'a>;

    fn len(&self) -> usize {
        self.0.len()
    }

    fn get(&self, key: &<Metered as Json>::PreparedKey) -> Option<Self::Node> {
        self.0.get(key).map(Read)
    }

    fn members(&self) -> Members<'a> {
        Members(self.0.members())
    }
}

impl<'a> Array<'a, Metered> for Read<TextArray<'a>> {
    type Node = Read<JsonTextNode<'a>>;
    type ElementsIter = Elements<'a>;

    fn len(&self) -> usize {
        self.0.len()
    }

    fn elements(&self) -> Elements<'a> {
        Elements(self.0.elements())
    }

    fn is_unique(&self) -> bool {
        self.0.is_unique()
    }
}

pub struct Members<'a>(<TextObject<'a> as Object<'a, JsonText>>::MembersIter);

impl<'a> Iterator for Members<'a> {
    type Item = (TextName<'a>, Read<JsonTextNode<'a>>);

    fn next(&mut self) -> Option<Self::Item> {
        // A key may be matched against a pattern.
        step();
        self.0.next().map(|(name, value)| (name, Read(value)))
    }
}

pub struct Elements<'a>(<TextArray<'a> as Array<'a, JsonText>>::ElementsIter);

impl<'a> Iterator for Elements<'a> {
    type Item = Read<JsonTextNode<'a>>;

    fn next(&mut self) -> Option<Self::Item> {
        self.0.next().map(Read)
    }
}
