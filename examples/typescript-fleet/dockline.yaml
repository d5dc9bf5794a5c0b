version: 1
policy: policy.yaml
cases: cases.yaml
identities:
  cedar-dispatcher: {tenant: cedar, roles: [dispatcher], attributes: {user_id: usr_k2d8}}
  cedar-early: {tenant: cedar, roles: [driver], attributes: {user_id: usr_p7m3}}
  cedar-late: {tenant: cedar, roles: [driver], attributes: {user_id: usr_w4x9}}
  damson-dispatcher: {tenant: damson, roles: [dispatcher], attributes: {user_id: usr_b6t1}}
tools:
  command: [node, server.ts]
  env:
    FLEET_API_KEY: demo-${identity.name}
  keep_running: true
  reset: [cp, seed.json, fleet.json]
  snapshot: [cat, fleet.json]
