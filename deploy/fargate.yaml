AWSTemplateFormatVersion: "2010-09-09"
Description: >-
  Rollcall on Fargate, behind a load balancer, with PostgreSQL and sign-in through OIDC. It passes cfn-lint, and has
  NEVER BEEN DEPLOYED.

Parameters:
  Image:
    Type: String
    Description: Rollcall's image, in ECR or a public registry
  RollcallRoleArn:
    Type: String
    Description: From rollcall-role.yaml, deployed in this account with TrustedPrincipal ecs-tasks.amazonaws.com
  VpcId:
    Type: AWS::EC2::VPC::Id
  PrivateSubnetIds:
    Type: List<AWS::EC2::Subnet::Id>
    Description: Two or more, with a way out to AWS's endpoints and to your identity provider
  LoadBalancerSubnetIds:
    Type: List<AWS::EC2::Subnet::Id>
  Scheme:
    Type: String
    Default: internal
    AllowedValues: [internal, internet-facing]
  AllowedCidr:
    Type: String
    Default: 10.0.0.0/8
    Description: Who may reach the load balancer
  HostName:
    Type: String
    Description: The name that you will point at the load balancer, such as rollcall.example.com
  CertificateArn:
    Type: String
    Description: An ACM certificate for that name
  OidcIssuer:
    Type: String
  OidcClientId:
    Type: String
  OidcClientSecretArn:
    Type: String
    Description: A Secrets Manager secret whose whole value is the client's secret
  Operators:
    Type: String
    Description: Such as group:platform
  Viewers:
    Type: String
    Default: ""
  ExternalIdArn:
    Type: String
    Default: ""
    Description: Optional. A secret whose whole value is the external id that the reader role asks for
  WebhookUrlArn:
    Type: String
    Default: ""
    Description: Optional. A secret whose whole value is the URL to send every alert to
  SettingsArn:
    Type: String
    Default: ""
    Description: Optional. A secret whose whole value is a settings file, for alert routes, teams and stages

Conditions:
  HasExternalId: !Not [!Equals [!Ref ExternalIdArn, ""]]
  HasWebhookUrl: !Not [!Equals [!Ref WebhookUrlArn, ""]]
  HasSettings: !Not [!Equals [!Ref SettingsArn, ""]]

Resources:
  LoadBalancerGroup:
    Type: AWS::EC2::SecurityGroup
    Properties:
      GroupDescription: Rollcall load balancer
      VpcId: !Ref VpcId
      SecurityGroupIngress:
        - {IpProtocol: tcp, FromPort: 443, ToPort: 443, CidrIp: !Ref AllowedCidr}
  TaskGroup:
    Type: AWS::EC2::SecurityGroup
    Properties:
      GroupDescription: Rollcall
      VpcId: !Ref VpcId
      SecurityGroupIngress:
        - {IpProtocol: tcp, FromPort: 8080, ToPort: 8080, SourceSecurityGroupId: !Ref LoadBalancerGroup}
  DatabaseGroup:
    Type: AWS::EC2::SecurityGroup
    Properties:
      GroupDescription: Rollcall database
      VpcId: !Ref VpcId
      SecurityGroupIngress:
        - {IpProtocol: tcp, FromPort: 5432, ToPort: 5432, SourceSecurityGroupId: !Ref TaskGroup}

  # Not one that RDS manages: that is rotated every week, and a task reads its secrets only when it starts.
  DatabasePassword:
    Type: AWS::SecretsManager::Secret
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      GenerateSecretString: {PasswordLength: 40, ExcludePunctuation: true}
  DatabaseSubnets:
    Type: AWS::RDS::DBSubnetGroup
    Properties:
      DBSubnetGroupDescription: Rollcall
      SubnetIds: !Ref PrivateSubnetIds
  Database:
    Type: AWS::RDS::DBInstance
    DeletionPolicy: Snapshot
    UpdateReplacePolicy: Snapshot
    Properties:
      Engine: postgres
      DBInstanceClass: db.t4g.small
      AllocatedStorage: "20"
      MaxAllocatedStorage: 100
      StorageType: gp3
      StorageEncrypted: true
      PubliclyAccessible: false
      BackupRetentionPeriod: 14
      DBName: rollcall
      MasterUsername: rollcall
      MasterUserPassword: !Sub "{{resolve:secretsmanager:${DatabasePassword}}}"
      DBSubnetGroupName: !Ref DatabaseSubnets
      VPCSecurityGroups: [!Ref DatabaseGroup]

  LoadBalancer:
    Type: AWS::ElasticLoadBalancingV2::LoadBalancer
    Properties:
      Scheme: !Ref Scheme
      Subnets: !Ref LoadBalancerSubnetIds
      SecurityGroups: [!Ref LoadBalancerGroup]
      # A request may take a minute.
      LoadBalancerAttributes:
        - {Key: idle_timeout.timeout_seconds, Value: "120"}
  Targets:
    Type: AWS::ElasticLoadBalancingV2::TargetGroup
    Properties:
      VpcId: !Ref VpcId
      TargetType: ip
      Protocol: HTTP
      Port: 8080
      HealthCheckPath: /readyz
      TargetGroupAttributes:
        - {Key: deregistration_delay.timeout_seconds, Value: "60"}
  Listener:
    Type: AWS::ElasticLoadBalancingV2::Listener
    Properties:
      LoadBalancerArn: !Ref LoadBalancer
      Protocol: HTTPS
      Port: 443
      SslPolicy: ELBSecurityPolicy-TLS13-1-2-2021-06
      Certificates: [{CertificateArn: !Ref CertificateArn}]
      DefaultActions: [{Type: forward, TargetGroupArn: !Ref Targets}]

  Logs:
    Type: AWS::Logs::LogGroup
    Properties:
      RetentionInDays: 30
  ExecutionRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - {Effect: Allow, Action: "sts:AssumeRole", Principal: {Service: ecs-tasks.amazonaws.com}}
      ManagedPolicyArns:
        - !Sub arn:${AWS::Partition}:iam::aws:policy/service-role/AmazonECSTaskExecutionRolePolicy
      Policies:
        - PolicyName: Secrets
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: secretsmanager:GetSecretValue
                Resource:
                  - !Ref DatabasePassword
                  - !Ref OidcClientSecretArn
                  - !Ref PipelineToken
                  - !If [HasExternalId, !Ref ExternalIdArn, !Ref AWS::NoValue]
                  - !If [HasWebhookUrl, !Ref WebhookUrlArn, !Ref AWS::NoValue]
                  - !If [HasSettings, !Ref SettingsArn, !Ref AWS::NoValue]
  Task:
    Type: AWS::ECS::TaskDefinition
    Properties:
      RequiresCompatibilities: [FARGATE]
      NetworkMode: awsvpc
      Cpu: "1024"
      Memory: "2048"
      ExecutionRoleArn: !GetAtt ExecutionRole.Arn
      TaskRoleArn: !Ref RollcallRoleArn
      ContainerDefinitions:
        - Name: rollcall
          Image: !Ref Image
          ReadonlyRootFilesystem: true
          # ECS gives a secret only as a variable, and the file system is read-only. So the settings come through a pipe.
          EntryPoint: [bash, -c]
          Command: ["exec rollcall serve --config <(printenv SETTINGS)"]
          PortMappings: [{ContainerPort: 8080}]
          Environment:
            - Name: ROLLCALL_DATABASE_URL
              Value: !Sub "postgres://rollcall@${Database.Endpoint.Address}/rollcall?sslmode=verify-full\
                &sslrootcert=/usr/local/share/rds-certificates.pem"
            - {Name: ROLLCALL_PUBLIC_URL, Value: !Sub "https://${HostName}"}
            - {Name: ROLLCALL_AUTH, Value: oidc}
            - {Name: ROLLCALL_OIDC_ISSUER, Value: !Ref OidcIssuer}
            - {Name: ROLLCALL_OIDC_CLIENT_ID, Value: !Ref OidcClientId}
            - {Name: ROLLCALL_OIDC_OPERATORS, Value: !Ref Operators}
            - {Name: ROLLCALL_OIDC_VIEWERS, Value: !Ref Viewers}
            - {Name: ROLLCALL_LOG_FORMAT, Value: json}
          Secrets:
            - {Name: PGPASSWORD, ValueFrom: !Ref DatabasePassword}
            - {Name: ROLLCALL_OIDC_CLIENT_SECRET, ValueFrom: !Ref OidcClientSecretArn}
            - !If [HasExternalId, {Name: ROLLCALL_EXTERNAL_ID, ValueFrom: !Ref ExternalIdArn}, !Ref AWS::NoValue]
            - !If [HasWebhookUrl, {Name: ROLLCALL_WEBHOOK_URL, ValueFrom: !Ref WebhookUrlArn}, !Ref AWS::NoValue]
            - !If [HasSettings, {Name: SETTINGS, ValueFrom: !Ref SettingsArn}, !Ref AWS::NoValue]
          LogConfiguration:
            LogDriver: awslogs
            Options:
              awslogs-group: !Ref Logs
              awslogs-region: !Ref AWS::Region
              awslogs-stream-prefix: rollcall

  # Whatever a task prints goes to the log. So the token is made here, and the task only stores its hash.
  PipelineToken:
    Type: AWS::SecretsManager::Secret
    Properties:
      Description: A token for Rollcall's API. It works once the stack's ActivateToken command has run
      GenerateSecretString: {PasswordLength: 64, ExcludePunctuation: true}
  TokenTask:
    Type: AWS::ECS::TaskDefinition
    Properties:
      RequiresCompatibilities: [FARGATE]
      NetworkMode: awsvpc
      Cpu: "256"
      Memory: "512"
      ExecutionRoleArn: !GetAtt ExecutionRole.Arn
      ContainerDefinitions:
        - Name: token
          Image: !Ref Image
          ReadonlyRootFilesystem: true
          Command: [token, create, --name, pipeline, --role, viewer, --from-env, NEW_TOKEN]
          Environment:
            - Name: ROLLCALL_DATABASE_URL
              Value: !Sub "postgres://rollcall@${Database.Endpoint.Address}/rollcall?sslmode=verify-full\
                &sslrootcert=/usr/local/share/rds-certificates.pem"
          Secrets:
            - {Name: PGPASSWORD, ValueFrom: !Ref DatabasePassword}
            - {Name: NEW_TOKEN, ValueFrom: !Ref PipelineToken}
          LogConfiguration:
            LogDriver: awslogs
            Options:
              awslogs-group: !Ref Logs
              awslogs-region: !Ref AWS::Region
              awslogs-stream-prefix: token

  Cluster:
    Type: AWS::ECS::Cluster
  Service:
    Type: AWS::ECS::Service
    DependsOn: Listener
    Properties:
      Cluster: !Ref Cluster
      TaskDefinition: !Ref Task
      LaunchType: FARGATE
      DesiredCount: 1
      HealthCheckGracePeriodSeconds: 120
      DeploymentConfiguration:
        DeploymentCircuitBreaker: {Enable: true, Rollback: true}
      NetworkConfiguration:
        AwsvpcConfiguration:
          Subnets: !Ref PrivateSubnetIds
          SecurityGroups: [!Ref TaskGroup]
      LoadBalancers:
        - {ContainerName: rollcall, ContainerPort: 8080, TargetGroupArn: !Ref Targets}

Outputs:
  LoadBalancerName:
    Description: Point the host name at this
    Value: !GetAtt LoadBalancer.DNSName
  RedirectUrl:
    Description: Register this with the identity provider
    Value: !Sub https://${HostName}/auth/callback
  PipelineTokenArn:
    Description: The secret that holds a viewer's token for pipelines
    Value: !Ref PipelineToken
  ActivateToken:
    Description: Run this once, to make that token work
    Value: !Sub
      - >-
        aws ecs run-task --region ${AWS::Region} --cluster ${Cluster} --task-definition ${TokenTask} --launch-type FARGATE
        --network-configuration 'awsvpcConfiguration={subnets=[${Subnets}],securityGroups=[${TaskGroup}]}'
      - Subnets: !Join [",", !Ref PrivateSubnetIds]
