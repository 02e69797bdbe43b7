openapi: 3.2.0
$self: https://desk.example/openapi
info: { title: Desk, version: "1" }
security: [{ key: [], query: [] }, { token: [] }, {}]
paths:
  /book:
    get: { operationId: book, x-weight: 20, responses: &done { "204": { description: Done. } } }
    query: { operationId: search, responses: *done }
    additionalOperations:
      COPY: { operationId: copy, responses: *done }
  /orders:
    post:
      operationId: place
      x-pool: Orders
      parameters:
        - { name: size, in: query, required: true, schema: { type: integer } }
        - { name: timestamp, in: query, required: true, schema: { type: integer } }
        - { name: signature, in: query, required: true, schema: { type: string } }
      responses: *done
  /clash:
    get:
      operationId: call
      parameters:
        - { name: query, in: query, schema: { type: string } }
        - { name: timeout, in: query, schema: { type: integer } }
        - { name: weight, in: query, schema: { type: integer } }
      responses: *done
  /login/{reset_token}:
    post:
      operationId: login
      parameters: [{ name: reset_token, in: path, required: true, schema: { type: string } }]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [user, pin]
              properties: { user: { type: string }, pin: { type: string, format: password } }
      responses: *done
  /find:
    get:
      operationId: find
      parameters:
        - name: filter
          in: querystring
          required: true
          content:
            application/x-www-form-urlencoded:
              schema: { type: object, properties: { text: { type: string }, most: { type: integer } } }
      responses:
        "200": { description: A pet., content: { application/json: { $ref: "#/components/mediaTypes/Pet" } } }
  /file:
    get:
      operationId: download
      responses: { "200": { description: The file., content: { application/octet-stream: {} } } }
    put:
      operationId: upload
      requestBody: { required: true, content: { application/octet-stream: {} } }
      responses: *done
  /events:
    get:
      operationId: watch
      responses:
        "200":
          description: Rows.
          content:
            text/event-stream:
              itemSchema:
                type: object
                properties: { data: { type: string, contentSchema: { $ref: "#/components/schemas/Row" } } }
  /notices:
    get:
      operationId: notices
      responses:
        "200":
          description: Whole events.
          content:
            text/event-stream:
              itemSchema: { type: object, properties: { event: { type: string }, data: { type: string } } }
  /lines:
    get:
      operationId: lines
      responses:
        "200": { description: Rows., content: { application/jsonl: { itemSchema: { $ref: "#/components/schemas/Row" } } } }
  /cursor:
    get: { operationId: byCursor, parameters: &after [{ name: after, in: query, schema: { type: string } }], responses: &page {
      "200": { description: A page., content: { application/json: { schema: { $ref: "#/components/schemas/Page" } } } } } }
  /last:
    get: { operationId: byLastId, parameters: *after, responses: *page }
  /required:
    get: { operationId: byRequired, parameters: *after, responses: { "200": { description: A page., content: { application/json: {
      schema: { type: object, required: [data], properties: { data: { type: array, items: { $ref: "#/components/schemas/Row" } } } } } } } } }
  /page:
    get: { operationId: byPage, parameters: [{ name: page, in: query, schema: { type: integer } }], responses: &rows {
      "200": { description: Rows., content: { application/json: { schema: { type: array, items: { $ref: "#/components/schemas/Row" } } } } } } }
  /offset:
    get: { operationId: byOffset, parameters: [{ name: skip, in: query, schema: { type: integer } }], responses: *rows }
  /link:
    get: { operationId: byLink, responses: *rows }
components:
  securitySchemes:
    key: { type: apiKey, in: header, name: X-Key }
    query: { type: apiKey, in: query, name: k }
    token: { type: http, scheme: bearer }
  mediaTypes:
    Pet: { schema: { $ref: "https://desk.example/openapi#/components/schemas/Pet" } }
  schemas:
    Row: { type: object, required: [id], properties: { id: { type: integer } } }
    Page:
      type: object
      properties:
        data: { type: array, items: { $ref: "#/components/schemas/Row" } }
        meta: { type: object, properties: { next: { type: [string, "null"] } } }
    Pet:
      oneOf: [{ $ref: "#/components/schemas/Cat" }, { $ref: "#/components/schemas/Stray" }]
      discriminator: { propertyName: kind, defaultMapping: Stray }
    Cat: { type: object, properties: { kind: { type: string }, lives: { type: integer } } }
    Stray: { type: object, properties: { kind: { type: string } } }
