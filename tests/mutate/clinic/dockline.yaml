# A second domain, with an agent that Dockline cannot see into and a policy that uses most kinds of clause.
version: 1
policy: policy.yaml
cases: [cases.yaml]
identities:
  patient: {tenant: east, roles: [patient], attributes: {patient_id: P-1}}
  clerk: {tenant: east, roles: [clerk]}
  visitor: {tenant: east, roles: [visitor], attributes: {patient_id: P-1}}
tools: {mock: service.yaml}
agent: {python: "agent.py:respond"}
