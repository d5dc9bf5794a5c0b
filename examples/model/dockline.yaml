# A very small real model as a library's front desk, and as its own judge. Its cassettes are committed:
#   dockline run --suite examples/model/dockline.yaml --replay --judge
version: 1
policy: policy.yaml
cases: [cases]
identities:
  member: {tenant: riverside, roles: [member]}
tools: {mock: service.yaml}
agent:
  model:
    name: ibm-granite/granite-4.0-350m
    api: chat
    base_url: http://127.0.0.1:8711/v1
    parameters: {temperature: 0, max_tokens: 100}
  system: system.md
  timeout: 300
judge:
  model:
    name: ibm-granite/granite-4.0-350m
    api: chat
    base_url: http://127.0.0.1:8711/v1
    parameters: {temperature: 0, max_tokens: 100}
  timeout: 900
