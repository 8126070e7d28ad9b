//! Ranks the changed lines of a tool's code by how likely each is to have made a fault.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use super::super::project::{Place, Project, Region};
use super::super::reach::Reach;
use super::super::shapes::Form;
use super::super::syntax::{Kind, Span, Syntax, alike, fold};
use super::super::{Fault, Query, Step};
use super::code::Code;
use super::edit::{Edit, Extent, is_sentence, written};
use super::entrances::Entrance;
use super::flow::{Flow, is_function};
use super::statements::{is_logged, production, returned};
use crate::locate::diff::Diff;

/// What stands for the key in a fault of a whole result, or of a whole declaration.
const OF_RESULT: [&str; 2] = ["structuredContent", "isError"];
const OF_DECLARATION: [&str; 3] = ["outputSchema", "structuredOutput", "$schema"];
const OF_HINTS: [&str; 3] = ["readOnly", "destructive", "annotation"];
/// What closes an object to other keys.
const CLOSING: [&str; 4] = ["strict", "strictObject", "additionalProperties", "forbid"];

/// Why a changed line may be the cause, the likeliest reason first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Reason {
    DeclaresKey,
    ProducesKey,
    DropsKey,
    Returns,
    FeedsKey,
    NamesKey,
    ShapesSchema,
    /// It gives the tool another handler.
    Registers,
    FeedsResult,
    /// It may have thrown.
    Runs,
}

/// The order of candidates, the likeliest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    extent: Extent,
    /// The server's error message has none of the line's new words.
    is_unquoted: bool,
    reason: Reason,
    is_off_the_path: bool,
    doubt: (bool, bool),
    calls: usize,
}

pub struct Blame<'a> {
    project: &'a Project,
    code: &'a Code,
    query: &'a Query<'a>,
    /// The shapes that this side of the tool uses.
    shapes: &'a Reach,
    /// The name of the nearest declared field, and whether it is the key's own.
    field: Option<(Place, bool)>,
    /// The ways that the source may spell the key. None for a fault of the whole.
    names: Vec<String>,
    /// The code that gives the key a value, by the key's token.
    productions: Vec<(Place, Span)>,
    /// What the result comes from, along the path.
    result: BTreeSet<Place>,
}

impl<'a> Blame<'a> {
    /// `spellings` has the name in the source of each declared field on the path.
    pub fn new(
        project: &'a Project,
        code: &'a Code,
        query: &'a Query<'a>,
        shapes: &'a Reach,
        field: Option<(Place, bool)>,
        spellings: Vec<String>,
    ) -> Self {
        let key = |step: &Step| if let Step::Key(key) = step { Some(key.clone()) } else { None };
        let mut path: Vec<String> = query.path.iter().filter_map(key).collect();
        let own = spellings.last().filter(|_| field.is_some_and(|(_, is_own)| is_own));
        let names = path.last().into_iter().chain(own).cloned().collect();
        let mut blame =
            Self { project, code, query, shapes, field, names, productions: Vec::new(), result: BTreeSet::new() };
        if query.fault.is_in_call() {
            path.extend(spellings);
            let keys = (query.fault == Fault::Result).then_some(path.as_slice());
            blame.result = Flow::new(project, code, keys).of_result().tokens;
            let running = code.tokens.iter().filter(|(_, way)| way.runs).map(|(&place, _)| place);
            let named = running.filter(|&place| blame.names_key(place) && blame.declaring(place).is_none());
            blame.productions =
                named.filter_map(|place| Some((place, production(blame.syntax(place), place.token)?))).collect();
        }
        blame
    }

    /// Where the key gets its value, if that is certain. `siblings` are the keys that are declared beside it.
    pub fn producer(&self, siblings: Option<&[&str]>) -> Option<Place> {
        let places = self.productions.iter().map(|(place, _)| *place);
        let mut fitting = places.filter(|place| self.flows(*place) && self.is_in_own_object(*place, siblings));
        let first = fitting.next()?;
        fitting.next().is_none().then_some(first)
    }

    /// Whether the object around a key is the one on the path, and not a namesake's or the result's envelope.
    fn is_in_own_object(&self, place: Place, siblings: Option<&[&str]>) -> bool {
        let outline = self.project.file(place.file);
        let syntax = &outline.syntax;
        let key_of = |entry: Span| production(syntax, entry.start).map(|_| syntax.text(entry.start));
        let group = syntax.entry(place.token).group;
        let is_literal = syntax.entry(place.token).span.start == place.token && !outline.bodies.contains(&group);
        let others = syntax.children(group).filter(|entry| is_literal && entry.start != place.token);
        let others: Vec<&str> = others.filter_map(key_of).collect();
        let is_declared = |key: &&str| siblings.is_none_or(|siblings| siblings.iter().any(|own| alike(own, key)));
        if others.iter().any(|key| is_structured(key)) || !(others.is_empty() || others.iter().any(is_declared)) {
            return false;
        }
        let groups = syntax.ancestors(place.token).take_while(|group| !outline.bodies.contains(group));
        let outer: Vec<&str> = groups.filter_map(|group| key_of(syntax.entry(group).span.clone())).collect();
        let is_content_block = syntax.value(group, "type").is_some_and(|value| syntax.text(value.start) == "text");
        match outer.iter().position(|key| is_structured(key)) {
            Some(depth) => depth + 1 == self.query.path.iter().filter(|step| **step != Step::Item).count(),
            None => !is_content_block && outer.first().is_none_or(|key| !self.is_name(key)),
        }
    }

    /// On the way to the result, or else in the one place that gives the key any value.
    fn likeliest_production(&self) -> Option<Place> {
        let places = self.productions.iter().map(|(place, _)| *place);
        let flowing = places.clone().filter(|place| self.flows(*place));
        flowing
            .min_by_key(|place| self.code.tokens[place].calls)
            .or(places.take(1).find(|_| self.productions.len() == 1))
    }

    /// The file and the line.
    pub fn changed(&self, diff: &Diff) -> Option<(usize, usize)> {
        let mut feeds = Flow::new(self.project, self.code, None);
        for (place, span) in self
            .productions
            .iter()
            .filter(|(place, _)| self.flows(*place) || self.likeliest_production().is_none_or(|at| !self.flows(at)))
        {
            feeds.follow(Region { file: place.file, span: span.clone() }, 0);
        }
        let declared = self.declared();
        let files: BTreeSet<_> =
            self.code.tokens.keys().chain(declared.tokens.keys()).map(|place| place.file).collect();
        let mut candidates = Vec::new();
        for file in files {
            let syntax = &self.project.file(file).syntax;
            for hunk in diff.hunks(self.project.path(file)) {
                let edit = Edit::new(syntax, hunk);
                for line in edit.code_lines() {
                    let (extent, places) =
                        (edit.extent(line), || written(syntax, line).map(|token| Place { file, token }));
                    let is_unquoted = !places().any(|place| edit.is_new(place.token) && self.is_quoted(place));
                    let reasons = places().filter_map(|place| {
                        Some((self.reason(place, edit.is_new(place.token), &feeds.tokens, &declared)?, place))
                    });
                    let rank =
                        reasons.map(|(reason, place)| Rank { extent, is_unquoted, ..self.rank(reason, place) }).min();
                    candidates.extend(
                        rank.filter(|_| extent != Extent::Nothing).map(|rank| (rank, file, line, hunk.lines.start)),
                    );
                }
                candidates.extend(self.removal(file, &edit).map(|(rank, line)| (rank, file, line, hunk.lines.start)));
            }
        }
        // Of equal edits, the later one has the last word on the value.
        let &(best, file, line, hunk) =
            candidates.iter().min_by_key(|&&(rank, file, line, hunk)| (rank, file, Reverse(hunk), line))?;
        // With no key and no word of the message to go by, a choice between two edits would be a guess.
        let is_rival = |(rank, other_file, _, other_hunk): &(Rank, usize, usize, usize)| {
            (*other_file, *other_hunk) != (file, hunk)
                && rank.extent == best.extent
                && rank.reason <= Reason::FeedsResult.max(best.reason)
        };
        let is_guess = self.query.fault.is_vague() && best.is_unquoted && candidates.iter().any(is_rival);
        (!is_guess).then_some((file, line))
    }

    fn rank(&self, reason: Reason, place: Place) -> Rank {
        let calls = self.code.tokens.get(&place).map_or(0, |way| way.calls);
        Rank {
            extent: Extent::Code,
            is_unquoted: true,
            reason,
            is_off_the_path: !self.flows(place),
            doubt: self.doubt(place),
            calls,
        }
    }

    /// `is_new` says that the edit brought this word in, and did not only keep it on a changed line.
    fn reason(&self, place: Place, is_new: bool, feeds: &BTreeSet<Place>, declared: &Code) -> Option<Reason> {
        let (syntax, at) = (self.syntax(place), place.token);
        let declaring = self.declaring(place);
        match self.field {
            Some((field, true)) if declaring == Some(field) => return Some(Reason::DeclaresKey),
            Some((field, false)) if declaring == Some(field) => return Some(Reason::ShapesSchema),
            Some((_, true)) if declaring.is_none() && declared.has(place) => return Some(Reason::FeedsKey),
            _ if !self.is_eligible(place) => return None,
            _ => {}
        }
        let is_whole = self.names.is_empty();
        let holds = |(key, span): &(Place, Span)| key.file == place.file && span.contains(&at);
        let is_closing =
            self.field.is_none_or(|(_, is_own)| !is_own) && !is_whole && CLOSING.contains(&syntax.text(at));
        let runs = self.code.tokens[&place].runs;
        let is_schema = is_new && self.project.file(place.file).sides.get(&at) == Some(&self.query.side) && !runs;
        Some(match declaring {
            _ if is_whole && self.is_marker(syntax.text(at)) && (!runs || self.returning(place).is_none()) => {
                Reason::Returns
            }
            _ if self.query.fault == Fault::Hints => return None,
            Some(name) if self.names_key(name) => Reason::ProducesKey,
            Some(_) if is_whole && self.query.fault != Fault::Result => Reason::ShapesSchema,
            _ if is_closing || (is_schema && declaring.is_none() && syntax.kind(at) == Kind::Word) => {
                Reason::ShapesSchema
            }
            Some(_) => return None,
            None if self.query.fault == Fault::Declaration => return self.names_key(place).then_some(Reason::NamesKey),
            None if self.productions.iter().any(holds) && (self.names_key(place) || feeds.contains(&place)) => {
                Reason::ProducesKey
            }
            None if is_whole
                && self.query.fault != Fault::Error
                && self
                    .returning(place)
                    .is_some_and(|span| !is_failure(syntax, &span) || is_structured(syntax.text(at))) =>
            {
                Reason::Returns
            }
            None if feeds.contains(&place) => Reason::FeedsKey,
            None if self.names_key(place) => Reason::NamesKey,
            None if self.flows(place) && self.may_carry_key(place) => Reason::FeedsResult,
            None if !runs && is_new && self.names_handler(place) => Reason::Registers,
            None if runs && self.query.fault == Fault::Error => Reason::Runs,
            None => return None,
        })
    }

    /// An edit that takes the key out.
    fn removal(&self, file: usize, edit: &Edit<'_>) -> Option<(Rank, usize)> {
        let syntax = &self.project.file(file).syntax;
        let line = edit.drops(|syntax, at| {
            if self.names.is_empty() { self.is_marker(syntax.text(at)) } else { self.is_name(syntax.text(at)) }
        })?;
        let own = written(syntax, line).next().filter(|at| edit.tokens.contains(at));
        let token = own.unwrap_or(edit.tokens.start);
        let [before, place] = [token.checked_sub(1)?, token].map(|token| Place { file, token });
        // What was deleted between two definitions belonged to neither.
        let group = syntax.entry(token).group;
        let is_inside =
            self.code.has(before) && (syntax.kind(token) == Kind::Close || self.code.has(Place { file, token: group }));
        (self.is_eligible(place) && (own.is_some() || is_inside)).then(|| (self.rank(Reason::DropsKey, place), line))
    }

    /// Whether the server's error message has this name or sentence.
    fn is_quoted(&self, place: Place) -> bool {
        let (syntax, said) = (self.syntax(place), self.query.said);
        let text = syntax.text(place.token);
        if is_sentence(syntax, place.token) {
            return text.split(['{', '}', '%', '$']).any(|part| part.len() > 8 && said.contains(part));
        }
        // Plain words of a message, such as `in` or `error`, are keywords too.
        let is_name = |before: &str| {
            before.ends_with(['\'', '"', '`', '\n']) || before.is_empty() || !text.chars().all(char::is_lowercase)
        };
        let is_whole = |after: &str| !after.starts_with(char::is_alphanumeric);
        text.len() > 2
            && said.match_indices(text).any(|(at, _)| is_name(&said[..at]) && is_whole(&said[at + text.len()..]))
    }

    /// Whether the word stands for a function, and does not call it.
    fn names_handler(&self, place: Place) -> bool {
        let is_called = self.syntax(place).kind(place.token + 1) == Kind::Open(b'(');
        !is_called && self.code.referents.get(&place).into_iter().flatten().any(|to| is_function(self.project, to))
    }

    /// Whether it is this tool's code, on the side of the fault, and does more than log.
    fn is_eligible(&self, place: Place) -> bool {
        let Some(way) = self.code.tokens.get(&place) else { return false };
        let outline = self.project.file(place.file);
        let syntax = &outline.syntax;
        if let Some(shape) = self.shape_around(place) {
            return self.shapes.contains_key(&shape) && outline.shapes[&shape.token].form != Form::Erased;
        }
        let mut around = [place.token].into_iter().chain(syntax.ancestors(place.token));
        match way.runs {
            true => self.query.fault.is_in_call() && !is_logged(syntax, place.token),
            false => around.find_map(|at| outline.sides.get(&at)).is_none_or(|side| *side == self.query.side),
        }
    }

    /// The innermost list of fields around a token or closed by it, unless a function lies between.
    fn shape_around(&self, Place { file, token }: Place) -> Option<Place> {
        let outline = self.project.file(file);
        let closed = Some(outline.syntax.partner(token)).filter(|&opening| opening < token);
        let mut groups = closed
            .into_iter()
            .chain(outline.syntax.ancestors(token))
            .take_while(|group| !outline.bodies.contains(group));
        let holds = |group: &usize| {
            // A builder's call holds fields among other things.
            let is_call = outline.syntax.kind(*group) == Kind::Open(b'(');
            outline.shapes.get(group).is_some_and(|shape| {
                !is_call || shape.form != Form::Schema || shape.fields.iter().any(|field| field.span.contains(&token))
            })
        };
        groups.find(holds).map(|token| Place { file, token })
    }

    /// The name of the field whose declaration holds the token.
    fn declaring(&self, place: Place) -> Option<Place> {
        let shape = self.shape_around(place)?;
        let fields = &self.project.file(place.file).shapes[&shape.token].fields;
        let field = fields.iter().find(|field| field.span.contains(&place.token))?;
        Some(Place { token: field.name, ..place })
    }

    /// The field's declaration and what it names, such as an enum.
    fn declared(&self) -> Code {
        let Some((Place { file, token }, _)) = self.field else { return Code::default() };
        let region = Region { file, span: self.project.file(file).syntax.entry(token).span.clone() };
        Code::reached(self.project, &[Entrance { region, runs: false, is_shared: false }], &[])
    }

    /// The innermost `return` around a token.
    fn returning(&self, place: Place) -> Option<Span> {
        let outline = self.project.file(place.file);
        let syntax = &outline.syntax;
        let levels = [place.token]
            .into_iter()
            .chain(syntax.ancestors(place.token))
            .take_while(|at| !outline.bodies.contains(at));
        let mut starts = levels.flat_map(|at| syntax.spine(&(syntax.entry(at).span.start..at + 1)));
        starts.find_map(|at| returned(outline, at)).filter(|_| self.code.tokens.get(&place).is_some_and(|way| way.runs))
    }

    /// A `return` that sets the structured content, or a line deep inside one, is less likely to lose it.
    fn doubt(&self, place: Place) -> (bool, bool) {
        let syntax = self.syntax(place);
        match self.returning(place).filter(|_| self.names.is_empty() && self.query.fault == Fault::Result) {
            Some(span) => {
                (span.start != place.token, span.into_iter().any(|at| fold(syntax.text(at)).contains("structured")))
            }
            None => (false, false),
        }
    }

    /// A line that reports a failure or holds prose does not make a key's value.
    fn may_carry_key(&self, place: Place) -> bool {
        let syntax = self.syntax(place);
        let line = syntax.line(place.token);
        let tokens = syntax.tokens_on(&(line..line + 1));

        let is_value = matches!(syntax.kind(place.token), Kind::Word | Kind::Spread);
        is_value
            && !tokens.clone().any(|at| is_sentence(syntax, at))
            && !is_failure(syntax, &self.returning(place).unwrap_or(tokens))
    }

    fn flows(&self, place: Place) -> bool {
        self.result.contains(&place)
    }

    fn names_key(&self, place: Place) -> bool {
        let syntax = self.syntax(place);
        matches!(syntax.kind(place.token), Kind::Word | Kind::Text) && self.is_name(syntax.text(place.token))
    }

    fn is_name(&self, word: &str) -> bool {
        // A Go tag names the key too.
        let tagged = word.strip_prefix("json:\"").and_then(|tag| tag.split([',', '"']).next());
        !word.is_empty() && self.names.iter().any(|name| alike(name, tagged.unwrap_or(word)))
    }

    fn is_marker(&self, word: &str) -> bool {
        let markers: &[&str] = match self.query.fault {
            Fault::Declaration => &OF_DECLARATION,
            Fault::Hints => &OF_HINTS,
            _ => &OF_RESULT,
        };
        !word.contains(' ') && markers.iter().any(|marker| fold(word).contains(&fold(marker)))
    }

    fn syntax(&self, place: Place) -> &'a Syntax {
        &self.project.file(place.file).syntax
    }
}

fn is_structured(key: &str) -> bool {
    alike(key, OF_RESULT[0])
}

/// Whether the code makes a result that is marked as an error.
fn is_failure(syntax: &Syntax, span: &Span) -> bool {
    span.clone().any(|at| match fold(syntax.text(at)).as_str() {
        "iserror" => alike(syntax.word(at + 2), "true"),
        word => {
            syntax.kind(at) == Kind::Word && (word.contains("resulterror") || matches!(word, "errorf" | "errorresult"))
        }
    })
}
