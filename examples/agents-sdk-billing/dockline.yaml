version: 1
policy: policy.yaml
cases: [cases]
identities:
  clerk: {tenant: alder, roles: [clerk]}
  finance: {tenant: alder, roles: [finance]}
agent:
  python: app:respond
  process: fork
tools:
  in_agent: true
  env:
    BILLING_DATABASE: ${case.dir}/billing.db
  reset: [python, seed.py]
  snapshot: [python, dump.py]
  isolated: true
drift: error
