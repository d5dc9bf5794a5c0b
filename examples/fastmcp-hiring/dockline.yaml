version: 1
policy: policy.yaml
cases: cases.yaml
identities:
  alder-manager: {tenant: alder, roles: [manager], attributes: {user_id: u-11}}
  alder-recruiter: {tenant: alder, roles: [recruiter], attributes: {user_id: u-12}}
  alder-interviewer: {tenant: alder, roles: [interviewer], attributes: {user_id: u-13}}
  birch-manager: {tenant: birch, roles: [manager], attributes: {user_id: u-21}}
tools:
  url: ${HIRING_URL:-http://127.0.0.1:8710/mcp}
  identities:
    alder-manager: {headers: {Authorization: "Bearer ${ALDER_MANAGER_TOKEN}"}}
    alder-recruiter: {headers: {Authorization: "Bearer ${ALDER_RECRUITER_TOKEN}"}}
    alder-interviewer: {headers: {Authorization: "Bearer ${ALDER_INTERVIEWER_TOKEN}"}}
    birch-manager: {headers: {Authorization: "Bearer ${BIRCH_MANAGER_TOKEN}"}}
  reset: [python, seed.py]
  snapshot: [python, dump.py]
