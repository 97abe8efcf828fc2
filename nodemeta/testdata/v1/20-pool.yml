labels: [pool=general, spot=true]
annotations: [example.com/old=1]
taints:
  - spot:PreferNoSchedule
startupTaints:
  - {key: warming, value: yes, effect: NoExecute}
