name: Rollcall preflight
description: Says what a deployment of StackSets would change, and where it would fail.

inputs:
  stackset:
    description: The StackSet's name or id. Give this and template, or terraform-plan, or manifest
  template:
    description: The path of the new template
  terraform-plan:
    description: The path of the output of terraform show -json
  manifest:
    description: The path of the manifest of Customizations for Control Tower
  parameters:
    description: One on each line, as Name=value, as for the AWS CLI, or as file://parameters.json
  omitted-parameters:
    description: What your deploy step does with the other parameters, keep or default. The AWS CLI does default
  operation-preferences:
    description: As for the AWS CLI
  capabilities:
    description: The capabilities that your deploy step passes, separated by commas
  target-ous:
    description: Predict for these OUs only, separated by commas
  target-accounts:
    description: Predict for these accounts only, separated by commas
  target-regions:
    description: Predict for these regions only, separated by commas
  create:
    description: true if the set does not exist yet
  nested:
    description: The new templates of nested stacks, one PATH=FILE on each line
  template-for:
    description: The files of templates that a plan or a manifest takes from S3, one SET=FILE on each line
  assume-unchanged:
    description: true to take the values that a manifest looks up as it deploys to be what they are today
  fail-on:
    description: Also fail for these kinds of change, of destroy, replace, remove and security, separated by commas
  allow:
    description: The logical ids of the resources whose changes are intended, separated by commas
  comment:
    description: true to keep the report in one comment on the pull request. That needs pull-requests write
  comment-key:
    description: Tells apart the comments of jobs in a matrix that check the same thing, as for two organizations
  url:
    description: A Rollcall server. Without one, the job's AWS credentials are used
  token:
    description: An API token for that server
  version:
    description: The release to install, such as v0.1.0. By default it is the action's own

outputs:
  report:
    description: The path of the Markdown
    value: ${{ steps.preflight.outputs.report }}
  exit-code:
    description: 0 if the check passes, 1 if it fails, 2 for wrong input, and 3 if it is undecided
    value: ${{ steps.preflight.outputs.exit-code }}

runs:
  using: composite
  steps:
    - name: Install Rollcall, unless it is on the path
      shell: bash
      env:
        GH_TOKEN: ${{ github.token }}
        REPOSITORY: ${{ github.action_repository }}
        ACTION_REF: ${{ github.action_ref }}
        INPUT_VERSION: ${{ inputs.version }}
      run: command -v rollcall || "$GITHUB_ACTION_PATH/scripts/install-action"
    - id: preflight
      shell: bash
      env:
        INPUT_STACKSET: ${{ inputs.stackset }}
        INPUT_TEMPLATE: ${{ inputs.template }}
        INPUT_TERRAFORM_PLAN: ${{ inputs.terraform-plan }}
        INPUT_MANIFEST: ${{ inputs.manifest }}
        INPUT_PARAMETERS: ${{ inputs.parameters }}
        INPUT_OMITTED_PARAMETERS: ${{ inputs.omitted-parameters }}
        INPUT_OPERATION_PREFERENCES: ${{ inputs.operation-preferences }}
        INPUT_CAPABILITIES: ${{ inputs.capabilities }}
        INPUT_TARGET_OUS: ${{ inputs.target-ous }}
        INPUT_TARGET_ACCOUNTS: ${{ inputs.target-accounts }}
        INPUT_TARGET_REGIONS: ${{ inputs.target-regions }}
        INPUT_CREATE: ${{ inputs.create }}
        INPUT_NESTED: ${{ inputs.nested }}
        INPUT_TEMPLATE_FOR: ${{ inputs.template-for }}
        INPUT_ASSUME_UNCHANGED: ${{ inputs.assume-unchanged }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_ALLOW: ${{ inputs.allow }}
        INPUT_COMMENT: ${{ inputs.comment }}
        INPUT_COMMENT_KEY: ${{ inputs.comment-key }}
        GH_TOKEN: ${{ github.token }}
        PULL_REQUEST: ${{ github.event.pull_request.number }}
        ROLLCALL_URL: ${{ inputs.url }}
        ROLLCALL_TOKEN: ${{ inputs.token }}
      run: '"$GITHUB_ACTION_PATH/scripts/preflight-action"'
