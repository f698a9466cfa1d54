AWSTemplateFormatVersion: "2010-09-09"
Description: >-
  The read-only role that Rollcall assumes. Roll it out to one region as a service-managed StackSet, and deploy it as a
  plain stack in the management account, which such sets never reach.

Parameters:
  RollcallRoleArn:
    Type: String
    Description: The role that Rollcall reads the organization with
    AllowedPattern: ^arn:[a-z-]+:iam::[0-9]{12}:(role|user)/[\w+=,.@/-]+$
  RoleName:
    Type: String
    Default: RollcallReader
    Description: Must match --role-name
  ExternalId:
    Type: String
    Default: ""
    NoEcho: true
    Description: Optional. Must match --external-id

Conditions:
  HasExternalId: !Not [!Equals [!Ref ExternalId, ""]]

Resources:
  Reader:
    Type: AWS::IAM::Role
    Properties:
      RoleName: !Ref RoleName
      Description: Lets Rollcall read CloudFormation
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          # A role named as the principal would lose this trust if it were ever recreated. The condition does not.
          - Effect: Allow
            Action: sts:AssumeRole
            Principal:
              AWS: !Select [4, !Split [":", !Ref RollcallRoleArn]]
            Condition:
              ArnEquals:
                aws:PrincipalArn: !Ref RollcallRoleArn
              StringEquals: !If [HasExternalId, {"sts:ExternalId": !Ref ExternalId}, !Ref AWS::NoValue]
          # Under EKS Pod Identity, Rollcall's session has tags that follow it here. This alone lets nobody in.
          - Effect: Allow
            Action: sts:TagSession
            Principal:
              AWS: !Select [4, !Split [":", !Ref RollcallRoleArn]]
            Condition:
              ArnEquals:
                aws:PrincipalArn: !Ref RollcallRoleArn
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
                  - organizations:ListDelegatedAdministrators
