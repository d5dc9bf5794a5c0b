version: 1
name: stored
tools:
  find: {effect: read, schema: {type: object, properties: {id: {type: string}}}, sourced: [id]}
tenancy: {fields: [tenant]}
