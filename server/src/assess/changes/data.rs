//! Which resources hold data, and what becomes of it when they go.

use super::resource::Resource;
use crate::assess::stack::change_set::Disposal;
use crate::assess::template::value::Value;

/// Databases, buckets, volumes and file systems.
const STORES: [&str; 24] = [
    "AWS::Backup::BackupVault",
    "AWS::Cassandra::Table",
    "AWS::Cognito::UserPool",
    "AWS::DocDB::DBCluster",
    "AWS::DocDBElastic::Cluster",
    "AWS::DynamoDB::GlobalTable",
    "AWS::DynamoDB::Table",
    "AWS::EC2::Volume",
    "AWS::EFS::FileSystem",
    "AWS::ElastiCache::CacheCluster",
    "AWS::ElastiCache::ReplicationGroup",
    "AWS::Elasticsearch::Domain",
    "AWS::FSx::FileSystem",
    "AWS::FSx::Volume",
    "AWS::MemoryDB::Cluster",
    "AWS::Neptune::DBCluster",
    "AWS::OpenSearchService::Domain",
    "AWS::RDS::DBCluster",
    "AWS::RDS::DBInstance",
    "AWS::Redshift::Cluster",
    "AWS::RedshiftServerless::Namespace",
    "AWS::S3::Bucket",
    "AWS::S3Express::DirectoryBucket",
    "AWS::Timestream::Table",
];

/// What else cannot be had back by deploying again.
const OTHER_HOLDERS: [&str; 13] = [
    "AWS::CloudTrail::EventDataStore",
    "AWS::CodeArtifact::Repository",
    "AWS::CodeCommit::Repository",
    "AWS::DSQL::Cluster",
    "AWS::ECR::PublicRepository",
    "AWS::ECR::Repository",
    "AWS::ElastiCache::ServerlessCache",
    "AWS::KMS::Key",
    "AWS::Kinesis::Stream",
    "AWS::Logs::LogGroup",
    "AWS::SQS::Queue",
    "AWS::SecretsManager::Secret",
    "AWS::Serverless::SimpleTable",
];

/// A cluster's data is in the cluster, not in its instances.
pub fn is_store(kind: &str, names_a_cluster: bool) -> bool {
    STORES.contains(&kind) && !(kind == "AWS::RDS::DBInstance" && names_a_cluster)
}

impl Resource {
    pub fn holds_data(&self) -> bool {
        is_store(&self.kind, *self.properties.get("DBClusterIdentifier") != Value::Absent)
            || OTHER_HOLDERS.contains(&self.kind.as_str())
    }

    /// Ask the deployed resource: a policy that the new template adds comes too late for a removal.
    pub fn on_removal(&self) -> Disposal {
        let takes_snapshot = self.kind.starts_with("AWS::RDS::") && self.holds_data();
        match self.attributes.get("DeletionPolicy") {
            Value::Absent if takes_snapshot => Disposal::Snapshotted,
            policy => disposal(policy),
        }
    }

    pub fn on_replacement(&self) -> Disposal {
        disposal(self.attributes.get("UpdateReplacePolicy"))
    }
}

/// A policy that cannot be worked out protects nothing.
fn disposal(policy: &Value) -> Disposal {
    match policy.text().map(|text| text.as_str()) {
        Some("Retain" | "RetainExceptOnCreate") => Disposal::Retained,
        Some("Snapshot") => Disposal::Snapshotted,
        _ => Disposal::Destroyed,
    }
}
