//! The page of one finding, and the forms that mute and unmute it.

use askama::Template;
use axum::Form;
use axum::extract::Path;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Redirect, Response};
use rollcall_core::model::{HOUR, Time};
use rollcall_core::records::OpenFinding;
use serde::Deserialize;

use super::context::PageContext;
use super::render::render;
use super::ui;
use super::widgets::FindingCard;
use crate::service::{Error, Operator, Result, find_finding};
use crate::store::HistoryFilter;
use crate::web::links::redirect_within;
use crate::web::params::NoFilter;

#[derive(Template)]
#[template(path = "finding.html")]
struct FindingPage<'a> {
    context: &'a PageContext,
    open: &'a OpenFinding,
    card: FindingCard<'a>,
    /// Why a mute was not set, or not lifted.
    refusal: Option<String>,
}

impl<'a> FindingPage<'a> {
    fn new(context: &'a PageContext, open: &'a OpenFinding) -> Self {
        Self {
            context,
            open,
            card: FindingCard::new(context, open).unfolded().with_all_steps(),
            refusal: None,
        }
    }
}

/// Shows an open finding. If it is not open within the place filter, this redirects to its history.
pub async fn show(mut context: PageContext, Path(id): Path<String>) -> Result<Response> {
    context.accept_place_filter();
    context.narrow_fleet();
    let NoFilter {} = context.address.parse_filters_refusing_region()?;
    let found = find_finding(context.fleet(), &id);
    if found.is_err() && has_history(&context, &id).await? {
        let history_href = context
            .links()
            .narrowed_href("/history", &[("finding", &id)]);
        return Ok(Redirect::to(&history_href).into_response());
    }
    Ok(render(&FindingPage::new(&context, found?))?.into_response())
}

async fn has_history(context: &PageContext, finding_id: &str) -> Result<bool> {
    let filter = HistoryFilter {
        finding: Some(finding_id.to_owned()),
        ..HistoryFilter::default()
    };
    let event_count = context.viewer.history().count(&filter).await?;
    Ok(event_count > 0)
}

/// The fields of the form that mutes a finding.
#[derive(Deserialize)]
pub struct MuteForm {
    /// The address to return to afterwards.
    back: String,
    #[serde(default)]
    reason: String,
    /// How long the mute lasts, if `until` is not given.
    #[serde(default)]
    hours: u16,
    /// When the mute ends, in UTC.
    until: Option<String>,
    /// The fingerprint of the finding as the form's page showed it.
    seen: Option<String>,
}

impl MuteForm {
    /// Builds the message for a refused mute. It quotes the reason that the user typed, so that the
    /// text is not lost on a page without the form.
    fn describe_refusal(&self, explanation: &str) -> String {
        let reason = self.reason.trim();
        if reason.is_empty() {
            format!("Your mute was not set. {explanation}")
        } else {
            format!("Your mute was not set. {explanation} Your reason was: {reason}")
        }
    }
}

/// Mutes a finding and returns to the form's page. If the mute is refused, shows the finding with
/// the explanation.
pub async fn mute(
    operator: Operator,
    mut context: PageContext,
    Path(id): Path<String>,
    Form(form): Form<MuteForm>,
) -> Result<Response> {
    // A refusal renders the finding's page. Its forms must return to that page, and not to this
    // route, which takes only POST.
    context.address.path = format!("/findings/{id}");
    let open = find_finding(context.fleet(), &id)
        .map_err(|error| Error::NotFound(form.describe_refusal(&error.to_string())))?;

    let Err(refusal) = try_mute(&operator, open, &form).await else {
        return Ok(redirect_within(&form.back).into_response());
    };
    let mut page = FindingPage::new(&context, open);
    page.card = page
        .card
        .with_typed_mute(&form.reason, form.until.as_deref());
    page.refusal = Some(form.describe_refusal(&refusal.explanation));
    Ok((refusal.status, render(&page)?).into_response())
}

/// Why a mute was not set.
struct Refusal {
    status: StatusCode,
    explanation: String,
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        Self {
            explanation: error.to_string(),
            status: error.into_response().status(),
        }
    }
}

async fn try_mute(operator: &Operator, open: &OpenFinding, form: &MuteForm) -> Result<(), Refusal> {
    // The form is offered only for an unmuted finding, so this mute is newer than the page.
    if let Some(existing) = operator.viewer.fleet.mute_of(open) {
        return Err(Refusal {
            status: StatusCode::CONFLICT,
            explanation: format!(
                "{} has muted it meanwhile. Unmute it first, if yours is to replace that.",
                existing.by
            ),
        });
    }
    if form
        .seen
        .as_ref()
        .is_some_and(|seen| *seen != open.finding.fingerprint())
    {
        return Err(Refusal {
            status: StatusCode::CONFLICT,
            explanation: "The finding has changed since your form was drawn. Check what it covers \
                          now, and mute it again if you still mean to."
                .to_owned(),
        });
    }
    let until = match &form.until {
        Some(typed) => {
            Time::parse_user_input(typed).map_err(|why| Error::BadRequest(format!("{why}.")))?
        }
        None => Time::now() + HOUR * u32::from(form.hours),
    };
    operator.mute(&open.finding.id, &form.reason, until).await?;
    Ok(())
}

/// The fields of the form that lifts a mute.
#[derive(Deserialize)]
pub struct UnmuteForm {
    /// The address to return to afterwards.
    back: String,
    /// The fingerprint of the mute that the form's page showed.
    seen: Option<String>,
}

/// Lifts a mute and returns to the form's page, unless that page showed an older mute.
pub async fn unmute(
    operator: Operator,
    mut context: PageContext,
    Path(id): Path<String>,
    Form(form): Form<UnmuteForm>,
) -> Result<Response> {
    if let Some(stored) = operator.stored_mute(&id).await?
        && form.seen.is_some_and(|seen| seen != stored.fingerprint())
    {
        context.address.path = format!("/findings/{id}");
        let mut page = FindingPage::new(&context, find_finding(context.fleet(), &id)?);
        page.refusal = Some(format!(
            "The mute was not lifted. Since your page was drawn, {} has set a new one: {}",
            stored.by, stored.reason
        ));
        return Ok((StatusCode::CONFLICT, render(&page)?).into_response());
    }
    operator.unmute(&id).await?;
    Ok(redirect_within(&form.back).into_response())
}
