openapi: 3.0.3
info:
  title: "Operation names that are missing, repeated or taken\n*/ \u202e"
  version: '1'
x-expect: >-
  Every operation gets a method of its own that reaches its own route, and every parameter a name
  that hides none of a call's own methods.
paths:
  /users/{id}:
    get:
      tags: [mod]
      parameters:
        - {name: id, in: path, required: true, schema: {type: integer}}
      responses: &done
        '204': {description: Done.}
        '400': {description: Bad.}
        4XX: {description: Refused.}
  /a:
    get: {operationId: list, tags: [types], responses: *done}
  /b:
    get: {operationId: list, tags: [CON], responses: *done}
  /c:
    get: {operationId: List, tags: [../..], responses: *done}
  /d:
    get: {operationId: builder, tags: [self], responses: *done}
  /e:
    get: {operationId: client, responses: *done}
  /f:
    get: {operationId: listError, responses: *done}
  /g:
    get: {operationId: ok, deprecated: true, responses: {default: {description: Anything.}}}
  /h:
    get:
      operationId: 2fa/verify
      parameters:
        - {name: header, in: query, schema: {type: string}}
        - {name: max_wait, in: query, schema: {type: integer}}
        - {name: is_new, in: query, schema: {type: boolean}}
        - {name: sub, in: query, schema: {type: string}}
        - {name: value, in: query, schema: {}}
      responses: *done
  /i:
    get:
      operationId: fromEmail
      responses:
        '204': {description: Done.}
        '500': {description: Broken.}
        4XX: {description: Refused.}
        5XX: {description: Down.}
  /{call}/{rt}/{types}/{body}/{foo}/{self}/{reply}:
    get: {operationId: many, responses: *done}
