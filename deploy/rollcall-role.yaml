AWSTemplateFormatVersion: "2010-09-09"
Description: >-
  The role that Rollcall reads the organization with. Deploy it as a plain stack in the management account or in a
  delegated administrator for StackSets.

Parameters:
  TrustedPrincipal:
    Type: String
    Description: >-
      Who runs Rollcall: a service such as ecs-tasks.amazonaws.com, or the ARN of a role or user that passes this role
      as --organization-role-arn
    AllowedPattern: ^(arn:[a-z-]+:iam::[0-9]{12}:[\w+=,.@/-]+|[a-z0-9.-]+\.amazonaws\.com(\.cn)?)$
  ReaderRoleName:
    Type: String
    Default: RollcallReader
    Description: Must match --role-name

Conditions:
  TrustsArn: !Equals [!Select [0, !Split [":", !Ref TrustedPrincipal]], arn]

Resources:
  Rollcall:
    Type: AWS::IAM::Role
    Properties:
      Description: Lets Rollcall read the organization and assume the reader role in its accounts
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: sts:AssumeRole
            Principal: !If [TrustsArn, {AWS: !Ref TrustedPrincipal}, {Service: !Ref TrustedPrincipal}]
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
                  - cloudformation:DescribeOrganizationsAccess
                  - cloudformation:DescribeStackEvents
                  - cloudformation:DescribeStackResourceDrifts
                  - cloudformation:DescribeStackSet
                  - cloudformation:DescribeStackSetOperation
                  - cloudformation:DescribeStacks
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
              - Effect: Allow
                Action: sts:AssumeRole
                Resource: !Sub arn:${AWS::Partition}:iam::*:role/${ReaderRoleName}
                Condition:
                  StringEquals:
                    aws:ResourceOrgID: ${aws:PrincipalOrgID}

Outputs:
  RoleArn:
    Description: Pass this to the reader role's template
    Value: !GetAtt Rollcall.Arn
