//! Times commands inside one process, with no start-up. benches/features.py gives it one a line, as a JSON list of arguments.

use heatbath::{Control, cli};

fn main() -> anyhow::Result<()> {
    for line in std::io::stdin().lines() {
        let (arguments, control): (Vec<String>, _) =
            (serde_json::from_str(&line?)?, Control::new());
        cli::call(
            arguments.into_iter().map(Into::into).collect(),
            None,
            &control,
        )?;
        println!("{}", control.seconds());
    }
    Ok(())
}
