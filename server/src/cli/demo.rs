//! `rollcall demo` runs the real collector, SDK and console against a simulated organization, with
//! a temporary database.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use anyhow::anyhow;
use rollcall_core::assess::organization::{StageRule, TeamRule, TeamRules};
use rollcall_core::assess::stackset::declarations::Declarations;
use rollcall_core::assess::timeline::AlertMode;
use rollcall_core::model::{DAY, HOUR, MINUTE};

use super::database::open_collector;
use super::exit::Exit;
use super::output::print_line;
use super::server::{Server, bind};
use super::signal::stop_signal;
use crate::aws::{Aws, AwsSettings, Endpoint};
use crate::collect::{Administrators, CollectSettings, Collector, RefreshKind};
use crate::config::values;
use crate::demo;
use crate::demo::{SharedWorld, scenario, wire, world};
use crate::store::DatabaseUrl;
use crate::web::Access;

/// The flags of `rollcall demo`.
#[derive(clap::Args)]
pub struct Arguments {
    /// The address and port to listen on
    #[arg(
        long,
        env = "ROLLCALL_LISTEN",
        value_name = "ADDRESS",
        default_value = "127.0.0.1:8080",
        value_parser = values::address,
    )]
    listen: SocketAddr,
    /// How many accounts to simulate, from 60 to 10,000
    #[arg(
        long,
        value_name = "N",
        default_value_t = scenario::MIN_ACCOUNTS as u32,
        value_parser = clap::value_parser!(u32).range(1..=10_000),
    )]
    accounts: u32,
    /// Let the credentials expire after the first pass, to see what an outage looks like
    #[arg(long)]
    outage: bool,
}

pub async fn run(arguments: Arguments) -> anyhow::Result<Exit> {
    let listener = bind(arguments.listen).await?;
    // The folder is deleted, with the database in it, when this function returns.
    let folder = tempfile::tempdir()
        .map_err(|error| anyhow!("The demo needs a temporary folder ({error}); set TMPDIR."))?;
    let world: SharedWorld = Arc::new(scenario::build(arguments.accounts as usize).into());
    let endpoint = start_simulator(&world).await?;

    let aws = Aws::new(aws_settings(), endpoint).await?;
    let database_url = DatabaseUrl::Sqlite(folder.path().join("demo.db"));
    let (store, collector) = open_collector(aws, &database_url, collect_settings()).await?;
    if arguments.outage {
        tokio::spawn(expire_after_first_pass(collector.clone(), world));
    }

    let address = listener.local_addr()?;
    print_line(format!(
        "The demo is at http://{address}  (Ctrl-C stops it)"
    ));
    let server = Server {
        collector,
        store,
        webhooks: Vec::new(),
        access: Access::Open {
            any_host: !arguments.listen.ip().is_loopback(),
        },
        public_url: None,
        is_demo: true,
    };
    server.run(listener, stop_signal()).await?;
    Ok(Exit::Success)
}

/// Serves `world` as AWS would, keeps it changing, and returns where the SDK can reach it.
async fn start_simulator(world: &SharedWorld) -> anyhow::Result<Endpoint> {
    let url = demo::listen(wire::router(world.clone())).await?;
    tokio::spawn(demo::animate(world.clone()));
    Ok(Endpoint::Simulated {
        url,
        access_key: wire::access_key(world::MANAGEMENT_ACCOUNT),
    })
}

fn aws_settings() -> AwsSettings {
    AwsSettings {
        role_name: "RollcallReader".to_owned(),
        external_id: None,
        organization_role_arn: None,
        rate: 1000.0,
        timeout: MINUTE,
        max_in_flight: 32,
        events_queue: None,
    }
}

fn collect_settings() -> CollectSettings {
    CollectSettings {
        regions: None,
        exclude_accounts: Vec::new(),
        exclude_ous: Vec::new(),
        administrators: Administrators::These(Vec::new()),
        poll_interval: Duration::from_secs(30),
        pass_interval: MINUTE * 10,
        full_pass_interval: HOUR * 6,
        history_retention: DAY * 400,
        keeps_templates: true,
        reads_member_accounts: true,
        is_direct: false,
        declarations: declarations(),
        alert_mode: AlertMode::Server { routes: Vec::new() },
        name: Some("Example Corp".to_owned()),
    }
}

/// Returns what the simulated company would have in its settings file.
fn declarations() -> Declarations {
    let platform_team = TeamRule {
        ous: vec!["/Platform".to_owned(), "/Security".to_owned()],
        accounts: Vec::new(),
    };
    Declarations {
        teams: TeamRules {
            owner_tag: Some("team".to_owned()),
            teams: [("platform".to_owned(), platform_team)].into(),
        },
        stages: vec![
            stage("dev", "/Workloads/Dev"),
            stage("staging", "/Workloads/Staging"),
            stage("prod", "/Workloads/Prod"),
        ],
        release_max_age: Some(DAY * 7),
        drift_max_age: Some(DAY * 30),
        ..Declarations::default()
    }
}

fn stage(name: &str, ou: &str) -> StageRule {
    StageRule {
        name: name.to_owned(),
        ous: vec![ou.to_owned()],
        accounts: Vec::new(),
    }
}

/// Lets the credentials expire once the first pass has ended, and asks for another pass so that
/// the outage shows at once.
async fn expire_after_first_pass(collector: Collector, world: SharedWorld) -> anyhow::Result<()> {
    let mut statuses = collector.published.watch_status();
    statuses.wait_for(|status| status.passes > 0).await?;
    world.lock().credentials_expired = true;
    collector
        .publisher
        .request_refresh(RefreshKind::Ordinary)
        .await?;
    Ok(())
}
