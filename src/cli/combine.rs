//! `heatbath combine`: the JSON of one job, from that of its parts.

use super::host::LatticeArguments;
use super::report::{counted, table};
use super::session::Session;
use crate::error::require;
use crate::files::input::read_text;
use crate::lattice::{self, scan};
use crate::{Error, Estimate, Result, Stop};
use clap::Parser;
use serde_json::{Value, json};
use std::path::PathBuf;

/// Settings in which the parts of any job may differ.
const SPLIT: [&str; 4] = ["seed", "chains", "first_chain", "start"];
const MODEL: [&str; 9] = [
    "geometry",
    "coupling",
    "field",
    "boundary",
    "bonds",
    "fields",
    "field_scale",
    "disorder_seed",
    "replicas",
];

/// Join the --json of runs that had other chains, or of scans that had other temperatures
#[derive(clap::Args)]
#[command(after_help = "Example:
  heatbath lattice --size 64 --sweeps 100000 --seed 1 --chains 8 --first-chain $((8 * TASK)) --json > part-$TASK.json
  heatbath combine part-*.json")]
pub struct Options {
    /// Each holds what one run printed with --json
    #[arg(required = true)]
    parts: Vec<PathBuf>,
    /// Print one JSON object in place of the summary
    #[arg(long)]
    json: bool,
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or(f64::NAN)
}

fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// The chains, where a plan has them.
fn chains(part: &Value) -> f64 {
    let of_step = |step: &Value| number(&step["chains"]).max(number(&step["round"]["chains"]));
    items(&part["settings"]["plan"])
        .iter()
        .map(of_step)
        .fold(number(&part["settings"]["chains"]), f64::max)
        .max(1.0)
}

fn estimate(value: &Value) -> Estimate {
    Estimate {
        mean: number(&value["mean"]),
        error: value["error"].as_f64(),
    }
}

pub fn run(options: Options, session: &Session) -> anyhow::Result<Stop> {
    let read = |path: &PathBuf| {
        let part: Value = serde_json::from_str(&read_text(path)?)
            .map_err(|cause| Error::in_file(path, format!("is not JSON: {cause}")))?;
        let is_report = part["command"].is_string() && part["settings"].is_object();
        if is_report {
            Ok(part)
        } else {
            Err(Error::in_file(
                path,
                "is not what a command printed with --json",
            ))
        }
    };
    let mut parts: Vec<Value> = options.parts.iter().map(read).collect::<Result<_>>()?;
    parts.sort_by_key(|part| {
        (
            part["seed"].as_u64(),
            part["settings"]["first_chain"].as_u64(),
        )
    });
    let mut whole = combine(&parts)?;
    whole["parts"] = parts.len().into();
    let warnings = Vec::from_iter(
        items(&whole["warnings"])
            .iter()
            .filter_map(Value::as_str)
            .map(String::from),
    );
    let (seed, lines) = (whole["seed"].as_u64(), summary(&whole));
    whole.as_object_mut().into_iter().for_each(|whole| {
        whole.retain(|key, _| {
            ![
                "version",
                "command",
                "input_hash",
                "seed",
                "seconds",
                "part",
            ]
            .contains(&key.as_str())
        })
    });
    session.deliver(options.json, seed, &whole, &warnings, || lines)?;
    Ok(Stop::Done)
}

fn combine(parts: &[Value]) -> Result<Value> {
    let command = parts[0]["command"].as_str().unwrap_or_default();
    let free: &[&str] = match command {
        "lattice" if parts[0]["ground_energies"].is_null() => &[],
        "scan" => &["temperatures", "turns", "tempering"],
        "solve" | "tsp" | "minimize" => &["plan", "sweeps", "schedule"],
        "sample" | "mcmc" | "learn" => &["samples", "sweeps", "steps", "burn_in", "thin", "ladder"],
        _ => {
            return Err(Error::Invalid(format!(
                "results of {} cannot be combined",
                crate::files::input::excerpt(command)
            )));
        }
    };
    for (before, part) in parts.iter().zip(&parts[1..]) {
        let is_alike = ["command", "version", "input_hash"]
            .iter()
            .all(|key| part[key] == before[key]);
        require!(
            is_alike,
            "the parts are of different commands, versions or inputs"
        );
        let mut settings = part["settings"]
            .as_object()
            .into_iter()
            .flatten()
            .filter(|(key, _)| !SPLIT.iter().chain(free).any(|free| free == key));
        if let Some((key, _)) = settings.find(|(key, value)| before["settings"][key] != **value) {
            return Err(Error::Invalid(format!(
                "the parts differ in --{}; give all the same",
                key.replace('_', "-")
            )));
        }
        let is_apart = number(&before["settings"]["first_chain"]) + chains(before)
            <= number(&part["settings"]["first_chain"]);
        require!(
            is_apart || part["seed"] != before["seed"] || command == "scan",
            "two parts have the same chains; give each its own --first-chain"
        );
    }

    let mut whole = match command {
        "lattice" => lattices(parts)?,
        "scan" => scans(parts)?,
        "solve" | "tsp" | "minimize" => best(parts),
        _ => averages(parts),
    };
    if command != "scan" && whole["settings"]["chains"].is_u64() {
        whole["settings"]["chains"] = (parts.iter().map(chains).sum::<f64>() as u64).into();
        whole["settings"]["first_chain"] = parts[0]["settings"]["first_chain"].clone();
    }
    if command != "lattice" {
        let mut warnings = Vec::from_iter(
            parts
                .iter()
                .flat_map(|part| items(&part["warnings"]))
                .filter_map(Value::as_str),
        );
        warnings.retain(|&warning| {
            warning != scan::NO_CROSSING || whole["critical_temperature"].is_null()
        });
        warnings.sort_unstable();
        warnings.dedup();
        whole["warnings"] = warnings.into();
    }
    whole["of"] = command.into();
    Ok(whole)
}

fn model(settings: &Value, size: &Value) -> Result<lattice::Model> {
    let given = MODEL
        .into_iter()
        .map(|key| (key, &settings[key]))
        .chain([("size", size)])
        .filter(|option| !option.1.is_null());
    let argument = |(key, value): (&str, &Value)| {
        format!(
            "--{}={}",
            key.replace('_', "-"),
            value.as_str().map_or(value.to_string(), String::from)
        )
    };
    LatticeArguments::try_parse_from(given.map(argument))
        .map_err(|cause| Error::Invalid(format!("the parts' settings: {cause}")))?
        .model()
}

/// Exactly what one run of all the chains would have averaged.
fn lattices(parts: &[Value]) -> Result<Value> {
    let sums = parts
        .iter()
        .map(|part| part["part"].as_str())
        .collect::<Option<Vec<_>>>();
    let sums = sums.ok_or_else(|| {
        Error::Invalid("a lattice's part must be run with --first-chain, even if that is 0".into())
    })?;
    let (observables, warning) = lattice::join_parts(
        &model(&parts[0]["settings"], &parts[0]["settings"]["size"])?,
        &sums,
    )?;
    let mut whole = json!({"warnings": Vec::from_iter(warning), "state_hash": null});
    [
        "seed",
        "backend",
        "device",
        "settings",
        "stop",
        "sweeps_done",
    ]
    .into_iter()
    .for_each(|key| whole[key] = parts[0][key].clone());
    json!(observables)
        .as_object()
        .into_iter()
        .flatten()
        .for_each(|(key, value)| whole[key] = value.clone());
    whole["lowest"] = json!(
        parts
            .iter()
            .map(|part| &part["lowest"])
            .min_by(|a, b| number(&a["energy"]).total_cmp(&number(&b["energy"])))
    );
    Ok(whole)
}

fn scans(parts: &[Value]) -> Result<Value> {
    let (mut whole, mut points) = (
        parts[0].clone(),
        Vec::from_iter(parts.iter().flat_map(|part| items(&part["points"]))),
    );
    let place = |point: &&Value| {
        (
            point["size"].as_u64(),
            point["shape"].to_string(),
            number(&point["temperature"]).to_bits(),
        )
    };
    points.sort_by_key(|point| (place(point), std::cmp::Reverse(point["sweeps"].as_u64())));
    points.dedup_by_key(|point| place(point));
    let measured = |point: &&Value| {
        Some((
            point["size"].as_u64()? as usize,
            number(&point["temperature"]),
            serde_json::from_value((*point).clone()).ok()?,
        ))
    };
    let model = model(&whole["settings"], &whole["settings"]["sizes"][0])?;
    let (critical, crossings) =
        scan::critical_temperature(&model, &Vec::from_iter(points.iter().filter_map(measured)))
            .unzip();
    whole["settings"]["temperatures"] = parts
        .iter()
        .flat_map(|part| items(&part["settings"]["temperatures"]))
        .cloned()
        .collect();
    (
        whole["critical_temperature"],
        whole["crossings"],
        whole["points"],
    ) = (
        json!(critical),
        json!(crossings.unwrap_or_default()),
        json!(points),
    );
    Ok(whole)
}

/// Of equals, the first.
fn best(parts: &[Value]) -> Value {
    let cost = |part: &Value| {
        number(part.get("length").unwrap_or(&part["value"]))
            * if part["settings"]["maximize"] == true {
                -1.0
            } else {
                1.0
            }
    };
    let mut whole = parts
        .iter()
        .fold(
            &parts[0],
            |best, part| if cost(part) < cost(best) { part } else { best },
        )
        .clone();
    if whole["hits"].is_u64() {
        whole["hits"] = (parts
            .iter()
            .filter(|part| cost(part) == cost(&whole))
            .map(|part| number(&part["hits"]))
            .sum::<f64>() as u64)
            .into();
    }
    whole
}

/// Each estimate is pooled over the parts, and all else is the first's.
fn averages(parts: &[Value]) -> Value {
    let weight = |part: &Value| match (&part["settings"], &part["command"]) {
        (settings, command) if command == "sample" => number(&settings["samples"]),
        (settings, _) => {
            let steps = number(&settings["sweeps"]).max(number(&part["steps"]))
                - number(&settings["burn_in"]).max(number(&part["burn_in"]));
            chains(part) * steps.max(1.0)
        }
    };
    let mut whole = pool(&Vec::from_iter(
        parts.iter().map(|part| (part, weight(part))),
    ));
    // Parts with one seed find log Z, and the wait for their own best, in ways that do not add up.
    ["log_z", "best", "best_settled"]
        .into_iter()
        .filter(|key| !parts[0][key].is_null())
        .for_each(|key| whole[key] = parts[0][key].clone());
    if whole["settings"]["samples"].is_u64() {
        whole["settings"]["samples"] = (parts
            .iter()
            .map(|part| number(&part["settings"]["samples"]))
            .sum::<f64>() as u64)
            .into();
    }
    whole
}

/// The first part has what is looked for.
fn pool_found<'a>(
    parts: &[(&'a Value, f64)],
    find: impl Fn(&'a Value) -> Option<&'a Value>,
) -> Value {
    pool(&Vec::from_iter(
        parts
            .iter()
            .filter_map(|&(part, weight)| Some((find(part)?, weight))),
    ))
}

fn pool(parts: &[(&Value, f64)]) -> Value {
    let (mut whole, total) = (
        parts[0].0.clone(),
        parts.iter().map(|part| part.1).sum::<f64>(),
    );
    let mean_of = |of: &dyn Fn(&Value) -> f64| {
        parts
            .iter()
            .map(|(part, weight)| of(part) * weight / total)
            .sum::<f64>()
    };
    match &mut whole {
        Value::Object(fields) if fields.contains_key("mean") => {
            let Estimate { mean, error } = Estimate::pooled(&Vec::from_iter(
                parts.iter().map(|&(part, weight)| (estimate(part), weight)),
            ));
            fields.extend([("mean".into(), mean.into()), ("error".into(), error.into())]);
            if fields.contains_key("r_hat") {
                let sd = mean_of(&|part| {
                    number(&part["sd"]).powi(2) + (number(&part["mean"]) - mean).powi(2)
                })
                .sqrt();
                let quantiles = (0..items(&parts[0].0["quantiles"]).len())
                    .map(|at| mean_of(&|part| number(&part["quantiles"][at])));
                let r_hat = parts
                    .iter()
                    .map(|part| number(&part.0["r_hat"]))
                    .fold(f64::NAN, f64::max);
                let more = [
                    ("sd", sd.into()),
                    ("ess", error.map(|error| (sd / error).powi(2)).into()),
                    ("r_hat", r_hat.into()),
                    ("quantiles", quantiles.collect()),
                ];
                fields.extend(more.map(|(key, value)| (key.into(), value)));
            }
        }
        Value::Object(fields) => fields
            .iter_mut()
            .for_each(|(key, value)| *value = pool_found(parts, |part| part.get(key))),
        Value::Array(elements) => {
            for (at, element) in elements
                .iter_mut()
                .enumerate()
                .filter(|element| element.1.is_object())
            {
                // Profiles come in each part's own order.
                let actions = element.get("actions").cloned();
                *element = pool_found(parts, |part| match &actions {
                    Some(actions) => items(part)
                        .iter()
                        .find(|profile| profile["actions"] == *actions),
                    None => items(part).get(at),
                });
            }
        }
        _ => {}
    }
    whole
}

fn summary(whole: &Value) -> Vec<String> {
    let named = [whole, &whole["variables"]]
        .into_iter()
        .filter_map(Value::as_object)
        .flatten();
    let row = |(key, value): (&String, &Value)| match value.get("mean") {
        Some(_) if value["error"].is_null() => {
            Some(vec![key.clone(), format!("({})", estimate(value))])
        }
        Some(_) => Some(vec![key.clone(), estimate(value).to_string()]),
        None => ["value", "length", "hits"]
            .contains(&key.as_str())
            .then(|| vec![key.clone(), value.to_string()]),
    };
    let heading = format!(
        "{} of {}; --json has all results",
        counted(number(&whole["parts"]) as u64, "part"),
        whole["of"].as_str().unwrap_or_default()
    );
    [heading]
        .into_iter()
        .chain(
            table(&Vec::from_iter(named.filter_map(row)))
                .iter()
                .map(|line| crate::files::input::printable(line)),
        )
        .collect()
}
