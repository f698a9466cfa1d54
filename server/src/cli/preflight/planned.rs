//! What a repository's files say about the sets that they deploy.

use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};

use super::nested_files::read_nested_templates;
use crate::cli::template_file::TemplateFile;
use crate::config::CUSTOMIZATIONS_PREFIX;
use crate::wire::PreflightRequest;

/// The deployment of a whole repository.
#[derive(Default)]
pub struct PlannedDeployment {
    pub sets: Vec<PlannedSet>,
    /// What to know about the deployment as a whole.
    pub notes: Vec<String>,
}

/// What a deployment does to one set.
#[derive(Default)]
pub struct PlannedSet {
    pub name: String,
    /// The set's id, if the files or the list of sets give it. Several sets can have one name.
    pub id: Option<String>,
    /// It is `None` if nothing about the set can be predicted.
    pub request: Option<PreflightRequest>,
    /// What the files leave open. Each of these keeps the check from passing.
    pub doubts: Vec<String>,
    pub notes: Vec<String>,
}

impl PlannedSet {
    pub fn id_or_name(&self) -> &str {
        self.id.as_deref().unwrap_or(&self.name)
    }

    /// Records that the set's template is somewhere that Rollcall does not read.
    pub fn lacks_template(&mut self, reason: &str) {
        self.doubts.push(format!(
            "The template {reason}, so what an update would change is not known. Give its file \
             with `--template-for {}=FILE`.",
            self.name
        ));
    }
}

/// The templates that the flags give for sets whose own files do not have them.
pub struct GivenTemplates<'a> {
    /// The arguments of `--template-for`.
    pub roots: &'a [String],
    /// The arguments of `--nested`.
    pub nested: &'a [String],
}

impl GivenTemplates<'_> {
    /// Returns the file that is given for a set, if there is one.
    pub fn file_for(&self, set_name: &str) -> Option<PathBuf> {
        let mut pairs = self.roots.iter().filter_map(|text| text.split_once('='));
        let (_, file) = pairs.find(|(typed, _)| names_set(typed, set_name))?;
        Some(file.into())
    }

    /// Refuses an argument that names none of `sets`, since it would be ignored.
    pub fn check_names(&self, sets: &[PlannedSet]) -> anyhow::Result<()> {
        let roots = self.roots.iter().map(|text| text.split_once('='));
        let nested = self.nested.iter().map(|text| text.split_once(':'));
        for parts in roots.chain(nested) {
            let (typed, _) = parts.context(
                "Write --template-for as SET=FILE and, with several sets, --nested as SET:PATH=FILE.",
            )?;
            let is_known = sets.iter().any(|set| names_set(typed, &set.name));
            ensure!(
                is_known,
                "A template is given for {typed}, and there is no such set; check the name."
            );
        }
        Ok(())
    }

    /// Puts a template into `request`, with those of its nested stacks. `path` is where it is from.
    pub fn put_into(
        &self,
        request: &mut PreflightRequest,
        set_name: &str,
        file: &TemplateFile,
        path: &Path,
    ) -> anyhow::Result<()> {
        let arguments = self.nested.iter();
        let of_set = arguments.filter_map(|text| value_for_set(text, set_name));
        let of_set: Vec<String> = of_set.map(str::to_owned).collect();
        request.nested_templates = read_nested_templates(path, &file.template, &of_set)?;
        request.template = Some(file.text.clone());
        Ok(())
    }
}

/// Reads an argument that may begin with `SET:`. Returns `None` if it is for another set.
pub fn value_for_set<'a>(argument: &'a str, set_name: &str) -> Option<&'a str> {
    match argument.split_once(':') {
        Some((typed, value)) => names_set(typed, set_name).then(|| value.trim()),
        None => Some(argument.trim()),
    }
}

/// A set of Customizations may also go by its name in the manifest.
fn names_set(typed: &str, set_name: &str) -> bool {
    let typed = typed.trim();
    typed == set_name || set_name.strip_prefix(CUSTOMIZATIONS_PREFIX) == Some(typed)
}
