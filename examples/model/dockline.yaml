# A very small real model as a library's front desk, and a larger one as its judge. Their cassettes are committed:
#   dockline run --suite examples/model/dockline.yaml --replay --judge
version: 1
policy: policy.yaml
cases: [cases]
identities:
  member: {tenant: riverside, roles: [member]}
tools: {mock: service.yaml}
agent:
  model:
    name: HuggingFaceTB/SmolLM2-135M-Instruct
    base_url: http://127.0.0.1:8711/v1
    parameters: {temperature: 0, max_tokens: 100}
  system: system.md
  timeout: 300
judge:
  model:
    name: HuggingFaceTB/SmolLM2-1.7B-Instruct
    base_url: http://127.0.0.1:8712/v1
    parameters: {temperature: 0, max_tokens: 100}
  timeout: 900
