//! The flags that say what Rollcall reads from AWS, with which roles, and how often.

use std::time::Duration;

use clap::builder::BoolishValueParser;
use clap::{ArgAction, Args};
use itertools::Itertools;
use rollcall_core::assess::stackset::declarations::Declarations;
use rollcall_core::assess::timeline::AlertMode;
use rollcall_core::model::{AccountId, OuId, Region};
use secrecy::{ExposeSecret, SecretString};

use super::values;
use crate::aws::AwsSettings;
use crate::collect::{Administrators, CollectSettings};

/// The flags of every command that reads from AWS.
#[derive(Args)]
#[command(next_help_heading = "Reading AWS")]
pub struct ReadingFlags {
    /// A role to assume first, to reach the management account or a delegate from elsewhere
    #[arg(
        long,
        env = "ROLLCALL_ORGANIZATION_ROLE_ARN",
        value_name = "ARN",
        value_parser = values::role_arn,
    )]
    organization_role_arn: Option<String>,
    /// The role to assume in every account but the caller's own
    #[arg(
        long,
        env = "ROLLCALL_ROLE_NAME",
        value_name = "NAME",
        default_value = "RollcallReader",
        value_parser = values::role_name,
    )]
    role_name: String,
    /// The external id that the roles ask for
    #[arg(long, env = "ROLLCALL_EXTERNAL_ID", value_name = "ID")]
    external_id: Option<SecretString>,
    /// Regions to read  [default: those enabled in each account]
    #[arg(
        long,
        env = "ROLLCALL_REGIONS",
        value_name = "LIST",
        value_delimiter = ',',
        value_parser = |text: &str| Region::parse(text.trim()),
    )]
    regions: Vec<Region>,
    /// Accounts never to enter. Their StackSet instances still count
    #[arg(
        long,
        env = "ROLLCALL_EXCLUDE_ACCOUNTS",
        value_name = "LIST",
        value_delimiter = ',',
        value_parser = |text: &str| AccountId::parse(text.trim()),
    )]
    exclude_accounts: Vec<AccountId>,
    /// OUs never to enter, by id
    #[arg(
        long,
        env = "ROLLCALL_EXCLUDE_OUS",
        value_name = "LIST",
        value_delimiter = ',',
        value_parser = |text: &str| OuId::parse(text.trim()),
    )]
    exclude_ous: Vec<OuId>,
    /// More accounts that administer StackSets, or `all`
    #[arg(
        long,
        env = "ROLLCALL_STACKSET_ACCOUNTS",
        value_name = "LIST",
        value_delimiter = ',',
        value_parser = AdministratorChoice::parse,
    )]
    stackset_accounts: Vec<AdministratorChoice>,
    /// Read StackSets alone, and enter no member account. It needs no reader role
    #[arg(
        long,
        env = "ROLLCALL_STACKSETS_ONLY",
        value_name = "BOOL",
        num_args = 0..=1,
        require_equals = true,
        default_value = "false",
        default_missing_value = "true",
        value_parser = BoolishValueParser::new(),
        action = ArgAction::Set,
    )]
    stacksets_only: bool,
    /// Warn of a StackSet whose last drift check is older than this, such as 7d
    #[arg(
        long,
        env = "ROLLCALL_DRIFT_MAX_AGE",
        value_name = "TIME",
        value_parser = values::duration,
    )]
    drift_max_age: Option<Duration>,
    /// Warn of an instance that has waited longer than this for its set's release, such as 7d
    #[arg(
        long,
        env = "ROLLCALL_RELEASE_MAX_AGE",
        value_name = "TIME",
        value_parser = values::duration,
    )]
    release_max_age: Option<Duration>,

    /// How often idle StackSets are checked for new operations
    #[arg(
        long,
        env = "ROLLCALL_POLL_INTERVAL",
        value_name = "TIME",
        default_value = "30s",
        value_parser = values::duration,
    )]
    poll_interval: Duration,
    /// The pause between passes over every account
    #[arg(
        long,
        env = "ROLLCALL_PASS_INTERVAL",
        value_name = "TIME",
        default_value = "10m",
        value_parser = values::duration,
    )]
    pass_interval: Duration,
    /// How often a pass reads everything again, even what seems unchanged
    #[arg(
        long,
        env = "ROLLCALL_FULL_PASS_INTERVAL",
        value_name = "TIME",
        default_value = "6h",
        value_parser = values::duration,
    )]
    full_pass_interval: Duration,
    /// How long history and the past are kept
    #[arg(
        long,
        env = "ROLLCALL_HISTORY_RETENTION",
        value_name = "TIME",
        default_value = "400d",
        value_parser = values::duration,
    )]
    history_retention: Duration,
    /// Keep the bodies of templates out of the database, and remove those that are in it
    #[arg(
        long,
        env = "ROLLCALL_NO_TEMPLATES",
        value_name = "BOOL",
        num_args = 0..=1,
        require_equals = true,
        default_value = "false",
        default_missing_value = "true",
        value_parser = BoolishValueParser::new(),
        action = ArgAction::Set,
    )]
    no_templates: bool,
    /// Most CloudFormation calls a second for one account, region and API
    #[arg(
        long,
        env = "ROLLCALL_AWS_RATE",
        value_name = "N",
        default_value = "4",
        value_parser = values::rate,
    )]
    aws_rate: f64,
    /// The deadline for one attempt at one call
    #[arg(
        long,
        env = "ROLLCALL_AWS_TIMEOUT",
        value_name = "TIME",
        default_value = "20s",
        value_parser = values::duration,
    )]
    aws_timeout: Duration,
    /// Most calls in flight at once
    #[arg(
        long,
        env = "ROLLCALL_AWS_CONCURRENCY",
        value_name = "N",
        default_value = "128",
        value_parser = clap::value_parser!(u16).range(1..=4096),
    )]
    aws_concurrency: u16,
}

impl ReadingFlags {
    pub fn aws_settings(&self) -> AwsSettings {
        let external_id = self.external_id.as_ref();
        AwsSettings {
            role_name: self.role_name.clone(),
            external_id: external_id.map(|id| id.expose_secret().to_owned()),
            organization_role_arn: self.organization_role_arn.clone(),
            rate: self.aws_rate,
            timeout: self.aws_timeout,
            max_in_flight: self.aws_concurrency.into(),
            events_queue: None,
        }
    }

    /// Combines the flags with the `declarations` of the settings file.
    ///
    /// The result is for a scan. A server replaces `alert_mode` with its own routes.
    pub fn collect_settings(&self, declarations: Declarations) -> CollectSettings {
        CollectSettings {
            regions: self.chosen_regions(),
            exclude_accounts: self.exclude_accounts.clone(),
            exclude_ous: self.exclude_ous.clone(),
            administrators: self.administrators(),
            poll_interval: self.poll_interval,
            pass_interval: self.pass_interval,
            full_pass_interval: self.full_pass_interval,
            history_retention: self.history_retention,
            keeps_templates: !self.no_templates,
            reads_member_accounts: !self.stacksets_only,
            is_direct: false,
            declarations: Declarations {
                drift_max_age: self.drift_max_age,
                release_max_age: self.release_max_age,
                ..declarations
            },
            alert_mode: AlertMode::Scan,
            name: None,
        }
    }

    /// Returns `None` if no region is named, so that each account's enabled regions are read.
    fn chosen_regions(&self) -> Option<Vec<Region>> {
        if self.regions.is_empty() {
            return None;
        }
        Some(self.regions.iter().unique().cloned().collect())
    }

    fn administrators(&self) -> Administrators {
        let mut accounts = Vec::new();
        for choice in &self.stackset_accounts {
            match choice {
                AdministratorChoice::All => return Administrators::All,
                AdministratorChoice::Account(account) => accounts.push(account.clone()),
            }
        }
        Administrators::These(accounts)
    }
}

/// One item of `--stackset-accounts`.
#[derive(Clone)]
enum AdministratorChoice {
    All,
    Account(AccountId),
}

impl AdministratorChoice {
    fn parse(text: &str) -> Result<Self, String> {
        let text = text.trim();
        if text.eq_ignore_ascii_case("all") {
            Ok(Self::All)
        } else {
            AccountId::parse(text).map(Self::Account)
        }
    }
}
