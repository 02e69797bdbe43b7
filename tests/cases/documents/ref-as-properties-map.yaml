openapi: 3.0.3
info: { title: Pottery, version: "1" }
x-expect: >-
  Not valid OpenAPI, but bundlers resolve it and published documents rely on it. Kiln has the field
  `heat`, and no field called `$ref`.
paths:
  /kilns:
    post:
      operationId: storeKiln
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: '#/components/schemas/Kiln'}}}
      responses:
        '200':
          description: The stored value.
          content: {application/json: {schema: {$ref: '#/components/schemas/Kiln'}}}
components:
  schemas:
    Kiln:
      type: object
      properties:
        $ref: "#/components/x-fields"
  x-fields:
    heat: { type: integer }
