openapi: 3.1.0
info:
  title: Form and multipart bodies, and bodies with several media types
  version: '1'
x-expect: >-
  Forms and multipart bodies follow their `encoding`, files pass through byte for byte, and every
  media type that can send something of its own gets a method.
paths:
  /charges:
    post:
      operationId: charge
      requestBody:
        required: true
        content:
          application/x-www-form-urlencoded:
            schema: {$ref: '#/components/schemas/Charge'}
            encoding:
              card: {style: deepObject, explode: true}
              codes: {explode: false}
      responses: &done
        '204': {description: Done.}
  /posts:
    post:
      operationId: publish
      requestBody:
        required: true
        content:
          multipart/form-data:
            schema: {$ref: '#/components/schemas/Post'}
            encoding:
              cover: {contentType: image/png}
              sizes: {explode: false}
              order: {contentType: application/json}
          application/xml:
            schema: {$ref: '#/components/schemas/Card'}
          application/json:
            schema: {$ref: '#/components/schemas/Card'}
      responses:
        '200':
          description: The card.
          content:
            application/xml:
              schema: {$ref: '#/components/schemas/Card'}
            application/vnd.card+json:
              schema: {$ref: '#/components/schemas/Card'}
  /drafts:
    put:
      operationId: saveDraft
      requestBody:
        content:
          application/merge-patch+json:
            schema: {$ref: '#/components/schemas/Card'}
          image/*: {}
      responses:
        '200':
          description: The card.
          content:
            '*/*':
              schema: {$ref: '#/components/schemas/Card'}
    post:
      operationId: attach
      requestBody:
        required: true
        content:
          multipart/form-data; boundary=captured: {}
      responses: *done
  /labels:
    put:
      operationId: label
      requestBody:
        required: true
        content:
          multipart/form-data:
            schema: {type: object, additionalProperties: {type: integer}}
      responses: *done
    post:
      operationId: bundle
      requestBody:
        required: true
        content:
          multipart/form-data:
            schema:
              type: object
              properties:
                count: {type: integer}
              additionalProperties: {type: string, format: binary}
      responses: *done
  /readings:
    post:
      operationId: record
      requestBody:
        required: true
        content:
          application/json:
            schema: {type: array, items: {type: [number, 'null']}}
          application/x-www-form-urlencoded:
            schema: {type: object, additionalProperties: {type: number}}
          multipart/form-data:
            schema: {type: object, additionalProperties: {type: number}}
      responses: *done
components:
  schemas:
    Card:
      type: object
      required: [number]
      properties:
        number: {type: string}
    Charge:
      type: object
      required: [amount]
      properties:
        amount: {type: number, format: decimal}
        note: {type: string}
        tags: {type: array, items: {type: string}}
        codes: {type: array, items: {type: integer}}
        card: {$ref: '#/components/schemas/Card'}
        spare: {$ref: '#/components/schemas/Card'}
    Post:
      type: object
      required: [title, cover]
      properties:
        title: {type: string}
        cover: {type: string, format: binary}
        extras: {type: array, items: {type: string, format: binary}}
        tags: {type: array, items: {type: string}}
        sizes: {type: array, items: {type: integer}}
        order: {type: array, items: {type: integer}}
        card: {$ref: '#/components/schemas/Card'}
        unset: {type: [string, 'null']}
