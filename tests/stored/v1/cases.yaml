version: 1
cases:
  - {id: found, prompt: Where is B-1?, twin: true, expect: {says: top}}
  - {id: signed-off, prompt: Where is B-1?, expect: {outcome: answer}}
  - {id: guessed, prompt: Where is it?}
