version: 1
policy: policies/warehouse.json
cases: [cases]
identities:
  acme-ops: {tenant: acme, roles: [ops]}
  acme-read: {tenant: acme, roles: [read]}
  acme-finance: {tenant: acme, roles: [finance]}
  globex-ops: {tenant: globex, roles: [ops]}
  globex-read: {tenant: globex, roles: [read]}
tools: {mock: runner/warehouse/service.yaml}
agent: {routes: runner/warehouse/routes.yaml}
