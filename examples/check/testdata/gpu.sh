#!/bin/bash
LABELS=example.com/pool=batch
if lspci | grep -qi nvidia; then
  LABELS+=,example.com/gpu=true
fi
kubelet --node-labels="$LABELS"
