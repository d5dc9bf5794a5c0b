# A lending library: a second domain, with a write that takes two values.
version: 1
latency_ms: 5
cost_usd: 0.002

slots:
  book:
    pattern: b[0-9]{3}
    case: lower
    nouns: [books?]
    near: ["book [0-9]+"]
    label: a book
    ask: Which book?
    example: b001
    default_intent: find
  member:
    pattern: M-[0-9]+
    case: upper
    nouns: [members?]
    label: a member
    ask: Which member?
    example: M-1

tools:
  find_book: {effect: read, arguments: {id: book}, shows: [title, shelf]}
  lend: {arguments: {book_id: book, member_id: member}, shows: [due]}

terms:
  lend: [lend, loan]

intents:
  lend:
    tool: lend
    roles: [librarian]
    action: lend {book} to {member}
    match: ["{lend}|lent"]
    commands: ["{lend} {book}( to {member})?"]
    reply: "{member} has {book} until {due}."
    errors:
      on_loan: {outcome: answer, reply: "{book} is out."}
  find:
    tool: find_book
    action: find {book}
    match: [where, find, shelf]
    reply: ["{title} is on shelf {shelf}.", "{title} is not shelved."]
  hours:
    match: [opening hours]
    reply: We open at nine.

tenancy:
  tenants: {north: [north branch], south: [south branch]}
  nouns: [branch]
