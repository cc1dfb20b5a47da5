//! Models and data from files and from memory, whole and damaged, and the files that come out.

use super::*;
use heatbath::Error;
use heatbath::density::{Column, Data, Description};
use heatbath::files::Request;
use heatbath::files::density::{DataSource, ModelSource, Source};
use serde_json::json;
use std::path::Path;

const GROUPS: &str = "log_likelihood = '-(y - x[g])^2'\nvariables.x.size = 2";
const GROUP_ROWS: &str = "name,g,Y\nAnn,0,1\nBo,1,7\nCy,0,3\n";

fn group_description() -> Description {
    let keys = json!({ "log_likelihood": "-(y - x[g])^2", "variables": { "x": { "size": 2 } } });
    serde_json::from_value(keys).unwrap()
}

fn text_column(cells: &[&str]) -> Column {
    Column::Text(cells.iter().map(|&cell| cell.into()).collect())
}

/// The rows of [`GROUP_ROWS`], with these in the column `Y`.
fn group_data(heights: Column) -> Data {
    let mut data = Data::default();
    data.push("name", text_column(&["Ann", "Bo", "Cy"]));
    data.push("g", text_column(&["0", " 1", "0.0"]));
    data.push("Y", heights);
    data
}

fn brief() -> mcmc::Job {
    let mut job = sampling();
    job.run = run_options(1, 2, 2);
    job.samples = Some(2);
    job
}

#[test]
fn every_source_makes_the_same_model() {
    let folder = Folder::new();
    let data = group_data(Column::Numbers(vec![1.0, 7.0, 3.0]));
    let in_memory = Model::new(&group_description(), &data).unwrap();
    let expected = brief().run(&in_memory, &Context::new(&CPU)).unwrap();

    let models = [
        ModelSource::File(folder.write("groups.toml", GROUPS)),
        ModelSource::Text(GROUPS.into()),
        ModelSource::Description(group_description().into()),
    ];
    let tables = [
        DataSource::File(folder.write("rows.csv", GROUP_ROWS)),
        DataSource::Columns(data),
    ];
    for model in &models {
        for table in &tables {
            let source = Source::new(model.clone(), Some(table.clone()));
            let mut request = Request::new(source, brief());
            request.keep.states = true;
            let report = request.run(&Context::new(&CPU)).unwrap().report;
            assert_eq!(report.input_hash, expected.input_hash);
            assert_eq!(report.states, expected.states);
        }
    }
}

#[test]
fn columns_in_memory_are_checked() {
    let assert_refused = |heights: Column, cause: &str| {
        let error = Model::new(&group_description(), &group_data(heights))
            .err()
            .unwrap();
        assert!(matches!(error, Error::Invalid(_)), "{error}");
        assert!(error.to_string().contains(cause), "{error}");
    };
    assert_refused(Column::Numbers(vec![1.0, 7.0]), "of one length");
    assert_refused(
        Column::Numbers(vec![1.0, f64::NAN, 3.0]),
        "'NaN' at index 1",
    );
    assert_refused(text_column(&["1", "7", "tall"]), "'tall' at index 2");
}

#[test]
fn a_description_refuses_what_a_file_would() {
    let misspelt = json!({ "cost": "x", "variables": { "x": { "minimum": 0 } } });
    assert!(serde_json::from_value::<Description>(misspelt).is_err());
    let error = Model::new(&Description::default(), &Data::default())
        .err()
        .unwrap();
    assert!(error.to_string().contains("no variables"), "{error}");

    let error = refusal("cost = 'x'\nvariables.x = {}\ndefine.a = true");
    assert!(
        matches!(error, Error::File { line: Some(3), .. }),
        "{error}"
    );
}

#[test]
fn a_column_picks_each_rows_own_variable() {
    let column =
        |value: fn(u32) -> u32| Column::Numbers((0..90).map(value).map(f64::from).collect());
    let data = Data::from_iter([("group", column(|row| row % 30)), ("y", column(|row| row))]);
    let keys = json!({
        "log_likelihood": "-(y - level[group])^2/2",
        "variables": { "level": { "size": 30 } },
    });
    let model = Model::new(&serde_json::from_value(keys).unwrap(), &data).unwrap();
    let report = sampling().run(&model, &Context::new(&CPU)).unwrap();
    for group in 0..30 {
        let exact = Exact::new(f64::from(group + 30), 1.0 / 3.0);
        assert_moments(&report, &format!("level[{group}]"), exact);
    }
}

#[test]
fn a_group_may_be_written_as_zero_and_as_minus_zero() {
    let folder = Folder::new();
    let data = folder.write("a.csv", "g,y\n0,1\n1,7\n-0,3\n");
    let model = Model::read(&folder.write("a.toml", GROUPS), Some(&data)).unwrap();
    let report = sampling().run(&model, &Context::new(&CPU)).unwrap();
    assert_moments(&report, "x[0]", Exact::new(2.0, 0.25));
}

#[test]
fn the_trace_has_the_means_of_the_written_draws() {
    let folder = Folder::new();
    folder.write("a.toml", STANDARD_NORMAL);
    let files = "--output draws.csv --trace trace.csv --plot a.svg";
    run_json(
        &folder,
        &format!("mcmc a.toml --chains 2 --samples 6 --sweeps 90 {files}"),
    );
    let number = |cell: &String| cell.parse::<f64>().unwrap();
    let draws = csv_rows(&folder.path("draws.csv"));
    let trace = csv_rows(&folder.path("trace.csv"));
    assert_eq!(draws.len(), 6);
    assert_eq!(trace.len(), 3);
    for (draw, row) in trace.iter().enumerate() {
        let sum = number(&draws[draw][2]) + number(&draws[3 + draw][2]);
        assert_eq!(number(&row[1]), sum / 2.0);
    }
}

#[test]
fn no_output_overwrites_the_data_that_a_model_names() {
    let folder = Folder::new();
    folder.write("rows.csv", GROUP_ROWS);
    folder.write("a.toml", format!("data = 'rows.csv'\n{GROUPS}"));
    assert_refused(&folder, "mcmc a.toml --output rows.csv", "is an input");
}

fn sample_briefly(model: &Path, data: Option<&Path>) -> heatbath::Result<()> {
    brief().run(&Model::read(model, data)?, &Context::new(&CPU))?;
    Ok(())
}

#[test]
fn damaged_densities_are_sampled_or_refused() {
    let intricate = b"log_density = '''if(0 < x[0] <= 9 or not x[1],
            -sum(k*x[k]^2 for k in range(2)), [[1, 2], [3, 4]][n][1:] @ [1])'''
        variables = { x.size = 2, n = { integer = true, min = 0, max = 1 } }";
    fuzz(
        &[
            (
                "a.toml",
                include_bytes!("../../../examples/models/schools.toml"),
            ),
            (
                "a.toml",
                include_bytes!("../../../examples/models/gibbs.toml"),
            ),
            ("a.toml", intricate),
        ],
        |path| sample_briefly(path, None),
    );
}

#[test]
fn damaged_fits_and_data_are_sampled_or_refused() {
    let rows = b"g,y\n0,1.5\n1,2\n0,-3\n";
    let fit = b"log_likelihood = 'normal_lpdf(y, x[g], 1 + mean(y)^2)'
        blocks = [['x']]
        variables.x = { size = 2, start = [1, 2] }";
    let folder = Folder::new();
    let whole_rows = folder.write("rows.csv", rows);
    let whole_fit = folder.write("fit.toml", fit);
    fuzz(&[("a.toml", fit)], |path| {
        sample_briefly(path, Some(&whole_rows))
    });
    fuzz(&[("a.csv", rows)], |path| {
        sample_briefly(&whole_fit, Some(path))
    });
}

#[test]
fn damaged_costs_are_annealed_or_refused() {
    let cost = b"cost = 'abs(x - 2)^1.5 + n/7'
        variables = { x.min = 0, n = { integer = true, min = 0, max = 5 } }";
    let mut job = minimizing();
    job.run.time_limit = Some(0.04);
    fuzz(&[("a.toml", cost)], |path| {
        job.run(&Model::read(path, None)?, &ticking(&CPU, 0.001))?;
        Ok(())
    });
}
