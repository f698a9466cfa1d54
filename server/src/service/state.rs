//! What the use cases share for the life of the process.

use std::sync::Arc;

use super::details::Details;
use super::gate::GateService;
use super::overview_cache::OverviewCache;
use super::parsed_templates::ParsedTemplates;
use super::template_pool::TemplatePool;
use crate::collect::Collector;
use crate::notify::Deliveries;
use crate::store::Store;

/// The collector, the database and the caches. Requests reach them only through a `Viewer` or an
/// `Operator`.
pub struct Service {
    pub(super) collector: Collector,
    pub(super) store: Store,
    pub(super) deliveries: Arc<Deliveries>,
    pub(super) gate: GateService,
    pub(super) details: Details,
    pub(super) template_pool: TemplatePool,
    pub(super) parsed_templates: ParsedTemplates,
    pub(super) set_overviews: OverviewCache,
}

impl Service {
    pub fn new(collector: Collector, store: Store, deliveries: Arc<Deliveries>) -> Self {
        let aws = &collector.reader.aws;
        Self {
            gate: GateService::new(collector.reader.clone(), collector.published.clone()),
            details: Details::new(aws.clone()),
            template_pool: TemplatePool::new(aws.clone()),
            parsed_templates: ParsedTemplates::default(),
            set_overviews: OverviewCache::new(),
            collector,
            store,
            deliveries,
        }
    }
}
