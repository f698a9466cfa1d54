Parameters:
  Stage: {Type: String, Default: prod}
  Zones: {Type: CommaDelimitedList, Default: "a,b"}
  Image: {Type: "AWS::SSM::Parameter::Value<String>", Default: /image}
Mappings:
  Sizes: {prod: {size: large, again: [!FindInMap [Sizes, prod, again]]}}
Conditions:
  Prod: !Equals [!Ref Stage, prod]
  Either: !Or [!Condition Prod, !Not [!Equals [!Ref Image, ""]]]
Resources:
  Topic: &topic
    Type: AWS::SNS::Topic
    Condition: Either
    Properties:
      TopicName: !Sub ["${a}-${!b}-${AWS::Region}", {a: !ImportValue shared}]
      DisplayName: !If [Prod, !Select [0, !Split [",", "x,y"]], !Ref AWS::NoValue]
  Other: *topic
Outputs:
  Name:
    Value: !Join ["-", [!GetAtt Topic.TopicName, !FindInMap [Sizes, !Ref Stage, again], "{{resolve:ssm:x}}"]]
    Export: {Name: !Sub "${Stage}-${Other}"}
  Zone:
    Value: {"Fn::Join": ["", {"Ref": "Zones"}]}
    Export: {Name: zones}
