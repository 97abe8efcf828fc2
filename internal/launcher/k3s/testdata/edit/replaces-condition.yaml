node-taint: [a:NoSchedule]
