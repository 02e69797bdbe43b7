openapi: 3.1.0
info: { title: Library, version: "1" }
x-expect: >-
  A client on the document's server refuses lend and names the server that it needs. One on that server sends it.
servers: [{ url: /v1 }]
paths:
  /loans:
    post:
      operationId: lend
      servers: [{ url: /desk }]
      responses: { "204": { description: Lent. } }
  /scans:
    post:
      operationId: scan
      servers: [{ url: "https://scans.example" }]
      responses: { "204": { description: Scanned. } }
