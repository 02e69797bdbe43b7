openapi: 3.1.0
info: {title: Numbers in every place but JSON, version: '1'}
x-expect: >-
  Numbers have no exponent, no ".0" and no sign on zero in headers, cookies, lists, objects, forms and
  multipart bodies. A required query object may be empty, unless it filters a DELETE.
paths:
  /lots:
    get:
      operationId: findLots
      parameters:
        - &filter {name: filter, in: query, required: true, schema: {$ref: '#/components/schemas/Lot'}}
        - {name: x-mass, in: header, schema: {type: number}}
        - {name: mass, in: cookie, schema: {type: number}}
        - {name: masses, in: query, explode: false, schema: {type: array, items: {type: number}}}
        - {name: fees, in: query, schema: {type: array, items: {type: number, format: decimal}}}
        - {name: range, in: query, style: deepObject, schema: {$ref: '#/components/schemas/Lot'}}
        - {name: exact, in: query, content: {application/json: {schema: {type: number, format: decimal}}}}
      responses: &done
        '204': {description: Done.}
    delete:
      operationId: dropLots
      parameters: [*filter]
      responses: *done
    post:
      operationId: addLot
      requestBody:
        required: true
        content:
          application/x-www-form-urlencoded: {schema: {$ref: '#/components/schemas/Lot'}}
          multipart/form-data: {schema: {$ref: '#/components/schemas/Lot'}}
      responses: *done
components:
  schemas:
    Lot:
      type: object
      properties:
        mass: {type: number}
        fee: {type: number, format: decimal}
