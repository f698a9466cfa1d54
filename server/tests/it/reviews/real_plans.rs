//! Tests `--terraform-plan` with plans that OpenTofu and the real AWS provider make against moto.

use serde_json::{Value, json};

use super::scene::LOGS_TEMPLATE;
use crate::support::app::App;
use crate::support::json::{array, text};
use crate::support::moto::start_moto;

/// Creates an organization with two members, and applies `sets.tf`. conda-forge puts the provider
/// into a folder beside OpenTofu's own.
const APPLY: &str = r#"
    aws organizations create-organization
    member() {
        aws organizations create-account --email "$1@example.com" --account-name "$1" \
            --query CreateAccountStatus.AccountId
    }
    echo "members = [$(member one), $(member two)]" >terraform.tfvars
    tofu init -plugin-dir "$(dirname "$(command -v tofu)")/../plugins"
    tofu apply -auto-approve"#;

#[tokio::test]
#[ignore = "needs moto_server, the AWS CLI, OpenTofu and its AWS provider"]
async fn real_plans_are_reviewed() {
    let (mut app, _moto) = start_moto().await;
    app.set_env("ROLLCALL_REGIONS", "us-east-1");
    app.write_file("sets.tf", include_str!("sets.tf"));
    app.write_file("logs.yaml", LOGS_TEMPLATE);
    let with_queue = format!("{LOGS_TEMPLATE}  Queue: {{Type: 'AWS::SQS::Queue'}}\n");
    app.write_file("next.yaml", &with_queue);
    app.run_bash(APPLY).await.expect_exit(0);

    let unchanged = review_plan(&app, "", 0).await;
    assert_eq!(unchanged["sets"], json!([]));

    // moto dates each operation in the future, so no stack counts as seen since. That leaves
    // undecided whatever does not fail.
    let new_template = review_plan(&app, "-var template=next.yaml", 3).await;
    assert_eq!(
        summaries(&new_template),
        ["logs: Adds Queue in 2 accounts."]
    );

    let new_value = review_plan(&app, "-var keep=false", 1).await;
    assert_eq!(
        summaries(&new_value),
        ["logs: Removes Archive in 2 accounts, and destroys its data."]
    );

    let late_value = review_plan(&app, "-var decides_late=true", 3).await;
    assert_eq!(
        late_value["sets"][0]["prediction"]["hidden_risk"],
        "destroy"
    );

    let both = review_plan(&app, "-var adds_audit=true -var removed_members=1", 1).await;
    assert_eq!(
        summaries(&both),
        [
            "logs: Removes Archive in 1 account, and destroys its data.",
            "logs: Removes Topic in 1 account.",
            "audit: Adds Findings in 2 accounts.",
        ]
    );
}

/// Makes a plan with these flags, reviews it, and asserts the exit code.
async fn review_plan(app: &App, plan_flags: &str, exit_code: i32) -> Value {
    let script = format!(
        "tofu plan -out plan {plan_flags} >&2
         tofu show -json plan >plan.json
         rollcall preflight --direct --terraform-plan plan.json --fail-on destroy --json"
    );
    app.run_bash(&script).await.expect_exit(exit_code).json()
}

/// Returns the summary of each change, after the name of its set.
fn summaries(review: &Value) -> Vec<String> {
    let mut lines = Vec::new();
    for set in array(&review["sets"]) {
        for change in array(&set["prediction"]["changes"]) {
            lines.push(format!(
                "{}: {}",
                text(&set["name"]),
                text(&change["summary"])
            ));
        }
    }
    lines
}
