version: 1
policy: policy.yaml
cases: [cases.yaml]
identities:
  clerk: {tenant: north, roles: [clerk]}
tools: {mock: service.yaml}
agent: {python: "bot:respond"}
now: "2026-01-02T09:00:00Z"
