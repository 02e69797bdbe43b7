openapi: 3.1.0
info:
  title: Nexus Exchange features with no overlay
  version: '1'
x-expect: >-
  Formulas are exact and never panic, a cursor walk ends on a repeated cursor or an error, a reply
  that holds a secret hides it though it has no schema, and a wrapped reply is unwrapped.
paths:
  /cancels:
    delete:
      operationId: cancelMany
      x-nexus-rate-limit-class: trading
      x-nexus-rate-limit-weight-formula: max(2, ceil(id_count / 3 * 2))
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                market: {type: string}
                ids: {type: array, items: {type: integer}}
      responses: &done
        '204': {description: Done.}
  /spread:
    post:
      operationId: spread
      x-nexus-rate-limit-weight-formula: 100 / leg_count + leg_count * leg_count * leg_count
      requestBody:
        content:
          application/json:
            schema: {type: array, items: {type: integer}}
      responses: *done
  /rows:
    get:
      operationId: fetchRows
      parameters:
        - {name: cursor, in: query, schema: {type: string}}
        - {name: limit, in: query, schema: {type: integer}}
      responses:
        '200':
          description: A page.
          headers:
            X-Next-Cursor: {schema: {type: string}}
          content:
            application/json:
              schema: {type: array, items: {type: integer}}
  /keys:
    post:
      operationId: mint
      responses:
        '200':
          description: A key.
          content:
            application/json:
              example: {key_id: k, secret: s}
  /ws/token:
    post:
      operationId: ticket
      responses:
        '200':
          description: A token.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Ticket'}
  /row:
    patch:
      operationId: amend
      responses:
        '200':
          description: The row, which some servers wrap.
          content:
            application/json:
              x-nexusgen-envelope: row
              schema:
                type: object
                required: [id]
                properties:
                  id: {type: integer}
  /ws:
    get:
      operationId: connect
      responses:
        '101': {description: Upgraded.}
components:
  schemas:
    Ticket:
      type: object
      required: [token]
      properties:
        token: {type: string}
