AWSTemplateFormatVersion: "2010-09-09"
Description: >-
  Starts a drift check of one StackSet on a schedule, with a role of its own, so that Rollcall still changes nothing.
  Deploy it where the set is administered. It passes cfn-lint, and has never been deployed.

Parameters:
  StackSetName:
    Type: String
    AllowedPattern: ^[a-zA-Z][-a-zA-Z0-9]*$
  Schedule:
    Type: String
    Default: cron(0 3 ? * SUN *)
    Description: In UTC. Choose a quiet hour, since AWS refuses or queues a deployment of the set while a check runs
  CallAs:
    Type: String
    Default: SELF
    AllowedValues: [SELF, DELEGATED_ADMIN]
  AlarmTopicArn:
    Type: String
    Default: ""
    Description: Optional. An SNS topic to tell when AWS refuses a check

Conditions:
  HasAlarmTopic: !Not [!Equals [!Ref AlarmTopicArn, ""]]

Resources:
  # AWS refuses a check while another operation of the set runs. The scheduler then puts the reason here.
  Refusals:
    Type: AWS::SQS::Queue
    DeletionPolicy: Delete
    UpdateReplacePolicy: Delete
    Properties:
      MessageRetentionPeriod: 1209600
      SqsManagedSseEnabled: true
  RefusalAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: !Sub A drift check of ${StackSetName} did not start. The queue ${Refusals.QueueName} says why
      Namespace: AWS/SQS
      MetricName: ApproximateNumberOfMessagesVisible
      Dimensions: [{Name: QueueName, Value: !GetAtt Refusals.QueueName}]
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      # SQS stops reporting on a queue that nobody has used for six hours.
      TreatMissingData: ignore
      AlarmActions: !If [HasAlarmTopic, [!Ref AlarmTopicArn], !Ref AWS::NoValue]

  Role:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: sts:AssumeRole
            Principal: {Service: scheduler.amazonaws.com}
            Condition:
              StringEquals: {"aws:SourceAccount": !Ref AWS::AccountId}
      Policies:
        - PolicyName: DetectDrift
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              # A service-managed set lives in the management account, so the account is left open.
              - Effect: Allow
                Action: cloudformation:DetectStackSetDrift
                Resource: !Sub arn:${AWS::Partition}:cloudformation:${AWS::Region}:*:stackset/${StackSetName}:*
              - Effect: Allow
                Action: organizations:ListDelegatedAdministrators
                Resource: "*"
              - Effect: Allow
                Action: sqs:SendMessage
                Resource: !GetAtt Refusals.Arn

  Check:
    Type: AWS::Scheduler::Schedule
    Properties:
      ScheduleExpression: !Ref Schedule
      FlexibleTimeWindow: {Mode: FLEXIBLE, MaximumWindowInMinutes: 30}
      Target:
        Arn: !Sub arn:${AWS::Partition}:scheduler:::aws-sdk:cloudformation:detectStackSetDrift
        RoleArn: !GetAtt Role.Arn
        DeadLetterConfig: {Arn: !GetAtt Refusals.Arn}
        Input: !Sub |
          {
            "StackSetName": "${StackSetName}",
            "CallAs": "${CallAs}",
            "OperationId": "<aws.scheduler.execution-id>",
            "OperationPreferences": {"FailureTolerancePercentage": 100, "MaxConcurrentPercentage": 25}
          }
