//! Knows which resources hold data, and what becomes of a resource that is removed or replaced.

use super::resource::Resource;
use super::resource_types::{Holdings, facts_about};
use crate::assess::stack::change_set::Disposal;
use crate::assess::template::sections::is_module_type;
use crate::assess::template::value::Value;

/// Returns whether a resource is a database, a bucket, a volume or a file system.
/// `has_cluster_identifier` is whether it sets the property `DBClusterIdentifier`.
pub fn is_data_store(resource_type: &str, has_cluster_identifier: bool) -> bool {
    // A cluster's data is in the cluster, not in its instances.
    let is_cluster_member = resource_type == "AWS::RDS::DBInstance" && has_cluster_identifier;
    facts_about(resource_type).holds == Some(Holdings::Store) && !is_cluster_member
}

impl Resource {
    pub fn holds_data(&self) -> bool {
        let has_cluster_identifier = !self.properties.get("DBClusterIdentifier").is_absent();
        is_data_store(&self.resource_type, has_cluster_identifier)
            || self.facts().holds == Some(Holdings::Data)
    }

    /// Whether the resource stands for others, which its template does not show.
    pub fn contains_others(&self) -> bool {
        self.facts().holds == Some(Holdings::Stacks) || is_module_type(&self.resource_type)
    }

    /// Returns what becomes of the resource if it is removed. Call this on the deployed resource,
    /// since a policy that only the new template has comes too late for a removal.
    pub fn disposal_on_removal(&self) -> Disposal {
        let policy = self.attributes.get("DeletionPolicy");
        // The default policy is `Delete`, except for RDS databases, where it is `Snapshot`.
        let is_rds_database = self.resource_type.starts_with("AWS::RDS::") && self.holds_data();
        if policy.is_absent() && is_rds_database {
            return Disposal::Snapshotted;
        }
        self.disposal_under(policy)
    }

    /// Returns what becomes of the old resource if this one replaces it. Call this on the resource
    /// of the new template, since that is the policy that applies.
    pub fn disposal_on_replacement(&self) -> Disposal {
        self.disposal_under(self.attributes.get("UpdateReplacePolicy"))
    }

    /// Whether a later removal or replacement would save less of this resource than of `old`.
    pub fn saves_less_than(&self, old: &Self) -> bool {
        self.disposal_on_removal() < old.disposal_on_removal()
            || self.disposal_on_replacement() < old.disposal_on_replacement()
    }

    /// A policy that cannot be worked out is assumed to protect nothing.
    fn disposal_under(&self, policy: &Value) -> Disposal {
        match policy.text().map(|text| text.as_str()) {
            Some("Retain" | "RetainExceptOnCreate") => Disposal::Retained,
            Some("Snapshot") if self.facts().has_snapshots => Disposal::Snapshotted,
            _ => Disposal::Destroyed,
        }
    }
}
