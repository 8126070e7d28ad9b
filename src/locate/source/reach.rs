//! Follows names outward from a piece of code, and measures how far away each shape is.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::Side;
use super::definitions::Defines;
use super::project::{Place, Project, Region};
use super::resolve::{may_refer, resolve};
use super::shapes::Form;
use super::syntax::{Kind, Span};

/// The cost of following a name.
const HOP: u32 = 1;
/// The cost of entering a field or a function's body.
const INSIDE: u32 = 2;
/// The cost of a route that says nothing of input or output.
const NO_SIDE: u32 = 2;
const MAX_COST: u32 = 8;
/// How many names one search follows, nearest first.
const MAX_NAMES: usize = 400;

/// The cost of the cheapest route to each shape, by its opening bracket.
pub type Reach = BTreeMap<Place, u32>;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Route {
    cost: u32,
    /// Whether something on the way has named the side.
    sided: bool,
}

struct Search<'a> {
    project: &'a Project,
    side: Option<Side>,
    names: BTreeSet<(Route, Place)>,
    shapes: Reach,
}

/// Searches from regions that have a cost each. With a side, routes to the other side are closed.
pub fn reach(project: &Project, seeds: &[(Region, u32)], side: Option<Side>) -> Reach {
    let mut search = Search { project, side, names: BTreeSet::new(), shapes: Reach::new() };
    for (region, cost) in seeds {
        // A seed may be one entry of a table of output schemas.
        let outline = project.file(region.file);
        let mut around = outline.syntax.ancestors(region.span.start);
        let within = side.and(around.find_map(|group| outline.sides.get(&group).copied()));
        if within.is_none() || within == side {
            let route = Route { cost: *cost, sided: within == side };
            search.visit(region.file, &region.span, route, true);
        }
    }
    let (mut followed, mut visited) = (HashSet::new(), HashSet::new());
    while let Some((route, place)) = search.names.pop_first()
        && followed.len() < MAX_NAMES
    {
        let syntax = &project.file(place.file).syntax;
        let context = [place.token.saturating_sub(2), place.token, place.token + 2];
        let dotted = |at: usize| at == place.token || syntax.kind(at.midpoint(place.token)) == Kind::Mark(b'.');
        let name = context.map(|at| if dotted(at) { syntax.text(at) } else { "" });
        if !followed.insert((place.file, name, route.sided)) {
            continue;
        }
        for region in resolve(project, place) {
            let is_own = region.file == place.file && region.span.contains(&place.token);
            if !is_own && visited.insert((region.clone(), route.sided)) {
                // The methods of a type say nothing of its fields.
                let defined = project.file(region.file).definition_at(region.span.start);
                let is_type = defined.is_some_and(|defined| defined.defines == Defines::Type);
                search.visit(region.file, &region.span, route, !is_type);
            }
        }
    }
    search.shapes
}

impl Search<'_> {
    fn visit(&mut self, file: usize, span: &Span, outer: Route, with_bodies: bool) {
        let outline = self.project.file(file);
        let syntax = &outline.syntax;
        for token in syntax.spine(span) {
            let mut route = outer;
            if !route.sided
                && let Some(side) = outline.sides.get(&token)
            {
                if Some(*side) != self.side {
                    continue;
                }
                route.sided = true;
            }
            let place = Place { file, token };
            match syntax.kind(token) {
                Kind::Word | Kind::Text if may_refer(syntax, token) => {
                    // The name of a key or a field refers to nothing.
                    let is_key = (syntax.kind(token + 1) == Kind::Mark(b':')
                        && syntax.entry(token).span.start == token)
                        || outline.is_field_name(token);
                    route.cost += HOP;
                    if !is_key && route.cost <= MAX_COST {
                        self.names.insert((route, place));
                    }
                }
                Kind::Open(_) => {
                    let is_body = outline.bodies.contains(&token);
                    let shape = outline.shapes.get(&token);
                    if is_body && !with_bodies {
                        continue;
                    }
                    if let Some(shape) = shape {
                        self.arrive(place, route);
                        // What a shape inherits is as near as the shape itself.
                        let route = Route { cost: route.cost + HOP, ..route };
                        self.names.extend(shape.bases.iter().map(|&token| (route, Place { file, token })));
                    }
                    if is_body || shape.is_some_and(|shape| shape.form != Form::Parameters) {
                        route.cost += INSIDE;
                    }
                    if route.cost <= MAX_COST {
                        self.visit(file, &(token + 1..syntax.partner(token)), route, with_bodies);
                    }
                }
                _ => {}
            }
        }
    }

    fn arrive(&mut self, shape: Place, route: Route) {
        let cost = route.cost + if route.sided { 0 } else { NO_SIDE };
        let known = self.shapes.entry(shape).or_insert(cost);
        *known = cost.min(*known);
    }
}
