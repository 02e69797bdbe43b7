type: object
properties:
  chain: {$ref: '#chain'}
  parent: {$ref: '#'}
  limit: {$ref: '../shapes.yaml#/components/schemas/Priority'}
$defs:
  Chain: {$anchor: chain, enum: [main, test]}
