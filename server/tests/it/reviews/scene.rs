//! The organization that the tests of reviews start from.

use rollcall::demo::rollout::OperationRequest;
use rollcall::demo::world::{Contents, HOME_REGION, World};

use crate::support::app::App;
use crate::support::aws::Aws;
use crate::support::worlds::small_world;

/// A template whose bucket goes once `Keep` is not `true`. Nothing depends on `Owner`.
pub const LOGS_TEMPLATE: &str = "\
Parameters:
  Owner: {Type: String}
  Keep: {Type: String}
Conditions:
  Kept: !Equals [!Ref Keep, 'true']
Resources:
  Topic: {Type: 'AWS::SNS::Topic', Properties: {TopicName: alerts}}
  Archive: {Type: 'AWS::S3::Bucket', Condition: Kept}
";

/// A simulated AWS, and an app whose commands read it without a server.
pub struct Scene {
    pub aws: Aws,
    pub app: App,
    /// The two accounts of the OU `Workloads`.
    pub accounts: Vec<String>,
    /// The index of the set that runs [`LOGS_TEMPLATE`].
    pub set: usize,
}

impl Scene {
    /// Serves an organization whose self-managed set `name` runs [`LOGS_TEMPLATE`] in two accounts.
    pub async fn new(name: &str) -> Self {
        Self::with_template(name, LOGS_TEMPLATE).await
    }

    pub async fn with_template(name: &str, template: &str) -> Self {
        let (mut world, accounts) = small_world(2);
        world.set_clock_hours_ago(1);
        let set = add_set(&mut world, name, template, &accounts);
        let aws = Aws::serve(world).await;
        let app = App::new(&aws.url);
        Self {
            aws,
            app,
            accounts,
            set,
        }
    }
}

/// Deploys a self-managed set with the values `Owner=a` and `Keep=true`, and returns its index.
pub fn add_set(world: &mut World, name: &str, template: &str, accounts: &[String]) -> usize {
    let set = world.add_set(name, &[], &[HOME_REGION]);
    world.sets[set].template = template.to_owned();
    world.sets[set].contents = Contents::new(&[("Owner", "a"), ("Keep", "true")], &[], &[]);
    world.roll_out(set, OperationRequest::new("CREATE").only(accounts));
    set
}
