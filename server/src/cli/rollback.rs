//! `rollcall rollback` prepares going back to an earlier release. It changes nothing in AWS.

use std::io::ErrorKind;
use std::path::Path;

use anyhow::{Context, anyhow, bail, ensure};
use itertools::Itertools;

use super::advice::AdvicePrinter;
use super::client::{Client, ServerFlags};
use super::exit::Exit;
use super::format::{ListLength, optional_time, print_heading, print_table};
use super::notices::print_organization;
use super::output::{print_line, sanitize};
use super::preflight::{CheckFlags, print_limits, print_prediction};
use crate::wire::Release;

/// The flags of `rollcall rollback`.
#[derive(clap::Args)]
pub struct Arguments {
    /// The StackSet's name or id
    set: String,

    /// The id of a revision or a release  [default: the one that most instances ran before]
    #[arg(long, value_name = "REVISION")]
    to: Option<String>,

    /// The file to write the old template to
    #[arg(long, value_name = "FILE", required_unless_present = "list")]
    output: Option<String>,

    /// Only list the releases
    #[arg(long, conflicts_with_all = ["to", "output"])]
    list: bool,

    #[command(flatten)]
    check: CheckFlags,

    /// List every change, account and blocked instance
    #[arg(long)]
    all: bool,

    #[command(flatten)]
    server: ServerFlags,
}

pub async fn run(arguments: Arguments) -> anyhow::Result<Exit> {
    let client = Client::new(&arguments.server)?;
    let set = &arguments.set;
    let output = arguments.output.as_deref();
    let releases = client.releases(set, output).await?.value.items;
    let Some(output) = output else {
        print_releases(&releases);
        print_organization(&client);
        return Ok(Exit::Success);
    };

    let release = choose_release(&releases, arguments.to.as_deref())?;
    let template = client.template(set, &release.revision).await?;
    write_new_file(Path::new(output), &template)?;
    print_line(sanitize(&describe_choice(release, &releases)));
    print_line(sanitize(&format!("Its template is in {output}.")));

    // What going back would destroy comes before the command that does it.
    print_heading("What going back would do");
    let request = release.preflight_request(template);
    let answer = client.predict(set, &request).await?;
    let checked = arguments.check.check(set, answer);
    print_prediction(&checked, ListLength::from_all_flag(arguments.all));
    print_limits(&checked.prediction);

    if let Some(fix) = &release.restore {
        print_heading("The command");
        AdvicePrinter::default().print_fix(fix);
    }
    print_organization(&client);
    Ok(checked.outcome.exit())
}

/// Chooses the release that `--to` names, or else the way back.
fn choose_release<'a>(releases: &'a [Release], to: Option<&str>) -> anyhow::Result<&'a Release> {
    let mut earlier = releases.iter().filter(|release| !release.is_present);
    ensure!(
        earlier.clone().next().is_some(),
        "Rollcall knows of no earlier release of this set. Take the template from your own source."
    );
    let Some(id) = to.map(str::trim) else {
        return earlier.find(|release| release.is_way_back).context(
            "There is no default: most instances last ran the present release, or one that \
             Rollcall did not see. `--list` shows those that it knows; choose one with --to.",
        );
    };

    let matching: Vec<&Release> = earlier
        .filter(|release| release.id == id || release.revision == id)
        .collect();
    match matching[..] {
        [only] => Ok(only),
        [] => bail!("{id:?} is no earlier release of this set; `--list` shows them."),
        _ => {
            let mut candidates = matching.iter().copied();
            let ids = candidates.clone().map(|release| &release.id).join(", ");
            candidates.find(|release| release.is_way_back).with_context(|| {
                format!(
                    "Revision {id} was released with several sets of parameter values. Give --to \
                     one of these releases, which `--list` describes: {ids}."
                )
            })
        }
    }
}

/// Writes `text` to a file, unless that would overwrite something else.
fn write_new_file(path: &Path, text: &str) -> anyhow::Result<()> {
    let name = path.display();
    match std::fs::read(path) {
        Ok(present) if present.is_empty() || present == text.as_bytes() => {}
        Ok(_) => bail!("{name} exists, and holds something else; remove it, or choose another."),
        Err(error) if error.kind() == ErrorKind::NotFound => {}
        Err(error) => bail!("{name} cannot be written ({error}); choose another --output."),
    }
    std::fs::write(path, text)
        .map_err(|error| anyhow!("{name} cannot be written ({error}); choose another --output."))
}

fn describe_choice(release: &Release, releases: &[Release]) -> String {
    let mut sentence = format!("Going back to revision {}", release.revision);
    let values = describe_other_values(release, releases);
    if !values.is_empty() {
        sentence += &format!(" with {values}");
    }
    if let Some(released_at) = release.released_at {
        sentence += &format!(", of {}", released_at.to_the_minute());
    }
    if release.is_way_back {
        sentence += ", which most instances ran before the present release";
    }
    sentence + "."
}

/// Describes the parameter values in which a release differs from the present one.
fn describe_other_values(release: &Release, releases: &[Release]) -> String {
    match releases.iter().find(|other| other.is_present) {
        Some(present) => release.describe_values_unlike(present).join(", "),
        None => String::new(),
    }
}

fn print_releases(releases: &[Release]) {
    let mut rows = Vec::new();
    for release in releases {
        let role = if release.is_present {
            "present"
        } else if release.is_way_back {
            "the way back"
        } else {
            ""
        };
        let reached = match release.reached_percent {
            Some(percent) => format!("{percent}%"),
            None => "not seen".to_owned(),
        };
        rows.push([
            sanitize(&release.id),
            sanitize(&release.revision),
            optional_time(release.released_at),
            reached,
            role.to_owned(),
            sanitize(&describe_other_values(release, releases)),
        ]);
    }
    let headings = [
        "RELEASE",
        "REVISION",
        "RELEASED",
        "REACHED",
        "IS",
        "OTHER VALUES",
    ];
    print_table(headings, rows);
    if releases.is_empty() {
        print_line("No release is known, because the set's template has not been read.");
    }
}
