version: 1
policy: policy.yaml
cases: [cases.yaml]
tools: {mock: service.yaml}
agent:
  python: agent.py:respond
  process: reuse
  env: {REFUND_BUG: "${REFUND_BUG:-none}"}
