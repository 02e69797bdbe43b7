openapi: 3.1.0
info: {title: Constants that identify a branch, version: '1'}
x-expect: >-
  Each union sends the constant of its branch first, and no `new` asks for it. The optional `force` of
  a Drop is a switch that no other branch rules out, so it is sent only when it is set.
paths:
  /all:
    post:
      operationId: storeAll
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                shape: {$ref: '#/components/schemas/Shape'}
                verdict: {$ref: '#/components/schemas/Verdict'}
                frame: {$ref: '#/components/schemas/Frame'}
                pet: {$ref: '#/components/schemas/Pet'}
                either: {oneOf: [$ref: '#/components/schemas/Cat', $ref: '#/components/schemas/Dog']}
                step: {$ref: '#/components/schemas/Step'}
                first: {$ref: '#/components/schemas/First'}
                second: {$ref: '#/components/schemas/Second'}
      responses:
        '204': {description: Stored.}
components:
  schemas:
    Shape:
      oneOf: [$ref: '#/components/schemas/Circle', $ref: '#/components/schemas/Square', {type: string}]
    Circle: {required: [size], properties: {size: {type: integer}, kind: {const: circle}}}
    Square:
      required: [size]
      properties: {size: {type: integer}, kind: {const: square}}
      additionalProperties: {type: string}
    Verdict:
      oneOf: [$ref: '#/components/schemas/Passed', $ref: '#/components/schemas/Failed']
    Passed: {required: [ok], properties: {note: {type: string}, ok: {const: true}}}
    Failed: {required: [why, ok], properties: {why: {type: string}, ok: {const: false}}}
    Frame:
      oneOf: [$ref: '#/components/schemas/Ping', $ref: '#/components/schemas/Pong']
      discriminator: {propertyName: op, mapping: {'1': Ping, '2': Pong}}
    Ping: {required: [op], properties: {at: {type: integer}, op: {type: integer}}}
    Pong: {properties: {at: {type: integer}, op: {type: integer}}}
    Pet:
      required: [name, species]
      properties: {name: {type: string}, species: {enum: [cat, dog]}}
      discriminator: {propertyName: species, mapping: {cat: Cat, dog: Dog}}
    Cat: {allOf: [$ref: '#/components/schemas/Pet']}
    Dog: {allOf: [$ref: '#/components/schemas/Pet']}
    Step:
      oneOf: [$ref: '#/components/schemas/Drop', $ref: '#/components/schemas/Wait']
    Drop: {required: [id], properties: {id: {type: integer}, force: {const: true}}}
    Wait: {required: [ms, do], properties: {ms: {type: integer}, do: {const: wait}}}
    First:
      oneOf: [$ref: '#/components/schemas/Note']
      discriminator: {propertyName: as, mapping: {memo: Note}}
    Second:
      oneOf: [$ref: '#/components/schemas/Note']
      discriminator: {propertyName: as, mapping: {letter: Note}}
    Note: {required: [text, as], properties: {text: {type: string}, as: {type: string}}}
