# The same app and policy on a small real model. Its cassettes are committed, so run this with --replay.
version: 1
policy: policy.yaml
cases: [granite/cases.yaml]
cassettes: {path: granite/cassettes}
identities:
  clerk: {tenant: alder, roles: [clerk]}
  manager: {tenant: alder, roles: [manager]}
agent:
  python: app:respond
  process: fork
  env: {ORDERS_MODEL: granite-4.0-350m}
  timeout: 300
tools:
  in_agent: true
  env:
    ORDERS_DATABASE: ${case.dir}/orders.db
  reset: [python, seed.py]
  snapshot: [python, dump.py]
  isolated: true
drift: error
