version: 1
collections:
  books:
    key: bookId
    records:
      - {tenant: riverside, bookId: B-12, title: Middlemarch, shelf: Fiction-E}
      - {tenant: riverside, bookId: B-40, title: On the Origin of Species, shelf: Science-A}
tools:
  books.find:
    description: Find the shelf of one book.
    kind: lookup
    collection: books
    schema:
      type: object
      properties: {bookId: {type: string}}
      required: [bookId]
    returns: [bookId, title, shelf]
