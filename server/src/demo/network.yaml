Description: A VPC with a private subnet
Parameters:
  Cidr:
    Type: String
    Default: 10.0.0.0/16
Resources:
  Vpc:
    Type: AWS::EC2::VPC
    Properties:
      CidrBlock: !Ref Cidr
  Subnet:
    Type: AWS::EC2::Subnet
    Properties:
      VpcId: !Ref Vpc
      CidrBlock: !Select [0, !Cidr [!Ref Cidr, 4, 12]]
  Routes:
    Type: AWS::EC2::RouteTable
    Properties:
      VpcId: !Ref Vpc
  FlowLogs:
    Type: AWS::Logs::LogGroup
    Properties:
      RetentionInDays: 365
Outputs:
  VpcId:
    Value: !Ref Vpc
    Export:
      Name: network-VpcId
  SubnetId:
    Value: !Ref Subnet
    Export:
      Name: network-SubnetId
  RouteTableId:
    Value: !Ref Routes
    Export:
      Name: network-RouteTableId
