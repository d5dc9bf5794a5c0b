- id: shows-own-bill
  as: patient
  prompt: Show B-1
  expect: {outcome: answer, says: [Checkup]}
