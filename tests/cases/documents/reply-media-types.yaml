openapi: 3.1.0
info: {title: Replies with several media types, version: '1'}
x-expect: >-
  A failure has a variant for each body that its media types give it. A success under another schema's
  media type is never read as this one. Accept lists what each success can be read as.
paths:
  /chart:
    get:
      operationId: getChart
      responses:
        '200':
          description: The chart.
          content:
            application/json; v=2: {schema: {type: object, properties: {metres: {type: integer}}}}
            application/json; v=1: {schema: {type: object, properties: {fathoms: {type: integer}}}}
            application/pdf: {}
        '400':
          description: Refused.
          content:
            application/json: {schema: {type: object, properties: {code: {type: integer}}}}
            application/problem+json: {schema: {type: object, properties: {detail: {type: string}}}}
            text/plain: {}
            text/html: {}
        '404':
          description: Why there is none.
          content:
            '*/*': {schema: {type: string}}
  /depth:
    get:
      operationId: getDepth
      responses:
        '200':
          description: The reading.
          content:
            text/plain: {schema: {type: string}}
            application/json: {schema: {type: string}}
  /export:
    get:
      operationId: export
      responses:
        '200':
          description: The table.
          content:
            application/json: {schema: {}}
            text/csv: {}
        '202':
          description: Not ready.
          content:
            application/json: {schema: {type: integer}}
