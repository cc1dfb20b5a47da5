//! Graphical games in TOML: a payoff is a table, or a formula, of an agent's action and its neighbours'.

use super::model::{Agent, MAX_AGENTS, MAX_PAYOFFS, numbered};
use crate::error::require;
use crate::files::input::{excerpt, parse_toml, printable};
use crate::formula::{Graph, Grid, Interpreter, Move, Pass, Program, Scope, Turn, Value};
use crate::{Error, Result, SimdLevel};
use indexmap::IndexMap;
use serde::Deserialize;
use std::path::Path;

/// Combinations of actions that are evaluated together.
const CHUNK: usize = 1 << 14;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    actions: Option<Actions>,
    payoff: Option<Payoff>,
    #[serde(default)]
    edges: Vec<Edge>,
    #[serde(default)]
    define: IndexMap<String, toml::Value>,
    #[serde(default)]
    agents: IndexMap<String, Entry>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct Entry {
    actions: Option<Actions>,
    payoff: Option<Payoff>,
    #[serde(default, alias = "neighbors")]
    neighbours: Vec<Name>,
}

#[derive(Clone, Deserialize)]
#[serde(untagged, expecting = "expected a name or a whole number")]
enum Name {
    Text(String),
    Number(i64),
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a number of actions, or their names")]
enum Actions {
    Count(usize),
    Named(Vec<Name>),
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a formula, or a list of payoffs")]
enum Payoff {
    Formula(String),
    Table(Vec<f64>),
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected two agents, and perhaps a weight")]
enum Edge {
    Weighted(Name, Name, f64),
    Plain(Name, Name),
}

impl Name {
    fn text(&self) -> String {
        match self {
            Self::Text(text) => text.clone(),
            Self::Number(number) => number.to_string(),
        }
    }
}

pub(super) fn read(path: &Path, text: &str) -> Result<Vec<Agent>> {
    let File {
        actions,
        payoff,
        edges,
        define,
        agents: mut entries,
    } = parse_toml(path, text)?;
    let mut links = Vec::new();
    for (agent, entry) in entries.values().enumerate() {
        for other in entry.neighbours.iter().map(Name::text) {
            let unknown = || {
                Error::Invalid(format!(
                    "the neighbour {} is not among [agents]",
                    excerpt(&other)
                ))
            };
            links.push((
                agent,
                entries.get_index_of(&other).ok_or_else(unknown)?,
                1.0,
            ));
        }
    }
    for edge in edges {
        let (a, b, weight) = match edge {
            Edge::Weighted(a, b, weight) => (a, b, weight),
            Edge::Plain(a, b) => (a, b, 1.0),
        };
        let [a, b] = [a, b].map(|name| {
            entries.entry(name.text()).or_default();
            entries.get_index_of(&name.text()).unwrap_or(0)
        });
        links.extend([(a, b, weight), (b, a, weight)]);
    }
    require!(
        (1..=MAX_AGENTS).contains(&entries.len()),
        "a game has from 1 to {MAX_AGENTS} agents, in [agents] or in edges"
    );

    let lacks = |name: &str, key: &str| {
        Error::Invalid(format!(
            "{} has no {key}, of its own or at the top",
            excerpt(name)
        ))
    };
    let mut agents = Vec::new();
    for (index, (name, entry)) in entries.iter().enumerate() {
        let actions = match entry
            .actions
            .as_ref()
            .or(actions.as_ref())
            .ok_or_else(|| lacks(name, "actions"))?
        {
            Actions::Count(count) => numbered(*count)?,
            Actions::Named(names) => numbered(names.len())
                .map(|_| names.iter().map(|name| printable(&name.text())).collect())?,
        };
        agents.push(Agent {
            name: printable(name),
            actions,
            scope: vec![index],
            payoffs: Vec::new(),
        });
    }
    let mut weights = vec![Vec::new(); agents.len()];
    for (agent, other, weight) in links {
        let (name, scope) = (excerpt(&agents[agent].name), &mut agents[agent].scope);
        require!(
            !scope.contains(&other),
            "{name} is its own neighbour, or has one twice"
        );
        scope.push(other);
        weights[agent].push(weight);
    }
    let sizes =
        Vec::from_iter(agents.iter().map(|agent| {
            Vec::from_iter(agent.scope.iter().map(|&other| agents[other].actions.len()))
        }));
    let total: f64 = sizes
        .iter()
        .map(|sizes| sizes.iter().map(|&size| size as f64).product::<f64>())
        .sum();
    require!(
        total <= MAX_PAYOFFS as f64,
        "a game has at most {MAX_PAYOFFS} payoffs, and these neighbourhoods have {total:e} combinations"
    );
    for (index, (agent, entry)) in agents.iter_mut().zip(entries.values()).enumerate() {
        agent.payoffs = match entry
            .payoff
            .as_ref()
            .or(payoff.as_ref())
            .ok_or_else(|| lacks(&agent.name, "payoff"))?
        {
            Payoff::Table(payoffs) => payoffs.clone(),
            Payoff::Formula(formula) => {
                tabulate(formula, &define, index, &sizes[index], &weights[index]).map_err(
                    |cause| {
                        Error::Invalid(format!("the payoff of {}: {cause}", excerpt(&agent.name)))
                    },
                )?
            }
        };
    }
    Ok(agents)
}

fn tabulate(
    formula: &str,
    define: &IndexMap<String, toml::Value>,
    agent: usize,
    sizes: &[usize],
    weights: &[f64],
) -> std::result::Result<Vec<f64>, String> {
    let graph = Graph::default();
    let (mut scope, number) = (Scope::new(&graph, &|_| None, 0), |value: f64| {
        Value::Number(graph.constant(value), false)
    });
    let mut slots =
        Vec::from_iter((0..sizes.len()).map(|slot| Value::Number(graph.slot(slot), false)));
    // A vector cannot be empty, so a lone agent has a neighbour that does nothing and weighs nothing.
    let (others, weights) = if weights.is_empty() {
        (vec![number(-1.0)], &[0.0][..])
    } else {
        (slots.split_off(1), weights)
    };
    let (others, weights) = (
        Value::list(others)?,
        Value::list(weights.iter().copied().map(number).collect())?,
    );
    let given = [
        ("action", slots.remove(0)),
        ("agent", number(agent as f64)),
        ("neighbours", others.clone()),
        ("neighbors", others),
        ("weights", weights),
    ];
    scope
        .names
        .extend(given.map(|(name, value)| (name.into(), value)));
    for (name, value) in define {
        let value = scope
            .definition(value)
            .map_err(|cause| format!("{}: {cause}", excerpt(name)))?;
        scope.names.insert(name.clone(), value);
    }
    let values = vec![scope.number(formula)?.id];
    let program = Program::new(
        &graph.take(),
        vec![Move {
            values,
            ..Default::default()
        }],
    );

    let (interpreter, count, mut payoffs) = (
        Interpreter::new(&program, sizes.len(), 0),
        sizes.iter().product::<usize>(),
        Vec::new(),
    );
    while payoffs.len() < count {
        let rows = (count - payoffs.len()).min(CHUNK);
        let mut state = Grid::new(rows, sizes.len());
        for row in 0..rows {
            sizes
                .iter()
                .enumerate()
                .fold(payoffs.len() + row, |rest, (slot, size)| {
                    state[(row, slot)] = (rest % size) as f64;
                    rest / size
                });
        }
        let pass = Pass {
            turns: &[Turn::fixed(0)],
            parameters: &[Vec::new()],
            first_chain: 0,
        };
        payoffs.extend(
            interpreter
                .run(&program, &pass, &mut state, SimdLevel::best())
                .column(0)
                .take(rows),
        );
    }
    // Sums in another order must give the same payoff, or an agent would notice a change where there is none.
    let rounded = |payoff: f64| {
        let unit = libm::exp10(13.0 - libm::log10(payoff.abs()).ceil());
        if unit.is_normal() {
            (payoff * unit).round() / unit
        } else {
            payoff
        }
    };
    Ok(payoffs.into_iter().map(rounded).collect())
}
