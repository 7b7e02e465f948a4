# What a small team might have: modules, count, for_each, a data source, a second region, and types that are split up.
terraform {
  required_providers {
    aws = { source = "registry.terraform.io/hashicorp/aws" }
  }
}

# The region, the dummy credentials and the stand-in's address come from the environment.
provider "aws" {
  skip_metadata_api_check = true
  default_tags {
    tags = { Team = "shop" }
  }
}

provider "aws" {
  alias                   = "west"
  region                  = "eu-west-1"
  skip_metadata_api_check = true
}

module "home" {
  source = "./network"
  prefix = "10.0"
  region = "us-east-1"
}

module "away" {
  source    = "./network"
  providers = { aws = aws.west }
  prefix    = "10.1"
  region    = "eu-west-1"
}

data "aws_vpc" "home" {
  id = module.home.vpc
}

resource "aws_security_group" "tier" {
  for_each = toset(["web", "db"])
  vpc_id   = data.aws_vpc.home.id
  name     = each.key
}

resource "aws_vpc_security_group_ingress_rule" "db" {
  security_group_id            = aws_security_group.tier["db"].id
  referenced_security_group_id = aws_security_group.tier["web"].id
  ip_protocol                  = "tcp"
  from_port                    = 5432
  to_port                      = 5432
}

resource "aws_security_group_rule" "web" {
  security_group_id        = aws_security_group.tier["web"].id
  type                     = "egress"
  source_security_group_id = aws_security_group.tier["db"].id
  protocol                 = "tcp"
  from_port                = 5432
  to_port                  = 5432
}

resource "aws_security_group_rule" "office" {
  security_group_id = aws_security_group.tier["web"].id
  type              = "ingress"
  cidr_blocks       = ["10.8.0.0/16", "10.9.0.0/16"]
  protocol          = "tcp"
  from_port         = 22
  to_port           = 22
}

resource "aws_iam_role" "web" {
  name = "web"
  assume_role_policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = "ec2.amazonaws.com" } }]
  })
}

resource "aws_iam_policy" "logs" {
  name = "logs"
  policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "logs:PutLogEvents", Resource = aws_cloudwatch_log_group.web.arn }]
  })
}

resource "aws_iam_role_policy_attachment" "logs" {
  role       = aws_iam_role.web.name
  policy_arn = aws_iam_policy.logs.arn
}

resource "aws_iam_instance_profile" "web" {
  name = "web"
  role = aws_iam_role.web.name
}

resource "aws_cloudwatch_log_group" "web" {
  name              = "/shop/web"
  retention_in_days = 30
}

resource "aws_ssm_parameter" "key" {
  name  = "/shop/key"
  type  = "SecureString"
  value = "dummy-key"
}

resource "aws_secretsmanager_secret" "mail" {
  name = "mail"
}

resource "aws_secretsmanager_secret_version" "mail" {
  secret_id     = aws_secretsmanager_secret.mail.id
  secret_string = "dummy-mail"
}

resource "aws_instance" "web" {
  count                  = 2
  ami                    = "ami-1e749f67"
  instance_type          = "t3.micro"
  subnet_id              = module.home.subnets[count.index]
  vpc_security_group_ids = [aws_security_group.tier["web"].id]
  iam_instance_profile   = aws_iam_instance_profile.web.name
  user_data              = sensitive("dummy-script")
}

resource "aws_eip" "web" {
  instance = aws_instance.web[0].id
}

resource "aws_route53_zone" "main" {
  name = "shop.example"
}

resource "aws_route53_record" "www" {
  zone_id = aws_route53_zone.main.id
  name    = "www"
  type    = "A"
  ttl     = 60
  records = ["192.0.2.1"]
}
