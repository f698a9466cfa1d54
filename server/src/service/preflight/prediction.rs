//! Runs a prediction, for a set that exists or for one that is yet to be created.

use std::sync::Arc;
use std::time::Duration;

use rollcall_core::assess::changes::SchemaRegistry;
use rollcall_core::assess::preflight::{
    self, Candidate, Prediction, PredictionRun, PresentSet, Proposal, ProposedUpdate,
};
use rollcall_core::assess::snapshot::Snapshot;
use rollcall_core::assess::stackset::AssessedSet;
use rollcall_core::assess::template::budget::StopSignal;
use tokio::time::Instant;

use super::children::read_deployed_children;
use super::holders::load_holder_templates;
use super::loader::TemplateLoader;
use super::overrides::read_overrides;
use super::present::describe_present;
use super::proposal::build_proposal;
use super::reach::find_update_reach;
use super::running_templates::load_running_templates;
use crate::service::error::{Error, Result};
use crate::service::template_pool::TemplatePermit;
use crate::service::viewer::Viewer;
use crate::wire::PreflightRequest;

/// Overrides and nested templates are read until this long after the request came, which leaves
/// time to answer it.
const TIME_FOR_READS: Duration = Duration::from_secs(50);

/// Predicts what deploying the request's template to a set would change, and where it would fail.
///
/// A run of the prediction names what it lacks. That is read, and the prediction is run again.
pub async fn predict(
    viewer: &Viewer,
    id_or_name: &str,
    request: PreflightRequest,
) -> Result<Prediction> {
    let hides_values = request.hide_values || !viewer.may_see_template_values();
    let predictor = Predictor::new(viewer, id_or_name, request).await?;
    let mut loader = TemplateLoader::new(viewer, &predictor.permit);
    let mut present = predictor.describe_present(&mut loader).await?;
    let mut run = predictor
        .run_following_children(&mut loader, &mut present)
        .await?;

    // Only a call for each instance reveals its parameter overrides.
    if let Some(set) = predictor.set
        && !run.places_to_ask.is_empty()
    {
        let deadline = predictor.read_deadline;
        read_overrides(
            viewer.details(),
            set,
            &run.places_to_ask,
            deadline,
            &mut present,
        )
        .await;
        run = predictor
            .run_following_children(&mut loader, &mut present)
            .await?;
    }
    // These come last, since they are chosen by the names that the update turns out to need.
    if !run.wanted_holders.is_empty() {
        load_holder_templates(&mut loader, &run, &mut present).await?;
        run = predictor.run(present).await?;
    }

    let mut prediction = run.prediction;
    if predictor.set.is_none() {
        let preface =
            format!("There is no StackSet {id_or_name} yet, so this predicts creating it. ");
        prediction.summary.insert_str(0, &preface);
    }
    if hides_values {
        prediction.changes.hide_values();
        prediction.definitions.hide_values();
    }
    Ok(prediction)
}

/// Whether the update gives some resource a fixed name that another set could hold.
pub async fn needs_other_sets(
    viewer: &Viewer,
    id_or_name: &str,
    request: PreflightRequest,
) -> Result<bool> {
    let predictor = Predictor::new(viewer, id_or_name, request).await?;
    let mut loader = TemplateLoader::new(viewer, &predictor.permit);
    let mut present = predictor.describe_present(&mut loader).await?;
    let run = predictor
        .run_following_children(&mut loader, &mut present)
        .await?;
    Ok(!run.named_types.is_empty())
}

/// The inputs that stay the same between the runs of one prediction. They are shared, because each
/// run takes place on another thread.
struct Predictor<'a> {
    /// It is `None` for a set that does not exist yet.
    set: Option<&'a AssessedSet>,
    /// Whether the request names OUs as its targets.
    targets_ous: bool,
    snapshot: Arc<Snapshot>,
    candidates: Arc<[Candidate]>,
    proposal: Arc<Proposal>,
    permit: TemplatePermit,
    read_deadline: Instant,
}

impl<'a> Predictor<'a> {
    async fn new(viewer: &'a Viewer, id_or_name: &str, request: PreflightRequest) -> Result<Self> {
        let read_deadline = Instant::now() + TIME_FOR_READS;
        let reach = find_update_reach(viewer, id_or_name, &request).await?;
        let targets_ous = request.targets_ous();
        let permit = viewer.service.template_pool.acquire().await?;
        let proposal = build_proposal(viewer, request, &reach, &permit).await?;
        Ok(Self {
            set: reach.set,
            targets_ous,
            snapshot: viewer.fleet.snapshot.clone(),
            candidates: reach.candidates.into(),
            proposal: Arc::new(proposal),
            permit,
            read_deadline,
        })
    }

    /// Describes what the set has now, with the templates that its instances run.
    async fn describe_present(&self, loader: &mut TemplateLoader<'_>) -> Result<PresentSet> {
        let Some(set) = self.set else {
            // Only a service-managed set can target OUs.
            return Ok(PresentSet {
                is_service_managed: self.targets_ous,
                ..PresentSet::default()
            });
        };
        let mut present = describe_present(loader.viewer, set).await?;
        load_running_templates(loader, set, &self.candidates, &mut present).await?;
        Ok(present)
    }

    /// Runs the prediction until it wants no more templates of nested stacks. Each run gets one
    /// level deeper.
    async fn run_following_children(
        &self,
        loader: &mut TemplateLoader<'_>,
        present: &mut PresentSet,
    ) -> Result<PredictionRun> {
        loop {
            let run = self.run(present.clone()).await?;
            let Some(set) = self.set.filter(|_| !run.wanted_children.is_empty()) else {
                return Ok(run);
            };
            read_deployed_children(
                loader,
                set,
                run.wanted_children,
                self.read_deadline,
                present,
            )
            .await?;
        }
    }

    /// Compares the proposal with `present`.
    async fn run(&self, present: PresentSet) -> Result<PredictionRun> {
        let snapshot = self.snapshot.clone();
        let candidates = self.candidates.clone();
        let proposal = self.proposal.clone();
        let present = Arc::new(present);
        let work = move |registry: &SchemaRegistry, stop_signal: &StopSignal| {
            let update = ProposedUpdate {
                present: &present,
                proposal: &proposal,
                registry,
            };
            preflight::predict(&snapshot, &candidates, update, stop_signal).map_err(Error::from)
        };
        self.permit.run_with_schemas(&self.snapshot, work).await
    }
}
