# The configuration from which the test of real plans starts. Each variable makes one kind of change.

terraform {
  required_providers {
    aws = { source = "registry.terraform.io/hashicorp/aws" }
  }
}

# The endpoint, the region and the keys come from the environment.
provider "aws" {
  skip_metadata_api_check = true
}

variable "members" { type = list(string) }
variable "template" { default = "logs.yaml" }
variable "keep" { default = "true" }
variable "removed_members" { default = 0 }
variable "adds_audit" { default = false }
variable "decides_late" { default = false }

# The output of this resource is not known until it has been applied.
resource "terraform_data" "late" {
  count = var.decides_late ? 1 : 0
  input = "false"
}

resource "aws_cloudformation_stack_set" "logs" {
  name          = "logs"
  template_body = file(var.template)
  parameters    = { Owner = "a", Keep = var.decides_late ? terraform_data.late[0].output : var.keep }

  # moto makes up a role that the configuration does not have.
  lifecycle {
    ignore_changes = [administration_role_arn]
  }
}

resource "aws_cloudformation_stack_set_instance" "logs" {
  for_each                  = toset(slice(var.members, var.removed_members, length(var.members)))
  stack_set_name            = aws_cloudformation_stack_set.logs.name
  account_id                = each.key
  stack_set_instance_region = "us-east-1"
}

resource "aws_cloudformation_stack_set" "audit" {
  count         = var.adds_audit ? 1 : 0
  name          = "audit"
  template_body = jsonencode({ Resources = { Findings = { Type = "AWS::SNS::Topic" } } })
}

resource "aws_cloudformation_stack_instances" "audit" {
  count          = var.adds_audit ? 1 : 0
  stack_set_name = aws_cloudformation_stack_set.audit[0].name
  accounts       = var.members
  regions        = ["us-east-1"]
}
