openapi: 3.1.0
info: { title: Market Stall, version: "1" }
x-expect: >-
  Servers bend their schemas in ways that have one meaning. Each of x-reads decodes to the same Sale as the first
  example. Each of x-refuses is an error that names the field. What is sent always follows the schema.
paths:
  /sales:
    post:
      operationId: storeSale
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: '#/components/schemas/Sale'}}}
      responses:
        '200':
          description: The stored value.
          content: {application/json: {schema: {$ref: '#/components/schemas/Sale'}}}
components:
  schemas:
    Sale:
      type: object
      required: [count, at, tags]
      properties:
        count: { type: integer }
        at: { type: integer, format: int64 }
        tags: { type: array, items: { type: string } }
        fee: { type: number, format: decimal }
        buyer: { type: string, format: uuid }
      examples: [{ count: 2, at: 1700000000000, tags: [] }]
      x-reads:
        - { count: 2.0, at: 1700000000000, tags: [] }
        - { count: 2, at: "1700000000000", tags: [] }
        - { count: 2, at: 1700000000000, tags: null }
        - { count: 2, at: 1700000000000, tags: [], fee: "", buyer: "" }
      x-refuses:
        - { count: 2.5, at: 1700000000000, tags: [] }
        - { count: "", at: 1700000000000, tags: [] }
        - { count: 2, at: 1700000000000, tags: [], fee: free }
