variable "taints" {
  type = list(string)
}

resource "aws_launch_template" "worker" {
  user_data = base64encode(templatefile("${path.module}/user-data.tftpl", { taints = var.taints }))
}
