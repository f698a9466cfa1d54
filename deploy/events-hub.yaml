AWSTemplateFormatVersion: "2010-09-09"
Description: >-
  Gathers an organization's CloudFormation and Organizations events in one queue, for Rollcall. Deploy it once, as a
  plain stack, in the account and region where Rollcall runs.

Parameters:
  OrganizationId:
    Type: String
    Description: Only this organization's accounts may send events
    AllowedPattern: ^o-[a-z0-9]{10,32}$
  RollcallRoleArn:
    Type: String
    Description: The role that Rollcall reads the organization with
    AllowedPattern: ^arn:[a-z-]+:iam::[0-9]{12}:role/[\w+=,.@/-]+$

Resources:
  Bus:
    Type: AWS::Events::EventBus
    Properties:
      Name: !Ref AWS::StackName

  BusPolicy:
    Type: AWS::Events::EventBusPolicy
    Properties:
      EventBusName: !Ref Bus
      StatementId: Organization
      Statement:
        Effect: Allow
        Principal: "*"
        Action: events:PutEvents
        Resource: !GetAtt Bus.Arn
        Condition:
          StringEquals:
            aws:PrincipalOrgID: !Ref OrganizationId

  Rule:
    Type: AWS::Events::Rule
    Properties:
      Description: Puts the events that the forwarders send into Rollcall's queue
      EventBusName: !Ref Bus
      EventPattern:
        source: [aws.cloudformation, aws.organizations]
      Targets:
        - Id: queue
          Arn: !GetAtt Queue.Arn

  Queue:
    Type: AWS::SQS::Queue
    # The queue holds nothing of value.
    DeletionPolicy: Delete
    UpdateReplacePolicy: Delete
    Properties:
      # Rollcall reads everything when it starts, and after the queue has failed. It has no use for old events.
      MessageRetentionPeriod: 3600
      # EventBridge cannot use AWS's own KMS key for SQS.
      SqsManagedSseEnabled: true

  QueuePolicy:
    Type: AWS::SQS::QueuePolicy
    Properties:
      Queues: [!Ref Queue]
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal: {Service: events.amazonaws.com}
            Action: sqs:SendMessage
            Resource: !GetAtt Queue.Arn
            Condition:
              ArnEquals:
                aws:SourceArn: !GetAtt Rule.Arn
          # The role may be in another account, and then needs this beside its own policy.
          - Effect: Allow
            Principal: {AWS: !Ref RollcallRoleArn}
            Action: [sqs:DeleteMessage, sqs:ReceiveMessage]
            Resource: !GetAtt Queue.Arn

Outputs:
  BusArn:
    Description: Pass this to the forwarder's template
    Value: !GetAtt Bus.Arn
  QueueArn:
    Description: Pass this to the template of Rollcall's role, as EventsQueueArn
    Value: !GetAtt Queue.Arn
  QueueUrl:
    Description: Pass this to Rollcall, as --events-queue-url
    Value: !Ref Queue
