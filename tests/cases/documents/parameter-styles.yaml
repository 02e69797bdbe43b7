openapi: 3.1.0
info:
  title: Every place and style of parameter
  version: '1'
x-expect: >-
  Each parameter is written as its style says, and no value can reach outside its own parameter.
  Setting one twice keeps the last value. An operation's parameter replaces its path item's.
paths:
  /paint/{simple}/{label}/{matrix}/{pairs}:
    get:
      operationId: paint
      parameters:
        - {name: simple, in: path, required: true, schema: {$ref: '#/components/schemas/Sizes'}}
        - {name: label, in: path, required: true, style: label, explode: true, schema: {$ref: '#/components/schemas/Sizes'}}
        - {name: matrix, in: path, required: true, style: matrix, schema: {$ref: '#/components/schemas/Colour'}}
        - {name: pairs, in: path, required: true, explode: true, schema: {$ref: '#/components/schemas/Colour'}}
      responses: &done
        '204': {description: Done.}
  /find?v=2:
    parameters:
      - {name: page, in: query, schema: {type: string}}
    get:
      operationId: find
      parameters:
        - {name: page, in: query, schema: {type: integer}}
        - {name: flat, in: query, schema: {$ref: '#/components/schemas/Colour'}}
        - {name: deep, in: query, style: deepObject, explode: true, schema: {$ref: '#/components/schemas/Colour'}}
        - {name: next, in: query, allowReserved: true, schema: {type: string}}
        - {name: ratio, in: query, schema: {type: [number, 'null']}}
        - name: where
          in: query
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Colour'}
        - {name: X-Sizes, in: header, schema: {$ref: '#/components/schemas/Sizes'}}
        - {name: X-Note, in: header, schema: {type: string}}
        - {name: session, in: cookie, schema: {type: string}}
        - {name: theme, in: cookie, schema: {type: string}}
      responses: *done
  /export?as={format}&all&page={page}:
    get:
      operationId: export
      parameters:
        - {name: format, in: path, required: true, schema: {type: string}}
        - {name: page, in: query, schema: {type: integer}}
      responses:
        '200':
          description: A reply whose media type is not one.
          content:
            gzip: {}
  /rows/{id}:
    delete:
      operationId: deleteRows
      parameters:
        - {name: id, in: header, required: true, schema: {type: string}}
        - {name: id, in: query, required: true, schema: {$ref: '#/components/schemas/Sizes'}}
        - {name: id, in: path, required: true, schema: {type: string}}
        - {name: only, in: query, schema: {$ref: '#/components/schemas/Sizes'}}
      responses: *done
  /größe m²#variant:
    get:
      operationId: measure
      security: [{login: [], crumb: []}]
      parameters:
        - {name: theme, in: cookie, schema: {type: string}}
      responses: *done
components:
  schemas:
    Sizes: {type: array, items: {type: integer}}
    Colour:
      type: object
      required: [red, blue]
      properties:
        red: {type: integer}
        blue: {type: integer}
        name: {type: string}
  securitySchemes:
    login: {type: http, scheme: Basic}
    crumb: {type: apiKey, in: cookie, name: crumb}
