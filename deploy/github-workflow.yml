# Checks a pull request, and on main deploys to a canary OU, waits, deploys to the rest, and waits again.
# Copy it to .github/workflows/, and replace `example/rollcall` and the values under `env`. GitHub has never run it.
# The role ROLLCALL_ROLE_ARN must trust both a pull request and the main branch; docs/setup.md says how.
name: Baseline

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read
  id-token: write

env:
  STACK_SET: baseline
  TEMPLATE: baseline.yaml
  CANARY_OU: ou-ab12-canary00
  CALL_AS: DELEGATED_ADMIN # Or SELF, if DEPLOY_ROLE_ARN is in the management account.
  REGIONS: us-east-1 eu-west-1
  PREFERENCES: FailureToleranceCount=0,MaxConcurrentPercentage=25,ConcurrencyMode=SOFT_FAILURE_TOLERANCE

jobs:
  check:
    runs-on: ubuntu-24.04
    permissions:
      contents: read
      id-token: write
      pull-requests: write
    steps:
      - uses: actions/checkout@v5
      - uses: aws-actions/configure-aws-credentials@v5
        with:
          role-to-assume: ${{ vars.ROLLCALL_ROLE_ARN }}
          aws-region: us-east-1
      - uses: example/rollcall@v0.1.0
        with:
          stackset: ${{ env.STACK_SET }}
          template: ${{ env.TEMPLATE }}
          operation-preferences: ${{ env.PREFERENCES }}
          # The commands below pass no parameters, so AWS resets each to its default.
          omitted-parameters: default
          capabilities: CAPABILITY_NAMED_IAM
          fail-on: destroy
          comment: true

  deploy:
    if: github.event_name == 'push'
    needs: check
    runs-on: ubuntu-24.04
    concurrency: baseline
    steps:
      - uses: actions/checkout@v5
      # This role updates the set, and also needs what Rollcall's own role may read.
      - uses: aws-actions/configure-aws-credentials@v5
        with:
          role-to-assume: ${{ vars.DEPLOY_ROLE_ARN }}
          role-duration-seconds: 7200 # For both waits. The role's MaxSessionDuration must allow it.
          aws-region: us-east-1
      - name: Install Rollcall
        env:
          GH_TOKEN: ${{ github.token }}
        run: gh release download v0.1.0 -R example/rollcall -p rollcall-Linux-X64.tar.gz -O - | sudo tar -xzC /usr/local/bin
      - name: Deploy to the canary, and wait until every account there runs the template
        run: |
          read -ra regions <<<"$REGIONS"
          operation=$(aws cloudformation update-stack-set --stack-set-name "$STACK_SET" --call-as "$CALL_AS" \
            --template-body "file://$TEMPLATE" --capabilities CAPABILITY_NAMED_IAM \
            --deployment-targets "OrganizationalUnitIds=$CANARY_OU" --regions "${regions[@]}" \
            --operation-preferences "$PREFERENCES" --query OperationId --output text)
          rollcall wait "$STACK_SET" --direct --template "$TEMPLATE" --operation "$operation" --ou "$CANARY_OU" \
            --fail-fast --timeout 50m
      - name: Deploy to the rest, and wait until every account runs the template
        run: |
          operation=$(aws cloudformation update-stack-set --stack-set-name "$STACK_SET" --call-as "$CALL_AS" \
            --template-body "file://$TEMPLATE" --capabilities CAPABILITY_NAMED_IAM \
            --operation-preferences "$PREFERENCES" --query OperationId --output text)
          rollcall wait "$STACK_SET" --direct --template "$TEMPLATE" --operation "$operation" --fail-fast --timeout 50m
