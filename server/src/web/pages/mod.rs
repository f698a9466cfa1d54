use super::App;
pub fn router() -> axum::Router<App> { axum::Router::new() }
pub fn is_page(_: &str) -> bool { false }
pub fn link(_: &str, _: &[(&str,&str)]) -> String { String::new() }
pub fn error_page(_: &App, _: &super::error::Problem) -> askama::Result<String> { Ok(String::new()) }
