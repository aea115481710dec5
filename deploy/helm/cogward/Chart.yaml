apiVersion: v2
name: cogward
description: A workbench where teams of AI agents work under rules that people can check
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.30.0-0"
