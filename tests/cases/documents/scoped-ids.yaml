openapi: 3.1.0
info: { title: Seed Catalogue, version: "1" }
x-expect: A relative reference resolves against the nearest $id, so Packet.seed is a NewSeed.
paths:
  /packets:
    post:
      operationId: storePacket
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: '#/components/schemas/Packet'}}}
      responses:
        '200':
          description: The stored value.
          content: {application/json: {schema: {$ref: '#/components/schemas/Packet'}}}
components:
  schemas:
    OldSeed: { $id: "https://seeds.example/v1/seed", type: object, properties: { latin: { type: string } } }
    NewSeed: { $id: "https://seeds.example/v2/seed", type: object, properties: { days: { type: integer } } }
    Packet:
      $id: "https://seeds.example/v2/packet"
      type: object
      properties: { seed: { $ref: seed } }
      examples: [{ seed: { days: 12 } }]
