name: Rollcall preflight
description: Says in the job summary what a StackSet update would change, and where it would fail.

inputs:
  stackset:
    description: The StackSet's name or id
    required: true
  template:
    description: The path of the new template
    required: true
  parameters:
    description: As for the AWS CLI, such as file://parameters.json
  omitted-parameters:
    description: What your deploy step does with the other parameters, keep or default. The AWS CLI does default
  operation-preferences:
    description: As for the AWS CLI
  target-ous:
    description: Predict for these OUs only, separated by commas
  fail-on:
    description: Also fail for a change of this kind, destroy or replace
  url:
    description: A Rollcall server. Without one, the job's AWS credentials are used
  token:
    description: An API token for that server

outputs:
  report:
    description: The path of the Markdown, for a comment
    value: ${{ steps.preflight.outputs.report }}
  exit-code:
    description: 0 if nothing blocks it, 1 if something does, 2 for wrong input, and 3 if it is undecided
    value: ${{ steps.preflight.outputs.exit-code }}

runs:
  using: composite
  steps:
    - name: Install the release that this action belongs to, unless Rollcall is on the path
      shell: bash
      env:
        GH_TOKEN: ${{ github.token }}
        REPOSITORY: ${{ github.action_repository }}
        RELEASE: ${{ github.action_ref }}
      run: |
        command -v rollcall && exit
        mkdir -p "$RUNNER_TEMP/rollcall"
        gh release download "$RELEASE" --repo "$REPOSITORY" --pattern "rollcall-$RUNNER_OS-$RUNNER_ARCH.tar.gz" --output - |
          tar -xz -C "$RUNNER_TEMP/rollcall"
        echo "$RUNNER_TEMP/rollcall" >>"$GITHUB_PATH"
    - id: preflight
      shell: bash
      env:
        INPUT_STACKSET: ${{ inputs.stackset }}
        INPUT_TEMPLATE: ${{ inputs.template }}
        INPUT_PARAMETERS: ${{ inputs.parameters }}
        INPUT_OMITTED_PARAMETERS: ${{ inputs.omitted-parameters }}
        INPUT_OPERATION_PREFERENCES: ${{ inputs.operation-preferences }}
        INPUT_TARGET_OUS: ${{ inputs.target-ous }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        ROLLCALL_URL: ${{ inputs.url }}
        ROLLCALL_TOKEN: ${{ inputs.token }}
      run: '"$GITHUB_ACTION_PATH/scripts/preflight-action"'
