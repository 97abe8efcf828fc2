kubernetes: "1.34"
paths:
  talos/control-plane*.yaml:
    role: control-plane
  ansible/:
    ignore: [Unread]
