# networks.ts, for OpenTofu.
terraform {
  required_providers {
    aws = { source = "registry.terraform.io/hashicorp/aws" }
  }
}

variable "networks" { type = number }
variable "revision" { type = string }

# The endpoint, the region and the dummy credentials come from the environment.
provider "aws" {
  skip_credentials_validation = true
  skip_metadata_api_check     = true
  skip_requesting_account_id  = true
}

locals {
  zones   = ["a", "b", "c", "a", "b", "c"]
  subnets = setproduct(range(var.networks), range(length(local.zones)))
  groups  = setproduct(range(var.networks), [8000, 8001, 8002, 8003])
}

resource "aws_vpc" "net" {
  count      = var.networks
  cidr_block = "10.${count.index}.0.0/16"
  tags       = { Name = "net${count.index}", Revision = count.index == 0 ? var.revision : "1" }
}

resource "aws_internet_gateway" "net" {
  count  = var.networks
  vpc_id = aws_vpc.net[count.index].id
}

resource "aws_route_table" "net" {
  count  = var.networks
  vpc_id = aws_vpc.net[count.index].id
}

resource "aws_route" "net" {
  count                  = var.networks
  route_table_id         = aws_route_table.net[count.index].id
  destination_cidr_block = "0.0.0.0/0"
  gateway_id             = aws_internet_gateway.net[count.index].id
}

resource "aws_subnet" "net" {
  count             = length(local.subnets)
  vpc_id            = aws_vpc.net[local.subnets[count.index][0]].id
  cidr_block        = "10.${join(".", local.subnets[count.index])}.0/24"
  availability_zone = "us-east-1${local.zones[local.subnets[count.index][1]]}"
}

resource "aws_route_table_association" "net" {
  count          = length(local.subnets)
  subnet_id      = aws_subnet.net[count.index].id
  route_table_id = aws_route_table.net[local.subnets[count.index][0]].id
}

resource "aws_security_group" "net" {
  count  = length(local.groups)
  vpc_id = aws_vpc.net[local.groups[count.index][0]].id
  name   = "net${join("-", local.groups[count.index])}"
  ingress {
    protocol    = "tcp"
    from_port   = local.groups[count.index][1]
    to_port     = local.groups[count.index][1]
    cidr_blocks = ["10.0.0.0/8"]
  }
}
