node-label:
  - zone=__ZONE__
  - rack=@RACK@
