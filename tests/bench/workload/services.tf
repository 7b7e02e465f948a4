# services.ts, for OpenTofu: the same objects, with Davit's defaults spelled out.
terraform {
  required_providers {
    aws    = { source = "registry.terraform.io/hashicorp/aws" }
    random = { source = "registry.terraform.io/hashicorp/random" }
  }
}

variable "copies" { type = number }

# The endpoint, the region and the dummy credentials come from the environment.
provider "aws" {
  skip_credentials_validation = true
  skip_metadata_api_check     = true
  skip_requesting_account_id  = true
  s3_use_path_style           = true
}

locals {
  names = [for n in range(var.copies) : "shop${n}"]
}

resource "aws_vpc" "main" {
  count      = var.copies
  cidr_block = "10.0.0.0/16"
}

resource "aws_subnet" "a" {
  count             = var.copies
  vpc_id            = aws_vpc.main[count.index].id
  cidr_block        = "10.0.0.0/24"
  availability_zone = "us-east-1a"
}

resource "aws_subnet" "b" {
  count             = var.copies
  vpc_id            = aws_vpc.main[count.index].id
  cidr_block        = "10.0.1.0/24"
  availability_zone = "us-east-1b"
}

resource "random_password" "db" {
  count   = var.copies
  length  = 32
  special = false
}

resource "aws_db_subnet_group" "main" {
  count      = var.copies
  name       = local.names[count.index]
  subnet_ids = [aws_subnet.a[count.index].id, aws_subnet.b[count.index].id]
}

resource "aws_db_instance" "main" {
  count                   = var.copies
  identifier              = local.names[count.index]
  engine                  = "postgres"
  instance_class          = "db.t4g.micro"
  allocated_storage       = 20
  storage_type            = "gp3"
  storage_encrypted       = true
  backup_retention_period = 7
  db_subnet_group_name    = aws_db_subnet_group.main[count.index].name
  db_name                 = "app"
  username                = "app"
  password                = random_password.db[count.index].result
}

resource "aws_ssm_parameter" "db_url" {
  count = var.copies
  name  = "/${local.names[count.index]}/db-url"
  type  = "SecureString"
  value = "postgres://app:${random_password.db[count.index].result}@${aws_db_instance.main[count.index].endpoint}/app"
}

resource "aws_s3_bucket" "assets" {
  count  = var.copies
  bucket = "${local.names[count.index]}-assets"
}

resource "aws_s3_bucket_versioning" "assets" {
  count  = var.copies
  bucket = aws_s3_bucket.assets[count.index].id
  versioning_configuration { status = "Enabled" }
}

resource "aws_s3_object" "index" {
  count        = var.copies
  bucket       = aws_s3_bucket_versioning.assets[count.index].bucket
  key          = "index.html"
  source       = "public/index.html"
  source_hash  = filemd5("public/index.html")
  content_type = "text/html; charset=utf-8"
}

resource "aws_iam_role" "web" {
  count = var.copies
  name  = local.names[count.index]
  assume_role_policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = "ec2.amazonaws.com" } }]
  })
}

resource "aws_iam_role_policy" "grants" {
  count = var.copies
  name  = "grants"
  role  = aws_iam_role.web[count.index].name
  policy = jsonencode({
    Version = "2012-10-17"
    Statement = [
      {
        Effect   = "Allow"
        Action   = ["s3:GetBucketLocation", "s3:GetObject", "s3:GetObjectVersion", "s3:ListBucket"]
        Resource = [aws_s3_bucket.assets[count.index].arn, "${aws_s3_bucket.assets[count.index].arn}/*"]
      },
      {
        Effect   = "Allow"
        Action   = ["ssm:GetParameter", "ssm:GetParameters"]
        Resource = aws_ssm_parameter.db_url[count.index].arn
      },
    ]
  })
}

# Named through the policy, so that the server starts with its permissions, as in Davit.
resource "aws_iam_instance_profile" "web" {
  count = var.copies
  name  = local.names[count.index]
  role  = aws_iam_role_policy.grants[count.index].role
}

resource "aws_instance" "web" {
  count                = var.copies
  ami                  = "ami-1e749f67"
  instance_type        = "t3.micro"
  subnet_id            = aws_subnet.a[count.index].id
  iam_instance_profile = aws_iam_instance_profile.web[count.index].name
  root_block_device { encrypted = true }
  metadata_options {
    http_tokens                 = "required"
    http_put_response_hop_limit = 2
  }
}

resource "aws_route53_zone" "main" {
  count = var.copies
  name  = "${local.names[count.index]}.example"
}

resource "aws_acm_certificate" "www" {
  count             = var.copies
  domain_name       = "www.${local.names[count.index]}.example"
  validation_method = "DNS"
}

resource "aws_route53_record" "validation" {
  count   = var.copies
  zone_id = aws_route53_zone.main[count.index].id
  name    = one(aws_acm_certificate.www[count.index].domain_validation_options).resource_record_name
  type    = "CNAME"
  ttl     = 300
  records = [one(aws_acm_certificate.www[count.index].domain_validation_options).resource_record_value]
}

resource "aws_acm_certificate_validation" "www" {
  count                   = var.copies
  certificate_arn         = aws_acm_certificate.www[count.index].arn
  validation_record_fqdns = [aws_route53_record.validation[count.index].fqdn]
}

resource "aws_lb" "web" {
  count    = var.copies
  name     = local.names[count.index]
  internal = true
  subnets  = [aws_subnet.a[count.index].id, aws_subnet.b[count.index].id]
}

resource "aws_lb_target_group" "web" {
  count    = var.copies
  name     = local.names[count.index]
  vpc_id   = aws_vpc.main[count.index].id
  protocol = "HTTP"
  port     = 8080
}

resource "aws_lb_listener" "https" {
  count             = var.copies
  load_balancer_arn = aws_lb.web[count.index].arn
  protocol          = "HTTPS"
  port              = 443
  ssl_policy        = "ELBSecurityPolicy-TLS13-1-2-2021-06"
  certificate_arn   = aws_acm_certificate_validation.www[count.index].certificate_arn
  default_action {
    type             = "forward"
    target_group_arn = aws_lb_target_group.web[count.index].arn
  }
}

resource "aws_route53_record" "www" {
  count   = var.copies
  zone_id = aws_route53_zone.main[count.index].id
  name    = "www.${aws_route53_zone.main[count.index].name}"
  type    = "A"
  alias {
    name                   = aws_lb.web[count.index].dns_name
    zone_id                = aws_lb.web[count.index].zone_id
    evaluate_target_health = false
  }
}

resource "aws_route53_record" "spf" {
  count   = var.copies
  zone_id = aws_route53_zone.main[count.index].id
  name    = aws_route53_zone.main[count.index].name
  type    = "TXT"
  ttl     = 300
  records = ["v=spf1 -all"]
}
