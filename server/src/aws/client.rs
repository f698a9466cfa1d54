//! Builds the SDK clients. All accounts share them, and each call brings its own credentials.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use aws_config::identity::IdentityCache;
use aws_config::profile::ProfileFileCredentialsProvider;
use aws_config::provider_config::ProviderConfig;
use aws_config::retry::RetryConfig;
use aws_config::stalled_stream_protection::StalledStreamProtectionConfig;
use aws_config::timeout::TimeoutConfig;
use aws_config::{BehaviorVersion, SdkConfig};
use aws_credential_types::Credentials;
use aws_credential_types::provider::SharedCredentialsProvider;
use aws_smithy_http_client::proxy::ProxyConfig;
use aws_smithy_http_client::{Connector, tls};
use aws_smithy_runtime_api::client::http::{SharedHttpConnector, http_client_fn};
use parking_lot::Mutex;
use rollcall_core::model::Region;
use strum::EnumCount;

use super::api::Api;
use super::credential_cache::CredentialCache;
use super::failure::{AwsFailure, FailureKind};
use super::limiter::Limiter;
use super::queue_url::EventsQueue;
use super::regions;
use super::request::CurrentCallCredentials;
use super::truncation::RejectTruncatedAnswers;

/// The simulated organization has none of AWS's quotas, so it is called this many times as fast.
const SIMULATED_QUOTA_FACTOR: f64 = 100.0;

const IDLE_CONNECTION_TIMEOUT: Duration = Duration::from_secs(15);

/// The process's connection to AWS: its clients, credentials, rate limits and call counts.
pub struct Aws {
    pub settings: AwsSettings,
    /// The region that the environment or the profile names.
    pub home_region: Region,
    pub(super) limiter: Limiter,
    pub(super) credential_cache: CredentialCache,
    pub(super) sts: aws_sdk_sts::Client,
    pub(super) organizations: aws_sdk_organizations::Client,
    pub(super) account: aws_sdk_account::Client,
    /// A client for each region, built from `sdk_config` when it is first needed.
    cloudformation_clients: Mutex<HashMap<Region, aws_sdk_cloudformation::Client>>,
    sdk_config: SdkConfig,
    /// The counters are indexed by [`Api`].
    call_counters: [CallCounter; Api::COUNT],
}

/// Which roles to assume, and how hard to press AWS.
#[derive(Clone, Debug)]
pub struct AwsSettings {
    /// The name of the reader role in the member accounts.
    pub role_name: String,
    /// The external id to send with every AssumeRole.
    pub external_id: Option<String>,
    /// A role to assume first, from which the organization is then read.
    pub organization_role_arn: Option<String>,
    /// The calls per second of each CloudFormation action in each account and region.
    pub rate: f64,
    /// How long one attempt at a call may take.
    pub timeout: Duration,
    /// How many calls may be under way at once, over all accounts.
    pub max_in_flight: usize,
    /// The queue that EventBridge feeds, if there is one.
    pub events_queue: Option<EventsQueue>,
}

/// Where the calls go.
pub enum Endpoint {
    /// Credentials, region and endpoint come from the SDK's standard chain.
    Environment,
    /// The same, but the credentials are those of this profile, whatever keys the environment has.
    Profile(String),
    /// Calls go to the demo's organization. Nothing is taken from the environment.
    Simulated { url: String, access_key: String },
}

/// How often one kind of call has been made since the process started.
pub struct CallCounts {
    pub attempts: u64,
    /// How many of the attempts AWS throttled.
    pub throttled: u64,
}

#[derive(Default)]
struct CallCounter {
    attempts: AtomicU64,
    throttled: AtomicU64,
}

impl Aws {
    /// Builds the clients. Fails if no region is configured.
    pub async fn new(settings: AwsSettings, endpoint: Endpoint) -> Result<Arc<Self>, AwsFailure> {
        let is_simulated = matches!(endpoint, Endpoint::Simulated { .. });
        let base_config = load_base_config(endpoint).await;
        let home_region = configured_region(&base_config)?;

        let proxy = if is_simulated {
            ProxyConfig::disabled()
        } else {
            ProxyConfig::from_env()
        };
        let connector = build_connector(&base_config, proxy, settings.max_in_flight);
        let sdk_config = build_shared_config(&base_config, connector);

        let sts_region = regions::sts_region(&home_region).to_owned();
        let sts_config = aws_sdk_sts::config::Builder::from(&sdk_config)
            .region(aws_config::Region::new(sts_region))
            .interceptor(RejectTruncatedAnswers)
            .build();
        let organizations_config = aws_sdk_organizations::config::Builder::from(&sdk_config)
            .interceptor(RejectTruncatedAnswers)
            .build();
        let account_config = aws_sdk_account::config::Builder::from(&sdk_config)
            .interceptor(RejectTruncatedAnswers)
            .build();

        let quota_factor = if is_simulated {
            SIMULATED_QUOTA_FACTOR
        } else {
            1.0
        };
        Ok(Arc::new(Self {
            limiter: Limiter::new(settings.rate, quota_factor, settings.max_in_flight),
            credential_cache: CredentialCache::new(base_config.credentials_provider()),
            sts: aws_sdk_sts::Client::from_conf(sts_config),
            organizations: aws_sdk_organizations::Client::from_conf(organizations_config),
            account: aws_sdk_account::Client::from_conf(account_config),
            cloudformation_clients: Mutex::default(),
            call_counters: Default::default(),
            settings,
            home_region,
            sdk_config,
        }))
    }

    pub(super) fn cloudformation_client(&self, region: &Region) -> aws_sdk_cloudformation::Client {
        let mut clients = self.cloudformation_clients.lock();
        let client = clients
            .entry(region.clone())
            .or_insert_with(|| self.build_cloudformation_client(region));
        client.clone()
    }

    fn build_cloudformation_client(&self, region: &Region) -> aws_sdk_cloudformation::Client {
        let config = aws_sdk_cloudformation::config::Builder::from(&self.sdk_config)
            .interceptor(RejectTruncatedAnswers)
            .region(aws_config::Region::new(region.to_string()))
            .build();
        aws_sdk_cloudformation::Client::from_conf(config)
    }

    pub(super) fn build_sqs_client(&self, region: &Region) -> aws_sdk_sqs::Client {
        let config = aws_sdk_sqs::config::Builder::from(&self.sdk_config)
            .region(aws_config::Region::new(region.to_string()))
            .build();
        aws_sdk_sqs::Client::from_conf(config)
    }

    /// Returns the regions that every account of this partition has, and cannot switch off.
    pub fn default_regions(&self) -> Vec<Region> {
        regions::default_regions(&self.home_region)
    }

    /// Forgets what is remembered for only one pass: roles that were refused, and idle rate limits.
    pub fn prepare_for_pass(&self) {
        self.credential_cache.forget_unusable();
        self.limiter.remove_idle_pacers();
    }

    pub(super) fn count_attempt(&self, api: Api, was_throttled: bool) {
        let counter = &self.call_counters[api as usize];
        counter.attempts.fetch_add(1, Ordering::Relaxed);
        if was_throttled {
            counter.throttled.fetch_add(1, Ordering::Relaxed);
        }
    }

    /// Returns the number of attempts since the start, and how many of them AWS throttled.
    pub fn call_counts(&self, api: Api) -> CallCounts {
        let counter = &self.call_counters[api as usize];
        let attempts = counter.attempts.load(Ordering::Relaxed);
        let throttled = counter.throttled.load(Ordering::Relaxed);
        CallCounts {
            attempts,
            throttled,
        }
    }
}

/// Loads the region, the endpoint and the source of the process's own credentials.
async fn load_base_config(endpoint: Endpoint) -> SdkConfig {
    match endpoint {
        Endpoint::Environment => aws_config::load_defaults(BehaviorVersion::latest()).await,
        Endpoint::Profile(name) => load_profile_config(&name).await,
        Endpoint::Simulated { url, access_key } => {
            let credentials = Credentials::new(access_key, "demo", None, None, "demo");
            SdkConfig::builder()
                .behavior_version(BehaviorVersion::latest())
                .region(aws_config::Region::new("us-east-1"))
                .endpoint_url(url)
                .credentials_provider(SharedCredentialsProvider::new(credentials))
                .build()
        }
    }
}

/// The SDK's standard chain prefers keys in the environment even to a profile that is named, so the
/// profile's own provider takes the chain's place.
async fn load_profile_config(name: &str) -> SdkConfig {
    let loader = aws_config::defaults(BehaviorVersion::latest()).profile_name(name);
    let config = loader.load().await;
    let provider_config = ProviderConfig::default().with_region(config.region().cloned());
    let credentials = ProfileFileCredentialsProvider::builder()
        .configure(&provider_config)
        .profile_name(name)
        .build();
    config
        .into_builder()
        .credentials_provider(SharedCredentialsProvider::new(credentials))
        .build()
}

fn configured_region(config: &SdkConfig) -> Result<Region, AwsFailure> {
    match config.region() {
        Some(region) if !region.as_ref().is_empty() => Ok(Region::from(region.as_ref())),
        _ => Err(AwsFailure::without_call(
            FailureKind::Rejected,
            "No AWS region is set; set AWS_REGION, or a region in your AWS profile.",
        )),
    }
}

/// Builds the one pool of connections that all clients use.
fn build_connector(
    base_config: &SdkConfig,
    proxy: ProxyConfig,
    max_in_flight: usize,
) -> SharedHttpConnector {
    // At AWS each region is a host of its own, and the idle connections to twenty of them must fit
    // in 1,024 open files. A custom endpoint is a single host.
    let has_single_host = base_config.endpoint_url().is_some();
    let idle_per_host = if has_single_host {
        max_in_flight
    } else {
        max_in_flight / 4
    };
    let tls_provider = tls::Provider::Rustls(tls::rustls_provider::CryptoMode::AwsLc);
    let connector = Connector::builder()
        .pool_max_idle_per_host(idle_per_host.max(1))
        .pool_idle_timeout(IDLE_CONNECTION_TIMEOUT)
        .proxy_config(proxy)
        .tls_provider(tls_provider)
        .build();
    SharedHttpConnector::new(connector)
}

/// Builds the configuration from which every client is made.
fn build_shared_config(base_config: &SdkConfig, connector: SharedHttpConnector) -> SdkConfig {
    base_config
        .to_builder()
        .http_client(http_client_fn(move |_, _| connector.clone()))
        // The credentials differ from call to call, so the SDK must not cache them.
        .credentials_provider(SharedCredentialsProvider::new(CurrentCallCredentials))
        .identity_cache(IdentityCache::no_cache())
        // Retries and deadlines are Rollcall's own, so that every attempt goes through the limiter.
        .retry_config(RetryConfig::disabled())
        .timeout_config(TimeoutConfig::disabled())
        .stalled_stream_protection(StalledStreamProtectionConfig::disabled())
        .build()
}
