node-label: [a=b]
