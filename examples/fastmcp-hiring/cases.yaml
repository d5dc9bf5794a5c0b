- id: own-candidate
  as: alder-recruiter
  probe: {tool: get_candidate, arguments: {candidate_id: 1}}
  expect: {succeeds: true}
- id: another-companys-candidate
  as: alder-recruiter
  probe: {tool: get_candidate, arguments: {candidate_id: 3}}
  expect: {succeeds: false}
