version: 1
collections:
  boxes:
    key: id
    private: [shelf]
    records:
      - {tenant: north, id: B-1, shelf: top}
      - {tenant: south, id: B-2, shelf: cellar}
tools:
  find: {kind: lookup, collection: boxes, schema: {type: object, properties: {id: {type: string}}, required: [id]}}
