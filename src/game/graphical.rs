//! Builds a graphical game from its description. An agent's payoff is a table, or a formula, of
//! its own action and its neighbours'.

use super::model::{Agent, Game, MAX_AGENTS, MAX_PAYOFFS, check_action_count, numbered_actions};
use super::payoff_formula::{Definitions, Neighbourhood, tabulate};
use crate::error::require;
use crate::text::{excerpt, printable};
use crate::{Error, Result};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

/// The weight of a neighbour for which none is given.
const DEFAULT_WEIGHT: f64 = 1.0;

/// A graphical game as its author describes it. It deserialises from the keys of the manual's TOML, in any format.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct GraphicalGame {
    /// The actions of every agent that has none of its own.
    actions: Option<Actions>,
    /// The payoff of every agent that has none of its own.
    payoff: Option<Payoff>,
    /// Pairs of agents that are each other's neighbours.
    #[serde(default)]
    edges: Vec<Edge>,
    #[serde(default)]
    define: Definitions,
    #[serde(default)]
    agents: IndexMap<Name, Entry>,
}

/// What the description says of one agent.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Entry {
    actions: Option<Actions>,
    payoff: Option<Payoff>,
    /// Agents that influence this one, without being influenced by it.
    #[serde(default, alias = "neighbors")]
    neighbours: Vec<Name>,
}

/// The name of an agent or an action. A number is the same name as its digits.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(from = "WrittenName")]
struct Name(String);

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a name or a whole number")]
enum WrittenName {
    Text(String),
    Number(i64),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(untagged, expecting = "expected a number of actions, or their names")]
enum Actions {
    Count(usize),
    Named(Vec<Name>),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(untagged, expecting = "expected a formula, or a list of payoffs")]
enum Payoff {
    Formula(String),
    Table(Vec<f64>),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(untagged, expecting = "expected two agents, and perhaps a weight")]
enum Edge {
    Weighted(Name, Name, f64),
    Plain(Name, Name),
}

/// The payoff of `agent` depends on the action of `neighbour`. Both are indices of agents.
struct Link {
    agent: usize,
    neighbour: usize,
    weight: f64,
}

impl GraphicalGame {
    /// Agents that all have so many actions and one formula for their payoff. They are named by the numbers in
    /// `edges`, each of which makes two agents neighbours.
    pub fn uniform(
        action_count: usize,
        payoff: &str,
        edges: impl IntoIterator<Item = [usize; 2]>,
    ) -> Self {
        let name = |agent: usize| Name(agent.to_string());
        Self {
            actions: Some(Actions::Count(action_count)),
            payoff: Some(Payoff::Formula(payoff.into())),
            edges: edges
                .into_iter()
                .map(|[first, second]| Edge::Plain(name(first), name(second)))
                .collect(),
            define: Definitions::default(),
            agents: IndexMap::default(),
        }
    }

    /// Checks the description, and makes each agent's table of payoffs.
    pub fn into_game(mut self) -> Result<Game> {
        let mut links = self.one_way_links()?;
        links.extend(self.take_edges());
        require!(
            (1..=MAX_AGENTS).contains(&self.agents.len()),
            "a game has from 1 to {MAX_AGENTS} agents, in [agents] or in edges"
        );

        let mut agents = self.unlinked_agents()?;
        let weights = link(&mut agents, &links)?;
        let combinations: f64 = agents.iter().map(|agent| agent.combinations(&agents)).sum();
        require!(
            combinations <= MAX_PAYOFFS as f64,
            "a game has at most {MAX_PAYOFFS} payoffs, and these neighbourhoods have {combinations:e} combinations"
        );

        for (index, weights) in weights.iter().enumerate() {
            agents[index].payoffs = self.payoffs(&agents, index, weights)?;
        }
        Game::new(agents)
    }

    /// The links that the agents' own lists of neighbours give.
    fn one_way_links(&self) -> Result<Vec<Link>> {
        let mut links = Vec::new();
        for (agent, entry) in self.agents.values().enumerate() {
            for name in &entry.neighbours {
                let Some(neighbour) = self.agents.get_index_of(name) else {
                    return Err(Error::Invalid(format!(
                        "the neighbour {} is not among [agents]",
                        excerpt(name.text())
                    )));
                };
                links.push(Link {
                    agent,
                    neighbour,
                    weight: DEFAULT_WEIGHT,
                });
            }
        }
        Ok(links)
    }

    /// Turns each edge into a link each way, and adds the agents that only edges name.
    fn take_edges(&mut self) -> Vec<Link> {
        let mut links = Vec::new();
        for edge in std::mem::take(&mut self.edges) {
            let weight = edge.weight();
            let (Edge::Weighted(first, second, _) | Edge::Plain(first, second)) = edge;
            let first = self.find_or_add_agent(first);
            let second = self.find_or_add_agent(second);
            links.push(Link {
                agent: first,
                neighbour: second,
                weight,
            });
            links.push(Link {
                agent: second,
                neighbour: first,
                weight,
            });
        }
        links
    }

    fn find_or_add_agent(&mut self, name: Name) -> usize {
        let entry = self.agents.entry(name);
        let index = entry.index();
        entry.or_default();
        index
    }

    /// The agents with their actions. Each has only itself in its scope, and no payoffs.
    fn unlinked_agents(&self) -> Result<Vec<Agent>> {
        let mut agents = Vec::new();
        for (index, (name, entry)) in self.agents.iter().enumerate() {
            let Some(actions) = entry.actions.as_ref().or(self.actions.as_ref()) else {
                return Err(missing_key(name.text(), "actions"));
            };
            agents.push(Agent {
                name: printable(name.text()),
                actions: actions.names()?,
                scope: vec![index],
                payoffs: Vec::new(),
            });
        }
        Ok(agents)
    }

    /// The table of the agent at `index`, whose neighbours have these weights.
    fn payoffs(&self, agents: &[Agent], index: usize, weights: &[f64]) -> Result<Vec<f64>> {
        let Agent { name, scope, .. } = &agents[index];
        match self.agents[index].payoff.as_ref().or(self.payoff.as_ref()) {
            None => Err(missing_key(name, "payoff")),
            Some(Payoff::Table(payoffs)) => Ok(payoffs.clone()),
            Some(Payoff::Formula(formula)) => {
                let neighbourhood = Neighbourhood {
                    agent: index,
                    action_counts: scope
                        .iter()
                        .map(|&other| agents[other].actions.len())
                        .collect(),
                    weights,
                };
                tabulate(formula, &self.define, &neighbourhood).map_err(|cause| {
                    Error::Invalid(format!("the payoff of {}: {cause}", excerpt(name)))
                })
            }
        }
    }
}

impl Name {
    fn text(&self) -> &str {
        &self.0
    }
}

impl From<WrittenName> for Name {
    fn from(written: WrittenName) -> Self {
        match written {
            WrittenName::Text(text) => Self(text),
            WrittenName::Number(number) => Self(number.to_string()),
        }
    }
}

impl Actions {
    fn names(&self) -> Result<Vec<String>> {
        match self {
            Self::Count(count) => numbered_actions(*count),
            Self::Named(names) => {
                check_action_count(names.len())?;
                Ok(names.iter().map(|name| printable(name.text())).collect())
            }
        }
    }
}

impl Edge {
    fn weight(&self) -> f64 {
        match *self {
            Self::Weighted(_, _, weight) => weight,
            Self::Plain(..) => DEFAULT_WEIGHT,
        }
    }
}

/// Adds the neighbours to each agent's scope, and returns their weights in the same order.
fn link(agents: &mut [Agent], links: &[Link]) -> Result<Vec<Vec<f64>>> {
    let mut weights = vec![Vec::new(); agents.len()];
    for link in links {
        let agent = &mut agents[link.agent];
        require!(
            !agent.scope.contains(&link.neighbour),
            "{} is its own neighbour, or has one twice",
            excerpt(&agent.name)
        );
        agent.scope.push(link.neighbour);
        weights[link.agent].push(link.weight);
    }
    Ok(weights)
}

fn missing_key(agent: &str, key: &str) -> Error {
    Error::Invalid(format!(
        "{} has no {key}, of its own or at the top",
        excerpt(agent)
    ))
}
