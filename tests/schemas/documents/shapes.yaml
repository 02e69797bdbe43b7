openapi: 3.1.0
info: {title: Shapes, version: '1'}
paths:
  /accounts:
    post:
      operationId: openAccount
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: '#/components/schemas/Account'}}}
      responses:
        '200':
          description: The account.
          content: {application/json: {schema: {$ref: '#/components/schemas/Account'}}}
  /marks:
    put:
      operationId: putMarks
      requestBody:
        required: true
        content: {application/json: {schema: {type: array, items: {type: number, format: decimal}}}}
      responses:
        '200':
          description: The quote.
          content: {application/json: {schema: {$ref: '#/components/schemas/Quote'}}}
components:
  schemas:
    Account:
      type: object
      required: [id, password, host]
      properties:
        id: {type: integer, readOnly: true}
        password: {type: string, format: password, writeOnly: true}
        host: {type: string, format: ipv4}
        port: {$ref: '#/components/schemas/Port'}
        side: {enum: [buy, sell]}
        is_default: {type: boolean, default: true, deprecated: true}
        wallet: {$ref: '#/components/schemas/Wallet'}
    Port: {type: integer}
    Wallet: {$ref: 'parts/wallet.yaml'}
    Quote:
      type: object
      required: [id, levels]
      properties:
        id: {type: integer, readOnly: true}
        side: {enum: [sell, buy]}
        same_side: {$ref: '#/components/schemas/Account/properties/side'}
        status: {enum: [live, unknown]}
        levels:
          type: array
          items:
            prefixItems: [{title: price, type: number, format: decimal}, {title: orders, type: integer}]
            minItems: 1
    animal_v2:
      type: object
      required: [species]
      properties:
        species: {type: string}
      discriminator: {propertyName: species, mapping: {cat: Cat}}
    Cat:
      allOf:
        - $ref: '#/components/schemas/animal_v2'
        - properties: {lives: {type: integer}}
    Dog:
      allOf: [$ref: '#/components/schemas/animal_v2']
    Payment:
      oneOf: [$ref: '#/components/schemas/Card', $ref: '#/components/schemas/Wire']
      discriminator: {propertyName: by}
    Card: {type: object, properties: {number: {type: string}}}
    Wire:
      allOf: [$ref: '#/components/schemas/Payment', {properties: {iban: {type: string}}}]
    Contact:
      anyOf:
        - {required: [email], properties: {email: {type: string}}}
        - {required: [phone], properties: {phone: {type: string}}}
    Priority:
      type: integer
      oneOf: [{title: LOW, const: 1}, {title: HIGH, const: 2, description: Goes first.}]
    Window:
      properties: {from: {type: integer}, last: {type: integer}}
      oneOf: [required: [from], required: [last]]
      if: {required: [from]}
      then: {properties: {to: {type: integer}}}
      patternProperties: {'^x-': {type: string}}
