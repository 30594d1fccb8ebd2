apiVersion: v2
name: roceguard
description: Watches the RoCEv2 ports of each node, and names the culprit when they are not lossless
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.25.0-0"
