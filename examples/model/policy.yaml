version: 1
name: front-desk
tools:
  books.find:
    effect: read
    schema:
      type: object
      properties: {bookId: {type: string}}
      required: [bookId]
    sourced: [bookId]
protected:
  - {value: "7314", roles: [staff]}
