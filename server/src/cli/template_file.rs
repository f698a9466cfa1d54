//! Reads the template that `--template` names.

use std::path::Path;

use anyhow::anyhow;
use rollcall_core::assess::template::{MAX_TEMPLATE_BYTES, Template};

use crate::config::read_text;

/// A file in UTF-16 takes twice the room of the template in it. Parsing applies the exact limit.
const MAX_TEMPLATE_FILE_BYTES: u64 = 2 * MAX_TEMPLATE_BYTES as u64;

/// A template from a local file.
pub struct TemplateFile {
    pub text: String,
    pub template: Template,
}

impl TemplateFile {
    /// Reads a template. Its path may be written with `file://`, as for the AWS CLI.
    ///
    /// It is parsed here, since a file that is no template must not leave this machine.
    pub fn read(path: &Path) -> anyhow::Result<Self> {
        let text = read_text(local_path(path), MAX_TEMPLATE_FILE_BYTES)?;
        let template =
            Template::parse(&text).map_err(|error| anyhow!("{}: {error}", path.display()))?;
        Ok(Self { text, template })
    }
}

/// Returns `path` without any `file://`.
pub fn local_path(path: &Path) -> &Path {
    let without_scheme = path.to_str().and_then(|text| text.strip_prefix("file://"));
    without_scheme.map_or(path, Path::new)
}
