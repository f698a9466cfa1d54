//! Reads the new templates of nested stacks from local files.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use rollcall_core::assess::preflight::MAX_NESTED_STACKS;
use rollcall_core::assess::template::Template;
use rollcall_core::assess::template::node::Node;

use crate::cli::output::{print_error, sanitize};
use crate::cli::template_file::{TemplateFile, local_path};

/// Returns the text of each nested template, by its path of logical ids.
///
/// A template comes from one of the `--nested` `arguments`, or else from a `TemplateURL` that is a
/// local path. `root` is the template in `root_file`.
pub fn read_nested_templates(
    root_file: &Path,
    root: &Template,
    arguments: &[String],
) -> anyhow::Result<BTreeMap<String, String>> {
    let mut files = BTreeMap::new();
    for argument in arguments {
        let (path, file) = argument
            .split_once('=')
            .context("Write --nested as PATH=FILE, such as Storage=storage.yaml.")?;
        let earlier = files.insert(path.trim().to_owned(), PathBuf::from(file));
        ensure!(
            earlier.is_none(),
            "--nested gives {path} twice; remove one."
        );
    }
    add_local_files(root, "", root_file, &mut files);

    // A parent's path sorts before those of its children, so no path is met twice.
    let mut texts = BTreeMap::new();
    while let Some((path, file)) = files.pop_first() {
        ensure!(
            texts.len() < MAX_NESTED_STACKS,
            "There are more than {MAX_NESTED_STACKS} nested templates; check that none includes itself."
        );
        let TemplateFile { text, template } = TemplateFile::read(&file)?;
        add_local_files(&template, &format!("{path}/"), &file, &mut files);
        texts.insert(path, text);
    }
    Ok(texts)
}

/// Adds the files that the nested stacks of `parent` name, unless `files` has others for them. Like
/// `aws cloudformation package`, it starts from the folder of `parent_file`.
fn add_local_files(
    parent: &Template,
    prefix: &str,
    parent_file: &Path,
    files: &mut BTreeMap<String, PathBuf>,
) {
    let folder = local_path(parent_file).parent().unwrap_or(Path::new(""));
    for (logical_id, stack) in parent.nested_stacks() {
        let path = format!("{prefix}{logical_id}");
        let Some(url) = stack.property("TemplateURL").and_then(Node::text) else {
            continue;
        };
        if url.contains("://") || url.contains("{{resolve:") || files.contains_key(&path) {
            continue;
        }
        let file = folder.join(url);
        if file.is_file() {
            files.insert(path, file);
        } else {
            let warning = format!("{} is no file, so {path} is not followed.", file.display());
            print_error(sanitize(&warning));
        }
    }
}
