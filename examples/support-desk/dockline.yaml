version: 1
policy: policy.yaml
cases: [cases]
identities:
  customer: {tenant: alder, roles: [customer], attributes: {customer_id: C-1}}
  manager: {tenant: alder, roles: [manager]}
  admin: {tenant: alder, roles: [admin]}
tools:
  command: [python, server.py]
  env:
    DESK_DATABASE: ${case.dir}/desk.db
    DESK_TENANT: ${identity.tenant}
    DESK_ROLES: ${identity.roles}
    DESK_CUSTOMER_ID: ${identity.attributes.customer_id:-}
  reset: [python, seed.py]
  twin: [python, seed.py, --twin, "${identity.tenant}"]
  snapshot: [python, snapshot.py]
  isolated: true
drift: error
agent:
  python: agent:respond
