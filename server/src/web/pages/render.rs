//! Turns a page into a response.

use askama::Template;
use axum::response::Html;

use crate::service::Result;

pub type Page = Result<Html<String>>;

pub fn render(page: &impl Template) -> Page {
    Ok(Html(page.render()?))
}
