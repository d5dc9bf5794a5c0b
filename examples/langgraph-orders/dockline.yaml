version: 1
policy: policy.yaml
cases: [cases]
identities:
  clerk: {tenant: alder, roles: [clerk]}
  manager: {tenant: alder, roles: [manager]}
agent:
  python: app:respond
  process: fork
tools:
  in_agent: true
  env:
    ORDERS_DATABASE: ${case.dir}/orders.db
  reset: [python, seed.py]
  twin: [python, seed.py, --vary-all-but, "${identity.tenant}"]
  snapshot: [python, dump.py]
  isolated: true
drift: error
