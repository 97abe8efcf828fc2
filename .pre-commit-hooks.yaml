# A change to one file can change the Node of another, as of a pool whose class it is.
# So the hook checks the whole repository, and gives the same answer as CI.
- id: nodemark
  name: nodemark
  description: Checks the labels and taints that Kubernetes Nodes get from boot files, pools and Terraform.
  language: golang
  entry: check .
  pass_filenames: false
