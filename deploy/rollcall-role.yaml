AWSTemplateFormatVersion: "2010-09-09"
Description: >-
  The role that Rollcall reads the organization with. Deploy it as a plain stack in the management account or in a
  delegated administrator for StackSets.

Parameters:
  TrustedPrincipal:
    Type: String
    Description: >-
      Who runs Rollcall: ecs-tasks.amazonaws.com, pods.eks.amazonaws.com, ec2.amazonaws.com, the ARN of an IAM OIDC
      provider, or the ARN of a role or user that passes this role as --organization-role-arn
    AllowedPattern: ^(arn:[a-z-]+:iam::[0-9]{12}:[\w+=,.@/-]+|[a-z0-9.-]+\.amazonaws\.com(\.cn)?)$
  AlsoTrusted:
    Type: CommaDelimitedList
    Default: ""
    Description: The ARNs of further roles or users that may assume it. Not with an OIDC provider
  OidcSubject:
    Type: String
    Default: ""
    Description: >-
      Only with an OIDC provider: exactly whose tokens count, separated by commas, such as
      system:serviceaccount:NAMESPACE:NAME, or repo:OWNER/REPOSITORY:pull_request,repo:OWNER/REPOSITORY:ref:refs/heads/main
    AllowedPattern: ^[\w+=,.@/:-]*$
  ReaderRoleName:
    Type: String
    Default: RollcallReader
    Description: Must match --role-name
  EventsQueueArn:
    Type: String
    Default: ""
    Description: Only with --events-queue-url. The output QueueArn of the hub for events
    AllowedPattern: ^(arn:[a-z-]+:sqs:[a-z0-9-]+:[0-9]{12}:[\w.-]+)?$

Rules:
  OidcStandsAlone:
    RuleCondition: !Not [!Equals [!Ref OidcSubject, ""]]
    Assertions:
      - Assert: {"Fn::EachMemberEquals": [!Ref AlsoTrusted, ""]}
        AssertDescription: AlsoTrusted cannot be used with an OIDC provider

Conditions:
  TrustsArn: !Equals [!Select [0, !Split [":", !Ref TrustedPrincipal]], arn]
  TrustsMore: !Not [!Equals [!Join ["", !Ref AlsoTrusted], ""]]
  TrustsOidc: !Not [!Equals [!Ref OidcSubject, ""]]
  TakesEvents: !Not [!Equals [!Ref EventsQueueArn, ""]]
  RunsOnEc2: !Equals [!Select [0, !Split [".", !Ref TrustedPrincipal]], ec2]

Resources:
  Rollcall:
    Type: AWS::IAM::Role
    Properties:
      Description: Lets Rollcall read the organization and assume the reader role in its accounts
      AssumeRolePolicyDocument: !If
        - TrustsOidc
        # As text, because the condition's keys hold the provider's name.
        - !Sub
          - |
            {"Version": "2012-10-17", "Statement": [{
              "Effect": "Allow",
              "Action": "sts:AssumeRoleWithWebIdentity",
              "Principal": {"Federated": "${TrustedPrincipal}"},
              "Condition": {"StringEquals": {"${Provider}:aud": "sts.amazonaws.com", "${Provider}:sub": ["${Subjects}"]}}
            }]}
          - Provider: !Select [1, !Split [":oidc-provider/", !Sub "${TrustedPrincipal}:oidc-provider/"]]
            Subjects: !Join ['", "', !Split [",", !Ref OidcSubject]]
        - Version: "2012-10-17"
          Statement:
            # EKS Pod Identity tags its sessions, and the tags follow them through every role.
            - Effect: Allow
              Action: [sts:AssumeRole, sts:TagSession]
              Principal: !If [TrustsArn, {AWS: !Ref TrustedPrincipal}, {Service: !Ref TrustedPrincipal}]
            - !If
              - TrustsMore
              - Effect: Allow
                Action: [sts:AssumeRole, sts:TagSession]
                Principal: {AWS: !Ref AlsoTrusted}
              - !Ref AWS::NoValue
      Policies:
        - PolicyName: Read
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Resource: "*"
                Action:
                  - account:ListRegions
                  - cloudformation:DescribeChangeSet
                  - cloudformation:DescribeEvents
                  - cloudformation:DescribeOrganizationsAccess
                  - cloudformation:DescribeStackEvents
                  - cloudformation:DescribeStackInstance
                  - cloudformation:DescribeStackResourceDrifts
                  - cloudformation:DescribeStackResources
                  - cloudformation:DescribeStackSet
                  - cloudformation:DescribeStackSetOperation
                  - cloudformation:DescribeStacks
                  - cloudformation:DescribeType
                  - cloudformation:GetTemplate
                  - cloudformation:ListChangeSets
                  - cloudformation:ListImports
                  - cloudformation:ListStackInstanceResourceDrifts
                  - cloudformation:ListStackInstances
                  - cloudformation:ListStackSetAutoDeploymentTargets
                  - cloudformation:ListStackSetOperationResults
                  - cloudformation:ListStackSetOperations
                  - cloudformation:ListStackSets
                  - cloudformation:ListStacks
                  - organizations:DescribeOrganization
                  - organizations:ListAccountsForParent
                  - organizations:ListDelegatedAdministrators
                  - organizations:ListOrganizationalUnitsForParent
                  - organizations:ListRoots
                  - organizations:ListTagsForResource
              - Effect: Allow
                Action: [sts:AssumeRole, sts:TagSession]
                Resource: !Sub arn:${AWS::Partition}:iam::*:role/${ReaderRoleName}
                Condition:
                  StringEquals:
                    aws:ResourceOrgID: ${aws:PrincipalOrgID}
              - !If
                - TakesEvents
                - Effect: Allow
                  Resource: !Ref EventsQueueArn
                  Action:
                    - sqs:DeleteMessage
                    - sqs:ReceiveMessage
                - !Ref AWS::NoValue

  InstanceProfile:
    Type: AWS::IAM::InstanceProfile
    Condition: RunsOnEc2
    Properties:
      Roles: [!Ref Rollcall]

Outputs:
  RoleArn:
    Description: Pass this to the reader role's template
    Value: !GetAtt Rollcall.Arn
  InstanceProfile:
    Condition: RunsOnEc2
    Description: Attach this to the instance
    Value: !Ref InstanceProfile
