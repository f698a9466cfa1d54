//! Reads the preflight form, and turns it into a request.

use std::collections::{BTreeMap, HashMap};

use axum::extract::Multipart;
use axum::extract::multipart::MultipartError;
use rollcall_core::assess::template::MAX_TEMPLATE_BYTES;

use crate::service::{Error, Result};
use crate::web::pages::widgets::PreferenceFields;
use crate::wire::{PreflightRequest, PreflightTargets};

/// The form's fields as they were typed, so that they can be shown back.
#[derive(Default)]
pub struct PreflightForm {
    fields: HashMap<String, String>,
    /// Whether reading the request stopped early, as it does when the uploaded file is too large.
    is_incomplete: bool,
}

impl PreflightForm {
    /// Reads as much of a submitted form as it can. The file comes last in the form, so whatever
    /// was typed is kept even if the file is too large.
    pub async fn read(multipart: Multipart) -> Self {
        let mut form = Self::default();
        form.is_incomplete = form.read_fields(multipart).await.is_err();
        form
    }

    async fn read_fields(&mut self, mut multipart: Multipart) -> Result<(), MultipartError> {
        while let Some(field) = multipart.next_field().await? {
            let name = field.name().unwrap_or_default().to_owned();
            let bytes = field.bytes().await?;
            // This follows a byte order mark, so a file that was saved as UTF-16 is read too.
            let (text, _encoding, _had_errors) = encoding_rs::UTF_8.decode(&bytes);
            self.fields.insert(name, text.into_owned());
        }
        Ok(())
    }

    pub fn set_template(&mut self, template: &str) {
        self.fields
            .insert("template".to_owned(), template.to_owned());
    }

    /// Returns a field's value, which is empty if the field was not sent.
    pub fn field(&self, name: &str) -> &str {
        self.fields.get(name).map_or("", String::as_str)
    }

    pub fn preferences(&self) -> PreferenceFields {
        PreferenceFields::from_form(|name| self.field(name))
    }

    /// Returns the template to check: the uploaded file if there is one, and otherwise the text.
    fn template(&self) -> &str {
        let file = self.field("file");
        if file.is_empty() {
            self.field("template")
        } else {
            file
        }
    }

    /// Returns what to show in the text box. An uploaded file takes the place of the text, unless
    /// the file is too large to be a template.
    pub fn shown_template(&self) -> &str {
        if self.field("file").len() > MAX_TEMPLATE_BYTES {
            self.field("template")
        } else {
            self.template()
        }
    }

    /// Parses the fields. An error says what the user should correct.
    pub fn to_request(&self) -> Result<PreflightRequest> {
        if self.is_incomplete {
            let message = "The file could not be read. A template may have at most 1 MB.";
            return Err(Error::BadRequest(message.to_owned()));
        }
        let capabilities = split_at_commas(&self.field("capabilities").replace(' ', ","));
        Ok(PreflightRequest {
            template: Some(self.template().to_owned()),
            parameters: Some(parse_parameters(self.field("parameters"))?),
            capabilities: Some(capabilities).filter(|names| !names.is_empty()),
            omitted_parameters: self.field("omitted").parse().ok(),
            preferences: Some(self.preferences().parse()?.into()),
            targets: Some(PreflightTargets {
                accounts: split_at_commas(self.field("accounts")),
                ous: split_at_commas(self.field("ous")),
                regions: split_at_commas(self.field("regions")),
            }),
            ..PreflightRequest::default()
        })
    }
}

fn split_at_commas(text: &str) -> Vec<String> {
    text.split(',')
        .map(str::trim)
        .filter(|item| !item.is_empty())
        .map(str::to_owned)
        .collect()
}

/// Parses lines of the form `Name=value`.
fn parse_parameters(text: &str) -> Result<BTreeMap<String, String>> {
    let mut parameters = BTreeMap::new();
    for line in text.lines() {
        if line.trim().is_empty() {
            continue;
        }
        let Some((name, value)) = line.split_once('=') else {
            let message = "Write one parameter on each line, as Name=value.";
            return Err(Error::BadRequest(message.to_owned()));
        };
        parameters.insert(name.trim().to_owned(), value.trim().to_owned());
    }
    Ok(parameters)
}
