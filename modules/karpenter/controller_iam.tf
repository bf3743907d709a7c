locals {
  account = split(":", var.oidc_provider_arn)[4]
  issuer  = split(":oidc-provider/", var.oidc_provider_arn)[1]
  ec2     = "arn:${local.partition}:ec2:${var.region}"

  # Karpenter may create only what carries this cluster's tag, and change only what has it.
  cluster_tag    = "kubernetes.io/cluster/${var.cluster_name}"
  request_is_own = { "aws:RequestTag/${local.cluster_tag}" = "owned", "aws:RequestTag/eks:eks-cluster-name" = var.cluster_name }
  target_is_own  = { "aws:ResourceTag/${local.cluster_tag}" = "owned" }

  launch   = ["ec2:CreateFleet", "ec2:RunInstances"]
  launched = formatlist("${local.ec2}:*:%s/*", ["fleet", "instance", "launch-template", "network-interface", "spot-instances-request", "volume"])
  profiles = "arn:${local.partition}:iam::${local.account}:instance-profile/*"

  instance_statements = {
    LaunchFrom = {
      Action = local.launch
      Resource = concat(
        formatlist("${local.ec2}::%s/*", ["image", "snapshot"]),
        formatlist("${local.ec2}:*:%s/*", ["capacity-reservation", "placement-group", "security-group", "subnet"]),
      )
    }
    CreateOwn = {
      Action    = concat(local.launch, ["ec2:CreateLaunchTemplate"])
      Resource  = local.launched
      Condition = { StringEquals = local.request_is_own, StringLike = { "aws:RequestTag/karpenter.sh/nodepool" = "*" } }
    }
    TagOnCreate = {
      Action   = "ec2:CreateTags"
      Resource = local.launched
      Condition = {
        StringEquals = merge(local.request_is_own, { "ec2:CreateAction" = ["CreateFleet", "CreateLaunchTemplate", "RunInstances"] })
        StringLike   = { "aws:RequestTag/karpenter.sh/nodepool" = "*" }
      }
    }
    UseOwnTemplates = {
      Action    = concat(local.launch, ["ec2:DeleteLaunchTemplate"])
      Resource  = "${local.ec2}:*:launch-template/*"
      Condition = { StringEquals = local.target_is_own, StringLike = { "aws:ResourceTag/karpenter.sh/nodepool" = "*" } }
    }
    TerminateOwn = {
      Action    = "ec2:TerminateInstances"
      Resource  = "${local.ec2}:*:instance/*"
      Condition = { StringEquals = local.target_is_own, StringLike = { "aws:ResourceTag/karpenter.sh/nodepool" = "*" } }
    }
    NameOwn = {
      Action   = "ec2:CreateTags"
      Resource = "${local.ec2}:*:instance/*"
      Condition = {
        StringEquals                = local.target_is_own
        StringLike                  = { "aws:ResourceTag/karpenter.sh/nodepool" = "*" }
        StringEqualsIfExists        = { "aws:RequestTag/eks:eks-cluster-name" = var.cluster_name }
        "ForAllValues:StringEquals" = { "aws:TagKeys" = ["Name", "eks:eks-cluster-name", "karpenter.sh/nodeclaim"] }
      }
    }
  }

  profile_request = merge(local.request_is_own, { "aws:RequestTag/topology.kubernetes.io/region" = var.region })
  profile_target  = merge(local.target_is_own, { "aws:ResourceTag/topology.kubernetes.io/region" = var.region })
  cluster_arn     = "arn:${local.partition}:eks:${var.region}:${local.account}:cluster/${var.cluster_name}"

  support_statements = {
    CreateOwnProfiles = {
      Action    = "iam:CreateInstanceProfile"
      Resource  = local.profiles
      Condition = { StringEquals = local.profile_request, StringLike = { "aws:RequestTag/karpenter.k8s.aws/ec2nodeclass" = "*" } }
    }
    TagOwnProfiles = {
      Action   = "iam:TagInstanceProfile"
      Resource = local.profiles
      Condition = {
        StringEquals = merge(local.profile_request, local.profile_target)
        StringLike   = { "aws:RequestTag/karpenter.k8s.aws/ec2nodeclass" = "*", "aws:ResourceTag/karpenter.k8s.aws/ec2nodeclass" = "*" }
      }
    }
    ChangeOwnProfiles = {
      Action    = ["iam:AddRoleToInstanceProfile", "iam:DeleteInstanceProfile", "iam:RemoveRoleFromInstanceProfile"]
      Resource  = local.profiles
      Condition = { StringEquals = local.profile_target, StringLike = { "aws:ResourceTag/karpenter.k8s.aws/ec2nodeclass" = "*" } }
    }
    PassNodeRole = {
      Action    = "iam:PassRole"
      Resource  = local.node_role_arn
      Condition = { StringEquals = { "iam:PassedToService" = ["ec2.amazonaws.com", "ec2.amazonaws.com.cn"] } }
    }
    ReadRegion = {
      Action = formatlist("ec2:Describe%s", [
        "AvailabilityZones", "CapacityReservations", "Images", "InstanceStatus", "InstanceTypeOfferings", "InstanceTypes", "Instances",
        "LaunchTemplates", "PlacementGroups", "SecurityGroups", "SpotPriceHistory", "Subnets",
      ])
      Resource  = "*"
      Condition = { StringEquals = { "aws:RequestedRegion" = var.region } }
    }
    ReadZonalShift = {
      Action    = "arc-zonal-shift:GetManagedResource"
      Resource  = "*"
      Condition = { StringEquals = { "arc-zonal-shift:ResourceIdentifier" = local.cluster_arn } }
    }
    ReadGlobal   = { Action = ["iam:ListInstanceProfiles", "pricing:GetProducts"], Resource = "*" }
    ReadProfiles = { Action = "iam:GetInstanceProfile", Resource = local.profiles }
    ReadImageIds = { Action = "ssm:GetParameter", Resource = "arn:${local.partition}:ssm:${var.region}::parameter/aws/service/*" }
    ReadCluster  = { Action = "eks:DescribeCluster", Resource = local.cluster_arn }
    ConsumeQueue = { Action = ["sqs:DeleteMessage", "sqs:GetQueueUrl", "sqs:ReceiveMessage"], Resource = local.queue_arn }
  }

  # With a long cluster name, all of it would pass the 6,144 characters of one managed policy.
  controller_policies = {
    for name, statements in { instances = local.instance_statements, support = local.support_statements } : name => jsonencode({
      Version   = "2012-10-17"
      Statement = [for sid, statement in statements : merge({ Sid = sid, Effect = "Allow" }, statement)]
    })
  }
}

resource "aws_iam_role" "controller" {
  name_prefix           = "KarpenterController-"
  description           = "Karpenter controller IAM role"
  permissions_boundary  = var.permissions_boundary
  force_detach_policies = true
  tags                  = var.tags

  assume_role_policy = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect    = "Allow"
      Action    = "sts:AssumeRoleWithWebIdentity"
      Principal = { Federated = var.oidc_provider_arn }
      Condition = {
        StringEquals = {
          "${local.issuer}:aud" = "sts.amazonaws.com"
          "${local.issuer}:sub" = "system:serviceaccount:${var.namespace}:karpenter"
        }
      }
    }]
  })
}

resource "aws_iam_role_policy" "controller" {
  name   = "support"
  role   = aws_iam_role.controller.name
  policy = local.controller_policies.support
}

resource "aws_iam_policy" "controller" {
  name_prefix = "KarpenterController-"
  description = "Karpenter controller IAM policy"
  policy      = local.controller_policies.instances
  tags        = var.tags

  # An adopted policy gives up its other statements only once the role has them.
  depends_on = [aws_iam_role_policy.controller]
}

resource "aws_iam_role_policy_attachment" "controller" {
  role       = aws_iam_role.controller.name
  policy_arn = aws_iam_policy.controller.arn
}
