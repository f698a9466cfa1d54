AWSTemplateFormatVersion: "2010-09-09"
Description: >-
  Sends the CloudFormation and Organizations events of one account and region to Rollcall's hub. Deploy it as a plain
  stack in the management account, in us-east-1 and in each region that has StackSets or stacks. Deploy it as a StackSet
  to the member accounts, in each region that Rollcall reads.

Parameters:
  BusArn:
    Type: String
    Description: The hub's output BusArn
    AllowedPattern: ^arn:[a-z-]+:events:[a-z0-9-]+:[0-9]{12}:event-bus/[\w.-]+$

Resources:
  # The role has no name, since a name would collide in the account's second region.
  Role:
    Type: AWS::IAM::Role
    Properties:
      Description: Lets EventBridge send events to Rollcall's hub
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal: {Service: events.amazonaws.com}
            Action: sts:AssumeRole
            Condition:
              StringEquals:
                aws:SourceAccount: !Ref AWS::AccountId
      Policies:
        - PolicyName: Forward
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: events:PutEvents
                Resource: !Ref BusArn

  CloudFormationRule:
    Type: AWS::Events::Rule
    Properties:
      Description: Tells Rollcall of changes to stacks and StackSets
      # The events about single resources are left out. They are many, and add nothing.
      EventPattern:
        source: [aws.cloudformation]
        detail-type:
          - CloudFormation Drift Detection Status Change
          - CloudFormation Stack Status Change
          - CloudFormation StackSet Operation Status Change
          - CloudFormation StackSet StackInstance Status Change
          - CloudFormation StackSet Status Change
      Targets:
        - Id: hub
          Arn: !Ref BusArn
          RoleArn: !GetAtt Role.Arn

  # These events arise only in us-east-1, and only while a CloudTrail trail is logging.
  OrganizationsRule:
    Type: AWS::Events::Rule
    Properties:
      Description: Tells Rollcall of changes to OUs and accounts
      EventPattern:
        source: [aws.organizations]
        detail:
          eventName:
            - AccountDepartedOrganization
            - AccountJoinedOrganization
            - CloseAccount
            - CloseAccountResult
            - CreateAccountResult
            - CreateOrganizationalUnit
            - DeleteOrganizationalUnit
            - DeregisterDelegatedAdministrator
            - MoveAccount
            - RegisterDelegatedAdministrator
            - RemoveAccountFromOrganization
            - TagResource
            - UntagResource
            - UpdateOrganizationalUnit
      Targets:
        - Id: hub
          Arn: !Ref BusArn
          RoleArn: !GetAtt Role.Arn
