//! Works out from an event what to read again. Does no I/O.
//!
//! Any account in the organization can send an event, so nothing in one is believed. It can only
//! name something that Rollcall reads anyway.

use rollcall_core::model::{AccountId, AdminPlace, Facts, Place, Region, Scope, SetId};
use serde::Deserialize;
use serde_json::Value;

use crate::collect::read::ReadKey;

/// The parts of an EventBridge event that say what it is about.
#[derive(Deserialize)]
pub struct Event {
    source: Source,
    #[serde(default, rename = "detail-type")]
    detail_type: String,
    #[serde(default)]
    account: AccountId,
    #[serde(default)]
    region: Region,
    #[serde(default)]
    detail: Value,
}

#[derive(Deserialize)]
enum Source {
    #[serde(rename = "aws.cloudformation")]
    CloudFormation,
    #[serde(rename = "aws.organizations")]
    Organizations,
}

/// The parts of `arn:PARTITION:cloudformation:REGION:ACCOUNT:RESOURCE`.
struct Arn<'a> {
    place: Place,
    resource: &'a str,
}

impl Event {
    /// Returns `None` if the message is not an event of CloudFormation or of Organizations.
    pub fn parse(message: &str) -> Option<Self> {
        serde_json::from_str(message).ok()
    }

    /// Returns the reads that the event calls for.
    pub fn cues(&self, facts: &Facts) -> Vec<ReadKey> {
        match self.source {
            Source::Organizations => self.organization_cues(facts),
            Source::CloudFormation => {
                let scopes = self.cloudformation_scopes(facts);
                scopes.into_iter().map(ReadKey::Document).collect()
            }
        }
    }

    fn cloudformation_scopes(&self, facts: &Facts) -> Vec<Scope> {
        match self.detail_type.as_str() {
            "CloudFormation Stack Status Change"
            | "CloudFormation Drift Detection Status Change" => {
                let place = self.place_of("stack-id");
                if facts.inventories.contains_key(&place) {
                    vec![Scope::Inventory(place)]
                } else if facts.regions.contains_key(&place.account) {
                    // The account may have enabled the region since its regions were listed.
                    vec![Scope::Regions(place.account)]
                } else {
                    Vec::new()
                }
            }
            "CloudFormation StackSet Operation Status Change"
            | "CloudFormation StackSet StackInstance Status Change" => match self.set_id() {
                Some(id) if facts.stacksets.contains_key(&id) => vec![Scope::StackSet(id)],
                _ => self.lists_of_sets(facts),
            },
            "CloudFormation StackSet Status Change" => self.lists_of_sets(facts),
            _ => Vec::new(),
        }
    }

    fn set_id(&self) -> Option<SetId> {
        let arn = self.arn_in("stack-set-arn")?;
        Some(arn.resource.strip_prefix("stackset/")?.into())
    }

    /// Returns the lists that may name the event's set.
    fn lists_of_sets(&self, facts: &Facts) -> Vec<Scope> {
        let place = self.place_of("stack-set-arn");
        let admin_places = facts.set_lists.keys();
        admin_places
            .filter(|admin_place| may_list_sets_of(admin_place, &place))
            .map(|admin_place| Scope::SetList(admin_place.clone()))
            .collect()
    }

    fn organization_cues(&self, facts: &Facts) -> Vec<ReadKey> {
        let call = self.detail["eventName"].as_str().unwrap_or_default();
        // A rule that also matches reads would otherwise make Rollcall's own calls cue more calls.
        let is_read = call.starts_with("List") || call.starts_with("Describe");
        let has_failed = !self.detail["errorCode"].is_null();
        if is_read || has_failed {
            return Vec::new();
        }
        if !matches!(call, "TagResource" | "UntagResource") {
            return vec![ReadKey::Document(Scope::Organization)];
        }

        // Of all tags, only those of accounts matter, and only if one of them names the team.
        let resource = self.detail["requestParameters"]["resourceId"].as_str();
        let Some(tree) = facts.organization.data.as_deref() else {
            return Vec::new();
        };
        let mut accounts = tree.accounts.iter();
        match accounts.find(|account| Some(account.id.as_str()) == resource) {
            Some(account) if tree.owner_tags.is_some() => {
                vec![ReadKey::OwnerTag(account.id.clone())]
            }
            _ => Vec::new(),
        }
    }

    /// Returns the account and region of the ARN in `field`, or else those that sent the event.
    fn place_of(&self, field: &str) -> Place {
        match self.arn_in(field) {
            Some(arn) => arn.place,
            None => Place::new(&self.account, &self.region),
        }
    }

    fn arn_in(&self, field: &str) -> Option<Arn<'_>> {
        let parts: Vec<&str> = self.detail[field].as_str()?.splitn(6, ':').collect();
        let ["arn", _partition, _service, region, account, resource] = parts[..] else {
            return None;
        };
        Some(Arn {
            place: Place::new(&account.into(), &region.into()),
            resource,
        })
    }
}

/// A service-managed set belongs to the management account, and every delegate lists it too.
fn may_list_sets_of(admin_place: &AdminPlace, owner: &Place) -> bool {
    admin_place.region == owner.region
        && (admin_place.account == owner.account || admin_place.as_delegate)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    const ACCOUNT: &str = "111122223333";
    const SET_ARN: &str = "arn:aws:cloudformation:eu-west-1:111122223333:stackset/baseline:1a2b";

    fn known_place() -> Place {
        Place::new(&ACCOUNT.into(), &"eu-west-1".into())
    }

    fn list_of_delegate() -> Scope {
        Scope::SetList(AdminPlace {
            account: "444455556666".into(),
            region: "eu-west-1".into(),
            as_delegate: true,
        })
    }

    fn cues_for(source: &str, detail_type: &str, detail: &Value) -> Vec<ReadKey> {
        let mut facts = Facts::default();
        facts.entry(Scope::Inventory(known_place()));
        facts.entry(Scope::StackSet("baseline:1a2b".into()));
        facts.entry(list_of_delegate());
        let message = json!({"source": source, "detail-type": detail_type, "detail": detail});
        Event::parse(&message.to_string()).unwrap().cues(&facts)
    }

    fn cloudformation_cues(kind: &str, detail: &Value) -> Vec<ReadKey> {
        let detail_type = format!("CloudFormation {kind} Status Change");
        cues_for("aws.cloudformation", &detail_type, detail)
    }

    fn organization_cues(detail: &Value) -> Vec<ReadKey> {
        cues_for("aws.organizations", "AWS API Call via CloudTrail", detail)
    }

    #[test]
    fn a_stack_event_cues_its_place_only_if_rollcall_reads_it() {
        let known = json!({"stack-id": "arn:aws:cloudformation:eu-west-1:111122223333:stack/a"});
        let expected = [ReadKey::Document(Scope::Inventory(known_place()))];
        assert_eq!(cloudformation_cues("Stack", &known), expected);
        assert_eq!(cloudformation_cues("Drift Detection", &known), expected);
        assert_eq!(cloudformation_cues("Resource", &known), []);

        let foreign = json!({"stack-id": "arn:aws:cloudformation:eu-west-1:999999999999:stack/a"});
        assert_eq!(cloudformation_cues("Stack", &foreign), []);
    }

    #[test]
    fn an_event_about_a_set_cues_the_set_or_else_the_lists_that_may_name_it() {
        let known = json!({"stack-set-arn": SET_ARN});
        let set = [ReadKey::Document(Scope::StackSet("baseline:1a2b".into()))];
        assert_eq!(cloudformation_cues("StackSet Operation", &known), set);
        assert_eq!(cloudformation_cues("StackSet StackInstance", &known), set);

        let lists = [ReadKey::Document(list_of_delegate())];
        assert_eq!(cloudformation_cues("StackSet", &known), lists);
        let new = json!({"stack-set-arn": SET_ARN.replace("1a2b", "3c4d")});
        assert_eq!(cloudformation_cues("StackSet Operation", &new), lists);
    }

    #[test]
    fn only_a_change_in_the_organization_cues_the_tree() {
        let tree = [ReadKey::Document(Scope::Organization)];
        assert_eq!(
            organization_cues(&json!({"eventName": "MoveAccount"})),
            tree
        );

        assert_eq!(organization_cues(&json!({"eventName": "ListRoots"})), []);
        let refused = json!({"eventName": "MoveAccount", "errorCode": "AccessDenied"});
        assert_eq!(organization_cues(&refused), []);
    }

    #[test]
    fn details_of_any_shape_cue_nothing_that_they_do_not_name() {
        for detail in [
            json!(null),
            json!([1]),
            json!({"stack-id": 7, "stack-set-arn": "arn:"}),
        ] {
            assert_eq!(cloudformation_cues("Stack", &detail), []);
            assert_eq!(cloudformation_cues("StackSet Operation", &detail), []);
        }
    }
}
