overlay: 1.1.0
info: { title: The weights that Binance's document gives in prose, version: "1" }
actions:
  - { target: "$.paths['/api/v3/account'].get", update: { x-weight: 20 } }
  - { target: "$.paths['/api/v3/depth'].get", update: { x-weight: 5 } }
  - { target: "$.paths['/api/v3/order'].get", update: { x-weight: 4 } }
