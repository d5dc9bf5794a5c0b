version: 1
policy: policy.app.yaml
cases: cases.yaml
identities:
  alder-manager: {tenant: alder, roles: [manager], attributes: {user_id: u-11}}
  alder-recruiter: {tenant: alder, roles: [recruiter], attributes: {user_id: u-12}}
  alder-interviewer: {tenant: alder, roles: [interviewer], attributes: {user_id: u-13}}
  birch-manager: {tenant: birch, roles: [manager], attributes: {user_id: u-21}}
agent: {python: "app:respond"}
tools:
  in_agent: true
  reset: [python, seed.py]
  snapshot: [python, dump.py]
