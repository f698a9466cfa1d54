//! The flags of `rollcall preflight`, and the request that they make.

use std::path::{Path, PathBuf};

use anyhow::Context;
use clap::{ArgGroup, ValueEnum};
use rollcall_core::assess::preflight::Omitted;
use serde_json::Value;

use super::check_flags::CheckFlags;
use super::manifest::{match_existing_sets, plan_manifest};
use super::nested_files::read_nested_templates;
use super::parameters::parse_parameters;
use super::planned::GivenTemplates;
use super::preferences::parse_preferences;
use super::report::{Report, SetReport};
use super::review::review_deployment;
use super::terraform::plan_terraform;
use super::{markdown, terminal};
use crate::cli::direct::{ReadScope, SetRequest};
use crate::cli::exit::Exit;
use crate::cli::format::ListLength;
use crate::cli::output::{print_json, print_line};
use crate::cli::source::Source;
use crate::cli::template_file::TemplateFile;
use crate::config::{FileSettings, Manifest};
use crate::wire::{Preferences, PreflightRequest, PreflightTargets};

/// A plan or a manifest says all that these flags would.
const FLAGS_FOR_ONE_SET: [&str; 9] = [
    "set",
    "template",
    "capabilities",
    "parameters",
    "omitted_parameters",
    "target_ous",
    "target_accounts",
    "target_regions",
    "create",
];

/// The flags of `rollcall preflight`.
#[derive(clap::Args)]
#[command(group(ArgGroup::new("repository").conflicts_with_all(FLAGS_FOR_ONE_SET)))]
pub struct Arguments {
    /// The StackSet's name or id
    #[arg(required_unless_present = "repository", requires = "template")]
    set: Option<String>,
    /// The new template, in JSON or YAML
    #[arg(long, value_name = "FILE")]
    template: Option<PathBuf>,
    /// Check every set that this output of `terraform show -json` changes
    #[arg(long, value_name = "FILE", group = "repository")]
    terraform_plan: Option<PathBuf>,
    /// Check every set of this manifest of Customizations for Control Tower
    #[arg(long, value_name = "FILE", group = "repository")]
    manifest: Option<PathBuf>,
    /// The file of a template that the plan or the manifest takes from S3
    #[arg(long, value_name = "SET=FILE", conflicts_with = "set")]
    template_for: Vec<String>,
    /// Take the values that the manifest looks up as it deploys to be what they are today
    #[arg(long, conflicts_with_all = ["set", "terraform_plan"])]
    assume_unchanged: bool,
    /// The new template of a nested stack, such as Storage=storage.yaml. A TemplateURL that is a local path needs none
    #[arg(long, value_name = "PATH=FILE")]
    nested: Vec<String>,
    /// As for the AWS CLI, such as CAPABILITY_IAM. Without a value, it says that the call has none
    #[arg(long, value_name = "CAPABILITY", num_args = 0.., value_delimiter = ',')]
    capabilities: Option<Vec<String>>,
    /// Name=value, ParameterKey=…,ParameterValue=…, or file:// and a file of JSON or YAML
    #[arg(long, value_name = "PARAMETER", num_args = 1..)]
    parameters: Vec<String>,
    /// What your deploy tool does with the other parameters: keep, or default (as the AWS CLI does)
    #[arg(long, value_name = "HOW", value_parser = parse_omitted)]
    omitted_parameters: Option<Omitted>,
    /// As for the AWS CLI, such as FailureTolerancePercentage=10  [default: AWS's]
    #[arg(long, visible_alias = "preferences", value_name = "PREFERENCES")]
    operation_preferences: Option<String>,
    /// Predict for these OUs only, by path or id
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    target_ous: Vec<String>,
    /// Predict for these accounts only, by name or id
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    target_accounts: Vec<String>,
    /// Predict for these regions only
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    target_regions: Vec<String>,
    /// The set does not exist yet. Give its targets too
    #[arg(long)]
    create: bool,
    #[command(flatten)]
    check: CheckFlags,
    /// List every change, account and blocked instance
    #[arg(long)]
    all: bool,
    /// How to print the prediction. Markdown suits a pull request
    #[arg(long, default_value = "text", ignore_case = true)]
    format: Format,
    /// The same as --format json
    #[arg(long, conflicts_with = "format")]
    json: bool,
    #[command(flatten)]
    source: Source,
}

/// The ways to print a prediction.
#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Text,
    Markdown,
    Json,
}

fn parse_omitted(text: &str) -> Result<Omitted, &'static str> {
    text.parse().map_err(|_| "use keep or default")
}

pub async fn run(arguments: Arguments, file_settings: &FileSettings) -> anyhow::Result<Exit> {
    match arguments.set.as_deref().zip(arguments.template.as_deref()) {
        Some((set, template)) => check_one_set(set, template, &arguments, file_settings).await,
        None => check_repository(&arguments, file_settings).await,
    }
}

async fn check_one_set(
    set: &str,
    template: &Path,
    arguments: &Arguments,
    file_settings: &FileSettings,
) -> anyhow::Result<Exit> {
    let request = &arguments.build_request(template)?;
    let scope = ReadScope::Update(SetRequest { set, request });
    let client = arguments.source.connect(scope, file_settings).await?;
    let answer = client.predict(set, request).await?;
    let checked = arguments.check.check(set, answer);

    let json = checked.json.clone();
    let predictions = [(set, &checked.prediction)];
    let report = Report {
        notes: arguments.check.describe_unused_approvals(&predictions),
        sets: vec![SetReport {
            name: set.to_owned(),
            outcome: checked.outcome,
            checked: Some(checked),
            doubts: Vec::new(),
            notes: Vec::new(),
        }],
        unchanged_names: Vec::new(),
        is_about_one_set: true,
        organization: client.describe_organization(),
    };
    Ok(arguments.print(&report, &json))
}

async fn check_repository(
    arguments: &Arguments,
    file_settings: &FileSettings,
) -> anyhow::Result<Exit> {
    let given = GivenTemplates {
        roots: &arguments.template_for,
        nested: &arguments.nested,
    };
    let mut manifest = None;
    let mut deployment = match &arguments.manifest {
        Some(path) => plan_manifest(manifest.insert(Manifest::read(path)?), path, &given)?,
        None => {
            let path = arguments.terraform_plan.as_ref();
            plan_terraform(path.context("Give a set and its --template.")?, &given)?
        }
    };
    given.check_names(&deployment.sets)?;
    let preferences = arguments.preferences()?;

    let source = &arguments.source;
    let session = source.open(ReadScope::EverySet, file_settings).await?;
    // This also shows at once whether the server answers, and takes the token.
    let existing_sets = session.client.stacksets().await?.value.items;
    if let Some(manifest) = &manifest {
        match_existing_sets(&mut deployment, manifest, &existing_sets);
    }
    for request in deployment.sets.iter_mut().flat_map(|set| &mut set.request) {
        request.assume_unchanged = arguments.assume_unchanged;
        if preferences.is_some() {
            request.preferences = preferences.clone();
        }
    }

    let report = review_deployment(&session, deployment, &arguments.check).await;
    let json = report.to_json(session.client.organization_id());
    Ok(arguments.print(&report, &json))
}

impl Arguments {
    /// Prints the report in the format that the flags ask for, and returns its exit code.
    fn print(&self, report: &Report, json: &Value) -> Exit {
        let length = ListLength::from_all_flag(self.all);
        let format = if self.json { Format::Json } else { self.format };
        match format {
            Format::Text => terminal::print_report(report, length),
            Format::Markdown => print_line(markdown::render(report, length)),
            Format::Json => print_json(json),
        }
        report.outcome().exit()
    }

    /// Reads the files that the flags name, and makes the request for the prediction.
    fn build_request(&self, path: &Path) -> anyhow::Result<PreflightRequest> {
        let TemplateFile { text, template } = TemplateFile::read(path)?;
        let parameters = parse_parameters(&self.parameters, &template)?;
        Ok(PreflightRequest {
            nested_templates: read_nested_templates(path, &template, &self.nested)?,
            capabilities: self.capabilities.clone(),
            template: Some(text),
            parameters: Some(parameters.values),
            keep_parameters: parameters.kept_names,
            omitted_parameters: self.omitted_parameters,
            preferences: self.preferences()?,
            targets: self.targets(),
            create: self.create,
            ..PreflightRequest::default()
        })
    }

    fn preferences(&self) -> anyhow::Result<Option<Preferences>> {
        match &self.operation_preferences {
            Some(text) => Ok(Some(parse_preferences(text)?.into())),
            None => Ok(None),
        }
    }

    /// Returns `None` if no `--target-*` flag is given.
    fn targets(&self) -> Option<PreflightTargets> {
        let targets = PreflightTargets {
            accounts: self.target_accounts.clone(),
            ous: self.target_ous.clone(),
            regions: self.target_regions.clone(),
        };
        if targets == PreflightTargets::default() {
            None
        } else {
            Some(targets)
        }
    }
}
