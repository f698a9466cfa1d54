//! The release that `--template` and `--parameters` describe.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::ensure;
use rollcall_core::assess::stackset::revisions::revision_of;
use rollcall_core::model::RevisionId;

use super::preflight::parse_parameters;
use super::template_file::TemplateFile;

/// The release that a template file and some parameter values make.
pub struct LocalRelease {
    pub revision: RevisionId,
    /// The values that can be compared with a set's.
    pub parameters: BTreeMap<String, String>,
    /// The NoEcho parameters that were given a value. AWS hides those, so they are not sent.
    pub secret_names: Vec<String>,
}

impl LocalRelease {
    /// Reads the template at `path`, and the arguments of `--parameters`.
    pub fn read(path: &Path, parameter_arguments: &[String]) -> anyhow::Result<Self> {
        let TemplateFile { text, template } = TemplateFile::read(path)?;

        let mut release = Self {
            revision: revision_of(&text),
            parameters: BTreeMap::new(),
            secret_names: Vec::new(),
        };
        for (name, value) in parse_parameters(parameter_arguments, &template)?.values {
            ensure!(
                template.parameter(&name).is_some() || template.has_macro,
                "{} has no parameter {name}; check its spelling and its letter case.",
                path.display()
            );
            if template.is_no_echo(&name) {
                release.secret_names.push(name);
            } else {
                release.parameters.insert(name, value);
            }
        }
        Ok(release)
    }
}
