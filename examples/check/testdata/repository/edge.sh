#!/bin/sh
kubelet --node-labels=example.com/site=$SITE
