# The nexusgen project's own description of the Nexus Exchange API, version 0.8.1. It is not Nexus's
# document: it states the same routes, ids, names, types and markers in our words, and leaves out the
# `/api/v1` twins of bare routes. What the server does beyond 0.8.1 is in served.overlay.yaml.
openapi: 3.1.0
info:
  title: Nexus Exchange API
  version: 0.8.1
  description: >-
    Perpetual futures on the Nexus Exchange: market data, orders, accounts and the bridge.
    This description was written by the nexusgen project and is not published by Nexus.

servers:
  - { url: "https://exchange.nexus.xyz/api/exchange", description: Legacy gateway }
  - { url: "https://api.testnet.nexus.xyz/v1", description: Testnet }
  - { url: "https://api.nexus.xyz/v1", description: Mainnet }
  - { url: "http://localhost:9090", description: Local }

x-nexus-networks:
  networks:
    testnet:
      label: Testnet
      funds: play
      faucet: true
      host: api.testnet.nexus.xyz
      rest_base: https://api.testnet.nexus.xyz/v1
      ws_url: wss://api.testnet.nexus.xyz
      ws_market_data_url: wss://api.testnet.nexus.xyz/stream
      ws_authenticated_url: wss://api.testnet.nexus.xyz/ws
      signing_domain: { name: Nexus Exchange, version: "1", chain_id: null }
    mainnet:
      label: Mainnet
      funds: real
      faucet: false
      host: api.nexus.xyz
      rest_base: https://api.nexus.xyz/v1
      ws_url: wss://api.nexus.xyz
      ws_market_data_url: wss://api.nexus.xyz/stream
      ws_authenticated_url: wss://api.nexus.xyz/ws
      signing_domain: { name: Nexus Exchange, version: "1", chain_id: null }
    local:
      label: Local
      funds: play
      faucet: true
      host: localhost:9090
      rest_base: http://localhost:9090
      ws_url: ws://localhost:9090
      ws_market_data_url: ws://localhost:9090/stream
      ws_authenticated_url: ws://localhost:9090/ws
      signing_domain: { name: Nexus Exchange, version: "1", chain_id: null }

tags:
  - { name: Authentication, description: Wallet sessions and API keys. }
  - { name: Agents, description: Keys that trade for a wallet but cannot withdraw. }
  - { name: Markets, description: Market parameters and the state of the venue. }
  - { name: Tickers, description: Prices and 24-hour statistics. }
  - { name: Order Book, description: Resting liquidity. }
  - { name: Trades, description: The public tape. }
  - { name: Candles, description: Price bars. }
  - { name: Funding, description: Funding rates and payments. }
  - { name: Trading, description: "Placing, amending and cancelling orders." }
  - { name: Account, description: "Balances, orders, fills and settings of the caller." }
  - { name: Positions, description: Open and closed positions. }
  - { name: WebSocket, description: The two sockets and their tokens. }
  - { name: Admin, description: "Rate-limit tiers, for the operator." }
  - { name: Bridge, description: Deposits from other chains and withdrawal wallets. }

paths:
  # ---- Sessions, keys and agents ----

  /auth/login:
    post:
      operationId: login
      tags: [Authentication]
      summary: Trades a wallet signature for a session token.
      description: The token lasts 24 hours and is what the API key operations take.
      requestBody:
        required: true
        content: { application/json: { schema: { $ref: "#/components/schemas/LoginRequest" } } }
      responses:
        "200":
          description: The new session.
          content: { application/json: { schema: { $ref: "#/components/schemas/LoginResponse" } } }
        "401": { description: The signature does not verify. }

  /keys:
    post:
      operationId: createApiKey
      tags: [Authentication]
      summary: Issues an HMAC key to the signed-in wallet.
      description: This reply is the only place where the secret ever appears.
      security: [{ bearerAuth: [] }]
      responses:
        "200": { description: The key's id and secret., content: { application/json: {} } }
        "401": { description: No session on this network. }
    get:
      operationId: listApiKeys
      tags: [Authentication]
      summary: Lists the wallet's HMAC keys on this network, without their secrets.
      security: [{ bearerAuth: [] }]
      responses:
        "200": { description: One entry a key., content: { application/json: {} } }
        "401": { description: No session on this network. }

  /keys/{key_id}:
    delete:
      operationId: deleteApiKey
      tags: [Authentication]
      summary: Deletes one of the wallet's HMAC keys.
      security: [{ bearerAuth: [] }]
      parameters:
        - { name: key_id, in: path, required: true, description: The key to delete., schema: { type: string } }
      responses:
        "200": { description: The key is gone. }
        "401": { description: No session on this network. }
        "404": { description: The wallet has no such key on this network. }

  /agents/register:
    post:
      operationId: registerAgent
      tags: [Agents]
      summary: Lets an agent key trade for a wallet.
      description: The wallet's EIP-712 signature in the body is the only credential.
      requestBody:
        required: true
        content: { application/json: { schema: { $ref: "#/components/schemas/AgentRegistrationRequest" } } }
      responses:
        "200": { description: The agent and its expiry., content: { application/json: {} } }
        "400": { description: An address is malformed or the expiry is out of range. }
        "401": { description: The signature is not the wallet's. }
        "409": { description: The wallet has this agent already. }

  /agents:
    get:
      operationId: listAgents
      tags: [Agents]
      summary: Lists the wallet's agents that have not expired.
      security: [{ hmacAuth: [] }]
      responses:
        "200":
          description: One entry an agent.
          content: { application/json: { schema: { type: array, items: { $ref: "#/components/schemas/AgentInfo" } } } }
        "401": { description: The credential was not accepted. }

  /agents/{address}:
    delete:
      operationId: revokeAgent
      tags: [Agents]
      summary: Ends an agent's right to trade, at once.
      security: [{ hmacAuth: [] }]
      parameters:
        - { name: address, in: path, required: true, description: The agent's address., schema: { type: string } }
      responses:
        "200": { description: The agent can no longer sign. }
        "401": { description: The credential was not accepted. }
        "404": { description: The wallet has no such agent. }

  # ---- Sockets ----

  /ws-tokens:
    post:
      operationId: createWsTokenLegacy
      tags: [WebSocket]
      summary: Mints a token for `/stream`, the old way.
      security: [{ hmacAuth: [] }]
      responses:
        "200": { description: The token., content: { application/json: {} } }
        "401": { description: The credential was not accepted. }

  /ws/token:
    post:
      operationId: createWsToken
      tags: [WebSocket]
      summary: Mints a token that opens `/ws` once, within 60 seconds.
      security: [{ hmacAuth: [] }]
      responses:
        "200": { description: The token., content: { application/json: {} } }
        "401": { description: The credential was not accepted. }

  /ws:
    get:
      operationId: connectWebSocket
      tags: [WebSocket]
      summary: Opens the socket that carries market and account channels, with replay.
      parameters:
        - { name: token, in: query, required: true, description: An unused socket token., schema: { type: string } }
      responses:
        "101": { description: The connection is now a WebSocket. }

  /stream:
    get:
      operationId: connectStream
      tags: [WebSocket]
      summary: Opens the socket that carries public market data only, without replay.
      parameters:
        - { name: token, in: query, required: true, description: An unused legacy token., schema: { type: string } }
      responses:
        "101": { description: The connection is now a WebSocket. }

  # ---- Market data ----

  /markets:
    get:
      operationId: fetchMarkets
      tags: [Markets]
      summary: Lists every market with its tick, lot and margin rules.
      security: [{ hmacAuth: [] }]
      responses:
        "200":
          description: One entry a market.
          content: { application/json: { schema: { type: array, items: { $ref: "#/components/schemas/Market" } } } }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "429": { $ref: "#/components/responses/RateLimited" }

  /markets/summary:
    get:
      operationId: fetchMarketsSummary
      tags: [Markets]
      summary: Lists every market with its last price, volume and halt state.
      security: []
      responses:
        "200":
          description: One entry a market.
          content: { application/json: { schema: { type: array, items: { $ref: "#/components/schemas/MarketSummary" } } } }
        "429": { $ref: "#/components/responses/RateLimited" }

  /markets/{market_id}/ticker:
    get:
      operationId: fetchTicker
      tags: [Tickers]
      summary: Reads one market's best prices and 24-hour statistics.
      security: []
      parameters:
        - $ref: "#/components/parameters/MarketId"
      responses:
        "200":
          description: The ticker.
          content: { application/json: { schema: { $ref: "#/components/schemas/Ticker" } } }
        "404": { description: No such market. }
        "429": { $ref: "#/components/responses/RateLimited" }

  /tickers:
    get:
      operationId: fetchTickers
      tags: [Tickers]
      summary: Reads every market's ticker in one call.
      security: []
      responses:
        "200":
          description: Tickers by market id.
          content:
            application/json:
              schema: { type: object, additionalProperties: { $ref: "#/components/schemas/Ticker" } }
        "429": { $ref: "#/components/responses/RateLimited" }

  /markets/{market_id}/orderbook:
    get:
      operationId: fetchOrderBook
      tags: [Order Book]
      summary: Reads a snapshot of one market's bids and asks.
      security: []
      parameters:
        - $ref: "#/components/parameters/MarketId"
      responses:
        "200":
          description: The book.
          content: { application/json: { schema: { $ref: "#/components/schemas/OrderBook" } } }
        "404": { description: No such market. }
        "429": { $ref: "#/components/responses/RateLimited" }

  /markets/{market_id}/trades:
    get:
      operationId: fetchTrades
      tags: [Trades]
      summary: Lists one market's latest public trades.
      security: []
      parameters:
        - $ref: "#/components/parameters/MarketId"
        - { name: limit, in: query, description: Trades per page., schema: { type: integer, default: 100, maximum: 1000 } }
        - $ref: "#/components/parameters/Cursor"
      responses:
        "200":
          description: A page of trades.
          content: { application/json: { schema: { type: array, items: { $ref: "#/components/schemas/Trade" } } } }
          headers: { X-Next-Cursor: { $ref: "#/components/headers/XNextCursor" } }
        "429": { $ref: "#/components/responses/RateLimited" }

  /markets/{market_id}/candles:
    get:
      operationId: fetchOHLCV
      tags: [Candles]
      summary: Lists one market's price bars.
      security: []
      parameters:
        - $ref: "#/components/parameters/MarketId"
        - name: timeframe
          in: query
          description: The length of one bar.
          schema: { type: string, enum: ["1s", "1m", "5m", "1h"], default: "1m" }
        - { name: limit, in: query, description: Most bars to return., schema: { type: integer, default: 200, maximum: 1000 } }
      responses:
        "200":
          description: One row a bar, of time, open, high, low, close and volume.
          content:
            application/json:
              schema:
                type: array
                items:
                  type: array
                  prefixItems:
                    - { type: integer, description: timestamp (ms) }
                    - { type: number, description: open }
                    - { type: number, description: high }
                    - { type: number, description: low }
                    - { type: number, description: close }
                    - { type: number, description: volume }
        "429": { $ref: "#/components/responses/RateLimited" }

  /markets/{market_id}/funding:
    get:
      operationId: fetchFunding
      tags: [Funding]
      summary: Lists one market's settled funding rates.
      security: []
      parameters:
        - $ref: "#/components/parameters/MarketId"
        - { name: limit, in: query, description: Most windows to return., schema: { type: integer, default: 300, maximum: 1000 } }
      responses:
        "200":
          description: One entry a funding window.
          content: { application/json: { schema: { type: array, items: { $ref: "#/components/schemas/FundingSample" } } } }
        "429": { $ref: "#/components/responses/RateLimited" }

  /markets/{market_id}/funding-samples:
    get:
      operationId: fetchFundingSamples
      tags: [Funding]
      summary: Lists one market's premium index, a sample a minute, for up to eight hours.
      security: []
      parameters:
        - $ref: "#/components/parameters/MarketId"
        - { name: limit, in: query, description: Most samples to return., schema: { type: integer, default: 480, maximum: 480 } }
      responses:
        "200":
          description: The samples.
          content:
            application/json:
              schema: { type: array, items: { $ref: "#/components/schemas/FundingPremiumSample" } }

  /markets/{market_id}/status:
    get:
      operationId: fetchMarketStatus
      tags: [Markets]
      summary: Tells whether a market is halted, and why.
      description: A halted market takes no new orders.
      security: []
      parameters:
        - $ref: "#/components/parameters/MarketId"
      responses:
        "200":
          description: The market's state.
          content: { application/json: { schema: { $ref: "#/components/schemas/MarketStatus" } } }
        "404": { description: No such market. }
        "429": { $ref: "#/components/responses/RateLimited" }

  /markets/{market_id}/adl-events:
    get:
      operationId: fetchAdlEvents
      tags: [Markets]
      summary: Lists one market's auto-deleveraging settlements, latest first.
      security: [{ hmacAuth: [] }]
      parameters:
        - $ref: "#/components/parameters/MarketId"
        - { name: limit, in: query, description: Most events to return., schema: { type: integer, default: 100, maximum: 1000 } }
      responses:
        "200":
          description: The settlements.
          content: { application/json: { schema: { type: array, items: { $ref: "#/components/schemas/AdlEventRecord" } } } }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "429": { $ref: "#/components/responses/RateLimited" }

  /markets/{market_id}/mark-price:
    get:
      operationId: fetchMarkPrice
      tags: [Markets]
      summary: Reads the price at which one market's positions are valued.
      security: []
      parameters:
        - $ref: "#/components/parameters/MarketId"
      responses:
        "200": { description: The mark price., content: { application/json: {} } }
        "429": { $ref: "#/components/responses/RateLimited" }

  /markets/{market_id}/risk-params:
    get:
      operationId: fetchMarketRiskParams
      tags: [Markets]
      summary: Reads one market's margin rates and leverage cap.
      security: []
      parameters:
        - $ref: "#/components/parameters/MarketId"
      responses:
        "200":
          description: The parameters.
          content: { application/json: { schema: { $ref: "#/components/schemas/MarketRiskParams" } } }
        "404": { description: No such market. }
        "429": { $ref: "#/components/responses/RateLimited" }

  /stats:
    get:
      operationId: fetchStats
      tags: [Markets]
      summary: Reads the venue's counters of events, fills and traders.
      security: []
      responses:
        "200":
          description: The counters.
          content: { application/json: { schema: { $ref: "#/components/schemas/StatsSnapshot" } } }

  /stats/history:
    get:
      operationId: fetchStatsHistory
      tags: [Markets]
      summary: Lists the venue's fills per second, for up to an hour.
      security: []
      responses:
        "200":
          description: One sample a second.
          content:
            application/json:
              schema: { type: array, items: { $ref: "#/components/schemas/ThroughputSample" } }

  /status:
    get:
      operationId: fetchStatus
      tags: [Markets]
      summary: Tells whether the venue's services are up.
      security: []
      responses:
        "200":
          description: Overall and per-service health.
          content: { application/json: { schema: { $ref: "#/components/schemas/ServiceHealth" } } }

  # ---- Orders ----

  /orders:
    post:
      operationId: createOrder
      tags: [Trading]
      summary: Places one order.
      description: Check the order's status in the reply, since an order that breaks its slippage cap comes back cancelled.
      x-nexus-rate-limit-class: trading
      security: [{ hmacAuth: [] }]
      requestBody:
        required: true
        content: { application/json: { schema: { $ref: "#/components/schemas/OrderRequest" } } }
      responses:
        "201":
          description: The order, and what it matched on entry.
          content: { application/json: { schema: { $ref: "#/components/schemas/OrderResponse" } } }
        "400": { description: The order breaks a market rule or lacks margin. }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/RestrictedJurisdiction" }
        "429": { $ref: "#/components/responses/RateLimited" }
    get:
      operationId: fetchOpenOrders
      tags: [Account]
      summary: Lists the account's resting orders in all markets.
      security: [{ hmacAuth: [] }]
      responses:
        "200":
          description: The open orders.
          content: { application/json: { schema: { type: array, items: { $ref: "#/components/schemas/Order" } } } }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "429": { $ref: "#/components/responses/RateLimited" }
    delete:
      operationId: cancelAllOrders
      tags: [Trading]
      summary: Cancels every resting order, or those of one market.
      x-nexus-rate-limit-class: trading
      security: [{ hmacAuth: [] }]
      parameters:
        - { name: market_id, in: query, description: Cancel in this market only., schema: { type: string } }
      responses:
        "200": { description: The orders that were cancelled. }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "429": { $ref: "#/components/responses/RateLimited" }

  /orders/batch:
    post:
      operationId: createOrdersBatch
      tags: [Trading]
      summary: Places several orders, one after another.
      description: >-
        Each order stands or falls alone, and an early one can use up the margin of a later one.
        The call succeeds even if all are rejected, so read every result.
      x-nexus-rate-limit-class: trading
      x-nexus-rate-limit-weight: 1
      x-nexus-rate-limit-weight-formula: 1 + floor(order_count / 40)
      security: [{ hmacAuth: [] }]
      requestBody:
        required: true
        content: { application/json: { schema: { type: array, items: { $ref: "#/components/schemas/OrderRequest" } } } }
      responses:
        "201":
          description: One result an order, in the order sent.
          content: { application/json: { schema: { type: array, items: { $ref: "#/components/schemas/OrderResult" } } } }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/RestrictedJurisdiction" }
        "429": { $ref: "#/components/responses/RateLimited" }

  /orders/preview:
    post:
      operationId: previewOrder
      tags: [Trading]
      summary: Works out what an order would do to margin, equity and fees, and places nothing.
      description: An order that would be rejected still gives a success, with `accepted` false.
      x-nexus-rate-limit-class: trading
      security: [{ hmacAuth: [] }]
      requestBody:
        required: true
        content: { application/json: { schema: { $ref: "#/components/schemas/OrderRequest" } } }
      responses:
        "200":
          description: The projection.
          content: { application/json: { schema: { $ref: "#/components/schemas/PreviewResponse" } } }
        "400": { description: The order is malformed. }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "429": { $ref: "#/components/responses/RateLimited" }

  /orders/history:
    get:
      operationId: fetchOrderHistory
      tags: [Account]
      summary: Lists the account's finished orders, latest first.
      x-nexus-rate-limit-weight: 5
      security: [{ hmacAuth: [] }]
      parameters:
        - { name: limit, in: query, description: Orders per page., schema: { type: integer, default: 100, maximum: 500 } }
        - $ref: "#/components/parameters/Cursor"
      responses:
        "200":
          description: A page of orders.
          content:
            application/json:
              schema: { type: array, items: { $ref: "#/components/schemas/OrderHistoryEntry" } }
          headers: { X-Next-Cursor: { $ref: "#/components/headers/XNextCursor" } }
        "401": { $ref: "#/components/responses/Unauthorized" }

  /orders/{order_id}:
    get:
      operationId: fetchOrder
      tags: [Account]
      summary: Reads one of the account's orders.
      security: [{ hmacAuth: [] }]
      parameters:
        - $ref: "#/components/parameters/OrderId"
        - $ref: "#/components/parameters/OrderMarket"
      responses:
        "200":
          description: The order.
          content: { application/json: { schema: { $ref: "#/components/schemas/Order" } } }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "404": { description: That market has no such order. }
    delete:
      operationId: cancelOrder
      tags: [Trading]
      summary: Cancels one resting order.
      description: Repeating a cancel is harmless. The second gets 404.
      x-nexus-rate-limit-class: trading
      security: [{ hmacAuth: [] }]
      parameters:
        - $ref: "#/components/parameters/OrderId"
        - $ref: "#/components/parameters/OrderMarket"
      responses:
        "200": { description: The order as it was cancelled. }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "404": { description: That market has no such order. }
    patch:
      operationId: editOrder
      tags: [Trading]
      summary: Replaces a resting order, in one step, with one of another price or size.
      description: The replacement has a new id. Use that one from then on.
      x-nexus-rate-limit-class: trading
      security: [{ hmacAuth: [] }]
      parameters:
        - $ref: "#/components/parameters/OrderId"
        - $ref: "#/components/parameters/OrderMarket"
      requestBody:
        required: true
        content: { application/json: { schema: { $ref: "#/components/schemas/AmendOrderRequest" } } }
      responses:
        "200":
          description: The replacement.
          content: { application/json: { schema: { $ref: "#/components/schemas/Order" } } }
        "400": { description: "The change is empty or invalid, or the order cannot be amended." }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/RestrictedJurisdiction" }
        "404": { description: That market has no such order. }
        "429": { $ref: "#/components/responses/RateLimited" }

  /fills:
    get:
      operationId: fetchFills
      tags: [Account]
      summary: Lists the account's executions, latest first.
      x-nexus-rate-limit-weight: 5
      security: [{ hmacAuth: [] }]
      parameters:
        - { name: limit, in: query, description: Fills per page., schema: { type: integer, default: 100, maximum: 1000 } }
        - $ref: "#/components/parameters/Cursor"
      responses:
        "200":
          description: A page of fills.
          content: { application/json: { schema: { type: array, items: { $ref: "#/components/schemas/Fill" } } } }
          headers: { X-Next-Cursor: { $ref: "#/components/headers/XNextCursor" } }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "429": { $ref: "#/components/responses/RateLimited" }

  # ---- The account ----

  /account:
    get:
      operationId: fetchBalance
      tags: [Account]
      summary: Reads the account's balance, equity, free margin and positions.
      security: [{ hmacAuth: [] }]
      responses:
        "200":
          description: The account.
          content: { application/json: { schema: { $ref: "#/components/schemas/AccountSummary" } } }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "429": { $ref: "#/components/responses/RateLimited" }

  /account/summary:
    get:
      operationId: fetchAccountSummary
      tags: [Account]
      summary: Reads the account's totals of equity, profit, volume and margin.
      x-nexus-rate-limit-weight: 5
      security: [{ hmacAuth: [] }]
      responses:
        "200":
          description: The totals.
          content: { application/json: { schema: { $ref: "#/components/schemas/AccountPortfolioSummary" } } }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "429": { $ref: "#/components/responses/RateLimited" }
        "502": { $ref: "#/components/responses/AuthoritativeMarginUnavailable" }

  /account/state:
    get:
      operationId: fetchAccountState
      tags: [Account]
      summary: Reads the account's totals and open positions together.
      security: [{ hmacAuth: [] }]
      responses:
        "200":
          description: Totals and positions.
          content: { application/json: { schema: { $ref: "#/components/schemas/AccountState" } } }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "429": { $ref: "#/components/responses/RateLimited" }
        "502": { $ref: "#/components/responses/AuthoritativeMarginUnavailable" }

  /account/fees:
    get:
      operationId: fetchAccountFees
      tags: [Account]
      summary: Reads the account's maker and taker rates and its 30-day volume.
      security: [{ hmacAuth: [] }]
      responses:
        "200":
          description: The rates.
          content: { application/json: { schema: { $ref: "#/components/schemas/AccountFees" } } }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "429": { $ref: "#/components/responses/RateLimited" }

  /account/equity-history:
    get:
      operationId: fetchEquityHistory
      tags: [Account]
      summary: Lists the account's equity every five seconds over about an hour, earliest first.
      security: [{ hmacAuth: [] }]
      parameters:
        - { name: limit, in: query, description: Samples per page., schema: { type: integer, default: 720, maximum: 720 } }
        - $ref: "#/components/parameters/Cursor"
      responses:
        "200":
          description: A page of samples.
          content: { application/json: { schema: { type: array, items: { $ref: "#/components/schemas/EquityPoint" } } } }
          headers: { X-Next-Cursor: { $ref: "#/components/headers/XNextCursor" } }
        "401": { $ref: "#/components/responses/Unauthorized" }

  /account/portfolio-history:
    get:
      operationId: fetchPortfolioHistory
      tags: [Account]
      summary: Reads the account's equity, profit and volume over a day or longer.
      x-nexus-rate-limit-weight: 5
      security: [{ hmacAuth: [] }]
      parameters:
        - $ref: "#/components/parameters/PortfolioWindow"
        - { name: limit, in: query, description: Most points to return., schema: { type: integer, minimum: 1, maximum: 366 } }
      responses:
        "200":
          description: The series.
          content: { application/json: { schema: { $ref: "#/components/schemas/PortfolioHistory" } } }
        "400": { $ref: "#/components/responses/InvalidWindow" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "429": { $ref: "#/components/responses/RateLimited" }

  /account/{address}/adl-history:
    get:
      operationId: fetchAdlHistory
      tags: [Account]
      summary: Lists the auto-deleveraging settlements in which an account was on either side.
      security: [{ hmacAuth: [] }]
      parameters:
        - { name: address, in: path, required: true, description: The account's address., schema: { type: string } }
        - { name: limit, in: query, description: Most events to return., schema: { type: integer, default: 100, maximum: 1000 } }
      responses:
        "200":
          description: The settlements.
          content: { application/json: { schema: { type: array, items: { $ref: "#/components/schemas/AdlEventRecord" } } } }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "429": { $ref: "#/components/responses/RateLimited" }

  /account/margin:
    post:
      operationId: adjustMargin
      tags: [Account]
      summary: Moves collateral into or out of an isolated position.
      security: [{ hmacAuth: [] }]
      requestBody: { required: true, content: { application/json: {} } }
      responses:
        "200": { description: Margin and collateral after the move., content: { application/json: {} } }
        "400": { description: "The amount cannot be moved, or the position is not isolated." }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/RestrictedJurisdiction" }
        "404": { description: The account holds no position in that market. }
        "429": { $ref: "#/components/responses/RateLimited" }

  /account/rate-limit:
    get:
      operationId: fetchRateLimitStatus
      tags: [Account]
      summary: Reads the caller's tier and what is left of its budget, free of charge.
      security: [{ hmacAuth: [] }]
      responses:
        "200":
          description: The budget.
          content: { application/json: { schema: { $ref: "#/components/schemas/RateLimitStatus" } } }
        "401": { $ref: "#/components/responses/Unauthorized" }

  /account/cancel-on-disconnect:
    get:
      operationId: fetchCancelOnDisconnect
      tags: [Account]
      summary: Tells whether losing the last `/ws` connection would cancel the account's orders.
      security: [{ hmacAuth: [] }]
      responses:
        "200":
          description: The setting.
          content: { application/json: { schema: { $ref: "#/components/schemas/CancelOnDisconnectStatus" } } }
        "401": { $ref: "#/components/responses/Unauthorized" }
    put:
      operationId: setCancelOnDisconnect
      tags: [Account]
      summary: Turns cancel-on-disconnect on or off for the account.
      description: Orders are protected only if the reply says `active`.
      security: [{ hmacAuth: [] }]
      requestBody:
        required: true
        content: { application/json: { schema: { $ref: "#/components/schemas/SetCancelOnDisconnectRequest" } } }
      responses:
        "200":
          description: The setting after the change.
          content: { application/json: { schema: { $ref: "#/components/schemas/CancelOnDisconnectStatus" } } }
        "400": { description: The body is malformed. }
        "401": { $ref: "#/components/responses/Unauthorized" }

  /positions:
    get:
      operationId: fetchPositions
      tags: [Positions]
      summary: Lists the account's open positions.
      security: [{ hmacAuth: [] }]
      responses:
        "200":
          description: One entry a position.
          content: { application/json: { schema: { type: array, items: { $ref: "#/components/schemas/Position" } } } }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "429": { $ref: "#/components/responses/RateLimited" }

  /positions/closed:
    get:
      operationId: fetchClosedPositions
      tags: [Positions]
      summary: Lists the positions that the account has closed.
      security: [{ hmacAuth: [] }]
      parameters:
        - { name: limit, in: query, description: Positions per page., schema: { type: integer, default: 100, maximum: 200 } }
        - $ref: "#/components/parameters/Cursor"
      responses:
        "200":
          description: A page of positions.
          content: { application/json: { schema: { type: array, items: { $ref: "#/components/schemas/ClosedPosition" } } } }
          headers: { X-Next-Cursor: { $ref: "#/components/headers/XNextCursor" } }
        "401": { $ref: "#/components/responses/Unauthorized" }

  /funding:
    get:
      operationId: fetchAccountFunding
      tags: [Funding]
      summary: Lists the funding that the account paid and received, latest first.
      security: [{ hmacAuth: [] }]
      parameters:
        - { name: limit, in: query, description: Most payments to return., schema: { type: integer, default: 100, maximum: 1000 } }
      responses:
        "200":
          description: The payments.
          content: { application/json: { schema: { type: array, items: { $ref: "#/components/schemas/AccountFunding" } } } }
        "401": { $ref: "#/components/responses/Unauthorized" }

  # ---- Money in and out ----

  /account/deposit:
    post:
      operationId: deposit
      tags: [Account]
      summary: Adds USDX to the account's collateral.
      security: [{ hmacAuth: [] }]
      requestBody: { required: true, content: { application/json: {} } }
      responses:
        "200": { description: The new balance., content: { application/json: {} } }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/RestrictedJurisdiction" }
        "429": { $ref: "#/components/responses/RateLimited" }

  /deposits:
    post:
      operationId: createDeposit
      tags: [Account]
      summary: Records a deposit of play funds.
      security: [{ hmacAuth: [] }]
      requestBody:
        required: true
        content: { application/json: { schema: { $ref: "#/components/schemas/DepositRequest" } } }
      responses:
        "200":
          description: The new balance.
          content: { application/json: { schema: { $ref: "#/components/schemas/DepositResponse" } } }
        "400": { description: The amount is not acceptable. }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/RestrictedJurisdiction" }
    get:
      operationId: fetchDeposits
      tags: [Account]
      summary: Lists the account's movements of funds.
      security: [{ hmacAuth: [] }]
      parameters:
        - { name: limit, in: query, description: Most entries to return., schema: { type: integer, default: 100, maximum: 100 } }
      responses:
        "200":
          description: The ledger entries.
          content: { application/json: { schema: { type: array, items: { $ref: "#/components/schemas/FundsEntry" } } } }
        "401": { $ref: "#/components/responses/Unauthorized" }

  /withdrawals:
    get:
      operationId: fetchWithdrawals
      tags: [Account]
      summary: Lists the account's withdrawals, latest first.
      security: [{ hmacAuth: [] }]
      parameters:
        - { name: limit, in: query, description: Most entries to return., schema: { type: integer, default: 100, maximum: 100 } }
      responses:
        "200":
          description: The withdrawals.
          content: { application/json: { schema: { type: array, items: { $ref: "#/components/schemas/Withdrawal" } } } }
        "401": { $ref: "#/components/responses/Unauthorized" }

  /account/credit:
    post:
      operationId: credit
      tags: [Account]
      summary: Draws play USDX from the API key's daily allowance.
      description: The allowance starts again at 00:00 UTC.
      x-nexus-network-availability: [testnet, local]
      security: [{ hmacAuth: [] }]
      requestBody:
        required: false
        content: { application/json: { schema: { $ref: "#/components/schemas/CreditRequest" } } }
      responses:
        "200":
          description: What was drawn, and how much of the allowance is used.
          content: { application/json: { schema: { $ref: "#/components/schemas/CreditResponse" } } }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403":
          description: Credits are frozen, or barred where the caller is.
          headers: { x-nexus-block-reason: { $ref: "#/components/headers/XNexusBlockReason" } }
          content: { application/json: {} }
        "429": { description: Today's allowance is spent., content: { application/json: {} } }

  /faucet:
    post:
      operationId: claimFaucet
      tags: [Account]
      summary: Draws a fixed sum of play USDX.
      description: Each wallet has a wait between claims and a lifetime cap.
      x-nexus-network-availability: [testnet, local]
      security: [{ hmacAuth: [] }]
      responses:
        "200":
          description: What was drawn, and when to come back.
          content: { application/json: { schema: { $ref: "#/components/schemas/FaucetResponse" } } }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/RestrictedJurisdiction" }
        "429": { description: "Too soon, or the cap is reached." }

  # ---- The operator ----

  /admin/tiers:
    put:
      operationId: setTier
      tags: [Admin]
      summary: Puts an account in a rate-limit tier, with effect at once.
      security: [{ adminAuth: [] }]
      requestBody: { required: true, content: { application/json: {} } }
      responses:
        "200": { description: The account and its tier., content: { application/json: {} } }
        "403": { description: The caller is not the operator. }
    get:
      operationId: listTiers
      tags: [Admin]
      summary: Lists the accounts that were given a tier.
      security: [{ adminAuth: [] }]
      responses:
        "200": { description: One entry an account., content: { application/json: {} } }
        "403": { description: The caller is not the operator. }

  /admin/tiers/{address}:
    delete:
      operationId: deleteTier
      tags: [Admin]
      summary: Returns an account to the Pro tier.
      security: [{ adminAuth: [] }]
      parameters:
        - { name: address, in: path, required: true, description: The account's address., schema: { type: string } }
      responses:
        "200": { description: The account is on Pro again. }
        "403": { description: The caller is not the operator. }
        "404": { description: The account had not been given a tier. }

  # ---- The bridge ----

  /api/v1/bridge/assets:
    servers: [{ url: "https://exchange.nexus.xyz" }, { url: "http://localhost:9090" }]
    get:
      operationId: getBridgeAssets
      tags: [Bridge]
      summary: Lists the chains that the bridge serves and what can cross on each.
      security: []
      responses:
        "200":
          description: Assets by chain.
          content: { application/json: { schema: { $ref: "#/components/schemas/BridgeAssetsResponse" } } }
        "429": { $ref: "#/components/responses/RateLimited" }

  /api/v1/bridge/deposit-addresses:
    servers: [{ url: "https://exchange.nexus.xyz" }, { url: "http://localhost:9090" }]
    post:
      operationId: createBridgeDepositAddress
      tags: [Bridge]
      summary: Gives the account's deposit address on a chain, making one the first time.
      security: [{ hmacAuth: [] }]
      requestBody:
        required: true
        content: { application/json: { schema: { $ref: "#/components/schemas/CreateBridgeDepositAddressRequest" } } }
      responses:
        "200":
          description: The address.
          content: { application/json: { schema: { $ref: "#/components/schemas/BridgeDepositAddress" } } }
        "400": { $ref: "#/components/responses/BridgeBadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "429": { $ref: "#/components/responses/RateLimited" }
    get:
      operationId: listBridgeDepositAddresses
      tags: [Bridge]
      summary: Lists the account's deposit addresses.
      security: [{ hmacAuth: [] }]
      responses:
        "200":
          description: One address a chain.
          content:
            application/json:
              schema: { type: array, items: { $ref: "#/components/schemas/BridgeDepositAddress" } }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "429": { $ref: "#/components/responses/RateLimited" }

  /api/v1/bridge/deposits:
    servers: [{ url: "https://exchange.nexus.xyz" }, { url: "http://localhost:9090" }]
    get:
      operationId: listBridgeDeposits
      tags: [Bridge]
      summary: Lists the account's deposits from other chains, latest first.
      security: [{ hmacAuth: [] }]
      parameters:
        - { name: limit, in: query, description: Most deposits to return., schema: { type: integer, default: 100, maximum: 100 } }
        - { name: chain, in: query, description: Only deposits from this chain., schema: { type: string } }
        - { name: asset, in: query, description: Only deposits of this asset., schema: { type: string, enum: [USDC, USDX] } }
        - name: status
          in: query
          description: Only deposits at this stage.
          schema: { type: string, enum: [detected, confirming, credited, failed] }
      responses:
        "200":
          description: The deposits.
          content: { application/json: { schema: { type: array, items: { $ref: "#/components/schemas/BridgeDeposit" } } } }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "429": { $ref: "#/components/responses/RateLimited" }

  /api/v1/bridge/deposits/{id}:
    servers: [{ url: "https://exchange.nexus.xyz" }, { url: "http://localhost:9090" }]
    get:
      operationId: getBridgeDeposit
      tags: [Bridge]
      summary: Reads one of the account's deposits from another chain.
      security: [{ hmacAuth: [] }]
      parameters:
        - { name: id, in: path, required: true, description: The deposit's id., schema: { type: string } }
      responses:
        "200":
          description: The deposit.
          content: { application/json: { schema: { $ref: "#/components/schemas/BridgeDeposit" } } }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "404": { $ref: "#/components/responses/BridgeNotFound" }
        "429": { $ref: "#/components/responses/RateLimited" }

  /api/v1/bridge/wallets/challenge:
    servers: [{ url: "https://exchange.nexus.xyz" }, { url: "http://localhost:9090" }]
    post:
      operationId: createBridgeWalletChallenge
      tags: [Bridge]
      summary: Asks for the text that a wallet must sign before it can receive withdrawals.
      security: [{ hmacAuth: [] }]
      requestBody:
        required: true
        content: { application/json: { schema: { $ref: "#/components/schemas/CreateBridgeWalletChallengeRequest" } } }
      responses:
        "200":
          description: The text to sign.
          content: { application/json: { schema: { $ref: "#/components/schemas/BridgeWalletChallenge" } } }
        "400": { $ref: "#/components/responses/BridgeBadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "429": { $ref: "#/components/responses/RateLimited" }
        "503": { $ref: "#/components/responses/BridgeUnavailable" }

  /api/v1/bridge/wallets:
    servers: [{ url: "https://exchange.nexus.xyz" }, { url: "http://localhost:9090" }]
    post:
      operationId: registerBridgeWallet
      tags: [Bridge]
      summary: Names the wallet that withdrawals go to, with its signed challenge as proof.
      security: [{ hmacAuth: [] }]
      requestBody:
        required: true
        content: { application/json: { schema: { $ref: "#/components/schemas/RegisterBridgeWalletRequest" } } }
      responses:
        "200":
          description: The wallet.
          content: { application/json: { schema: { $ref: "#/components/schemas/BridgeWallet" } } }
        "400": { $ref: "#/components/responses/BridgeBadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "409": { $ref: "#/components/responses/BridgeConflict" }
        "429": { $ref: "#/components/responses/RateLimited" }
        "503": { $ref: "#/components/responses/BridgeUnavailable" }
    get:
      operationId: listBridgeWallets
      tags: [Bridge]
      summary: Lists the wallets that the account can withdraw to, on any EVM chain.
      security: [{ hmacAuth: [] }]
      responses:
        "200":
          description: The wallets.
          content: { application/json: { schema: { $ref: "#/components/schemas/BridgeWalletsResponse" } } }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "429": { $ref: "#/components/responses/RateLimited" }

components:
  securitySchemes:
    hmacAuth:
      type: apiKey
      in: header
      name: X-API-Key
      description: An API key. Each request also carries a timestamp and an HMAC-SHA256 of itself.
    bearerAuth: { type: http, scheme: bearer, description: The session token from a wallet login. }
    adminAuth: { type: http, scheme: bearer, description: The operator's secret. }

  parameters:
    MarketId:
      { name: market_id, in: path, required: true, description: "The market, such as `BTC-USDX-PERP`.", schema: { type: string } }
    OrderId:
      { name: order_id, in: path, required: true, description: The id that the exchange gave the order., schema: { type: string, format: uuid } }
    OrderMarket:
      { name: market_id, in: query, required: true, description: The order's market. A wrong one gives 404., schema: { type: string } }
    Cursor:
      { name: cursor, in: query, description: "Where to go on: the `X-Next-Cursor` of the page before.", schema: { type: string } }
    PortfolioWindow:
      name: window
      in: query
      description: How far back to look.
      schema: { $ref: "#/components/schemas/PortfolioWindow", default: day }

  headers:
    XNextCursor: { description: The cursor of the next page. The last page has none., schema: { type: string } }
    XNexusBlockReason: { description: The code of the jurisdiction rule that barred the call., schema: { type: string } }

  responses:
    Unauthorized:
      description: The credential was not accepted. A bad key, signature, clock or network all look the same.
      content: { application/json: {} }
    RateLimited:
      description: The budget is spent, and the call was not processed.
      headers:
        X-RateLimit-Limit: { description: Tokens per second., schema: { type: integer } }
        X-RateLimit-Remaining: { description: Tokens left., schema: { type: integer } }
        X-RateLimit-Reset: { description: "When to try again, in Unix seconds.", schema: { type: integer } }
        Retry-After: { description: Seconds to wait., schema: { type: integer } }
      content: { application/json: {} }
    RestrictedJurisdiction:
      description: The call is barred where the caller is. Trying again does not help.
      headers: { x-nexus-block-reason: { $ref: "#/components/headers/XNexusBlockReason" } }
      content: { application/json: { schema: { $ref: "#/components/schemas/JurisdictionError" } } }
    InvalidWindow:
      description: The window is not one that the server knows.
      content: { application/json: {} }
    AuthoritativeMarginUnavailable:
      description: The engine's margin figures are out of reach for the moment.
      content: { application/json: {} }
    BridgeBadRequest:
      description: The bridge cannot use the request.
      content: { application/json: { schema: { $ref: "#/components/schemas/BridgeError" } } }
    BridgeNotFound:
      description: The account has no such record.
      content: { application/json: { schema: { $ref: "#/components/schemas/BridgeError" } } }
    BridgeConflict:
      description: The request clashes with what is already registered.
      content: { application/json: { schema: { $ref: "#/components/schemas/BridgeError" } } }
    BridgeUnavailable:
      description: This part of the bridge is not running.
      content: { application/json: { schema: { $ref: "#/components/schemas/BridgeError" } } }

  schemas:
    Decimal: { type: string, description: "An exact decimal number, written as a string." }
    TimestampMs: { type: integer, format: int64, description: Milliseconds since the Unix epoch. }

    # ---- Sessions and agents ----

    LoginRequest:
      type: object
      description: A wallet's proof of who it is.
      required: [message, signature]
      properties:
        message: { type: string, description: "Always `Sign in to Nexus Exchange`." }
        signature: { type: string, description: "The wallet's EIP-191 signature of the message. It never expires, so guard it like a key." }
    LoginResponse:
      type: object
      description: A wallet session.
      properties:
        token: { type: string, description: "The bearer token, good for 24 hours." }
        address: { type: string, description: The wallet that signed. }
    AgentRegistrationRequest:
      type: object
      description: A wallet's signed grant to an agent key.
      required: [wallet, agent, nonce, signature]
      properties:
        wallet: { type: string, description: The owner's address. }
        agent: { type: string, description: The agent key's address. }
        expires_at: { type: integer, format: int64, description: "When the grant ends, in Unix milliseconds: 1 to 90 days ahead, 30 if left out." }
        nonce: { type: integer, format: int64, description: A number that rises with each grant. The time in milliseconds will do. }
        signature: { type: string, description: "The wallet's EIP-712 signature of agent, expiry and nonce." }
        label: { type: string, description: A name to know the agent by. It is not signed. }
    AgentInfo:
      type: object
      description: An agent key that may trade for the wallet.
      properties:
        address: { type: string, description: The agent key's address. }
        expiresAt: { $ref: "#/components/schemas/TimestampMs", description: When the grant ends. }
        registeredAt: { $ref: "#/components/schemas/TimestampMs", description: When the grant was made. }
        label: { type: [string, "null"], description: The name that the owner gave it. }

    # ---- Market data ----

    Market:
      type: object
      description: A perpetual future and its trading rules.
      properties:
        market_id: { type: string, description: "The market's id, such as `BTC-USDX-PERP`." }
        base_asset: { type: string, description: The asset that sizes are counted in. }
        quote_asset: { type: string, description: The asset that prices are counted in. }
        tick_size: { $ref: "#/components/schemas/Decimal", description: Every price is a multiple of this. }
        lot_size: { $ref: "#/components/schemas/Decimal", description: Every size is a multiple of this. }
        min_order_size: { $ref: "#/components/schemas/Decimal", description: The smallest order. }
        max_order_size: { $ref: "#/components/schemas/Decimal", description: The largest order. }
        initial_margin_rate: { $ref: "#/components/schemas/Decimal", description: The share of notional needed to open. }
        maintenance_margin_rate: { $ref: "#/components/schemas/Decimal", description: The share of notional needed to stay open. }
        max_leverage: { type: integer, description: The highest leverage allowed. }
    MarketSummary:
      type: object
      description: A market's recent activity.
      properties:
        market_id: { type: string, description: The market. }
        last_trade_price: { type: [number, "null"], description: "The price of the latest trade, which is not the mark price." }
        volume_24h: { type: number, description: Volume over 24 hours. }
        trade_count: { type: integer, description: The number of trades. }
        status: { type: string, enum: [active, halted], description: Whether the market takes orders. }
        halt_reason: { type: [string, "null"], description: Why it is halted. }
        halted_at: { type: [integer, "null"], format: int64, description: "When it was halted, in Unix milliseconds." }
        adl_event_count: { type: integer, description: Auto-deleveraging settlements so far. }
    MarketStatus:
      type: object
      description: Whether a market is trading.
      properties:
        market_id: { type: string, description: The market. }
        status: { type: string, enum: [active, halted], description: Whether the market takes orders. }
        halt_reason: { type: [string, "null"], description: Why it is halted. }
        halted_at: { type: [integer, "null"], format: int64, description: "When it was halted, in Unix milliseconds." }
        adl_event_count: { type: integer, description: Auto-deleveraging settlements so far. }
    MarketRiskParams:
      type: object
      description: A market's margin rules.
      properties:
        market_id: { type: string, description: The market. }
        max_leverage: { type: integer, description: The highest leverage allowed. }
        initial_margin_rate: { $ref: "#/components/schemas/Decimal", description: The share of notional needed to open. }
        maintenance_margin_rate: { $ref: "#/components/schemas/Decimal", description: The share of notional needed to stay open. }
    AdlEventRecord:
      type: object
      description: "An auto-deleveraging: the insurance fund ran out, so positions opposite a bankrupt one were closed."
      properties:
        market_id: { type: string, description: The market. }
        target_account: { type: string, description: The bankrupt account. }
        bankruptcy_price: { $ref: "#/components/schemas/Decimal", description: The price at which its margin was gone. }
        bad_debt_absorbed_by_fund: { $ref: "#/components/schemas/Decimal", description: The loss that the fund covered. }
        counterparty_closures:
          { type: array, items: { $ref: "#/components/schemas/AdlClosureRecord" }, description: The positions closed against it. }
        sequence: { type: integer, description: The engine's number for the event. }
        timestamp: { $ref: "#/components/schemas/TimestampMs", description: When it settled. }
    AdlClosureRecord:
      type: object
      description: A position closed by auto-deleveraging.
      properties:
        account_id: { type: string, description: Whose position it was. }
        position_closed: { $ref: "#/components/schemas/Decimal", description: The size closed. }
        settlement_amount: { $ref: "#/components/schemas/Decimal", description: The sum settled for it. }
    Ticker:
      type: object
      description: A market's best prices and its last 24 hours.
      properties:
        symbol: { type: string, description: The market. }
        timestamp: { $ref: "#/components/schemas/TimestampMs", description: When this was taken. }
        datetime: { type: string, format: date-time, description: The same moment as text. }
        high: { type: [number, "null"], description: The period's highest price. }
        low: { type: [number, "null"], description: The period's lowest price. }
        bid: { type: [number, "null"], description: The best bid. }
        bidVolume: { type: [number, "null"], description: The size at the best bid. }
        ask: { type: [number, "null"], description: The best ask. }
        askVolume: { type: [number, "null"], description: The size at the best ask. }
        open: { type: [number, "null"], description: The period's first price. }
        close: { type: [number, "null"], description: The period's last price. }
        last: { type: [number, "null"], description: The price of the latest trade. }
        change: { type: [number, "null"], description: The move over the period. }
        percentage: { type: [number, "null"], description: The same move in percent. }
        baseVolume: { type: [number, "null"], description: Volume in the base asset. }
        quoteVolume: { type: [number, "null"], description: Volume in the quote asset. }
        markPrice: { type: [number, "null"], description: "The mark price, or the last trade's price until there is one." }
        indexPrice: { type: [number, "null"], description: The index price. }
        info: { type: object, description: Whatever else the venue adds. }
    OrderBook:
      type: object
      description: A snapshot of a market's resting orders, by price.
      properties:
        symbol: { type: string, description: The market. }
        bids:
          type: array
          description: The buying side, as pairs of price and size.
          items: { type: array, prefixItems: [{ type: number }, { type: number }] }
        asks:
          type: array
          description: The selling side, as pairs of price and size.
          items: { type: array, prefixItems: [{ type: number }, { type: number }] }
        timestamp: { $ref: "#/components/schemas/TimestampMs", description: When this was taken. }
        datetime: { type: string, format: date-time, description: The same moment as text. }
        nonce: { type: integer, format: int64, description: "The book's sequence number, as on `/stream`. A later snapshot has a higher one." }
    Trade:
      type: object
      description: A trade on the public tape.
      properties:
        id: { type: string, format: uuid, description: The trade's id. }
        symbol: { type: string, description: The market. }
        price: { type: number, description: The price traded at. }
        amount: { type: number, description: The size traded. }
        cost: { type: number, description: Price times size. }
        side: { type: string, enum: [buy, sell], description: The direction of the trade. }
        timestamp: { $ref: "#/components/schemas/TimestampMs", description: When it traded. }
        datetime: { type: string, format: date-time, description: The same moment as text. }
        takerOrMaker: { type: [string, "null"], description: "`taker` or `maker`, where known." }
        is_liquidation: { type: boolean, description: Whether a liquidation caused it. }
        info: { type: object, description: Whatever else the venue adds. }
    FundingSample:
      type: object
      description: A funding window that has settled.
      properties:
        timestamp: { $ref: "#/components/schemas/TimestampMs", description: When it settled. }
        funding_rate: { $ref: "#/components/schemas/Decimal", description: The rate charged for the window. }
        premium_index: { $ref: "#/components/schemas/Decimal", description: "The perpetual's premium over the oracle, as a ratio." }
        mark_price: { $ref: "#/components/schemas/Decimal", description: The mark price then. }
        oracle_price: { $ref: "#/components/schemas/Decimal", description: The oracle price then. }
    FundingPremiumSample:
      type: object
      description: A reading of the premium between two settlements.
      required: [timestamp, premium_index]
      properties:
        timestamp: { $ref: "#/components/schemas/TimestampMs", description: When it was read. }
        premium_index: { $ref: "#/components/schemas/Decimal", description: "The perpetual's premium over the oracle, as a ratio." }
    StatsSnapshot:
      type: object
      description: The venue's counters.
      properties:
        events_received: { type: integer, format: int64, description: Engine events seen. }
        fills_total: { type: integer, format: int64, description: Fills seen. }
        liquidations_total: { type: integer, format: int64, description: Liquidations seen. }
        gap_count: { type: integer, format: int64, description: Breaks in the event sequence. }
        connected: { type: boolean, description: Whether the engine's feed is up. }
        last_event_ms:
          oneOf: [{ $ref: "#/components/schemas/TimestampMs" }, { type: "null" }]
          description: When the latest event came.
        uptime_seconds: { type: integer, format: int64, description: Time since the last start. }
        events_per_sec: { type: number, description: The current rate of events. }
        health: { type: string, description: "A verdict, such as `Healthy`." }
        highest_sequence_seen: { type: integer, format: int64, description: The latest event's number. }
        unique_traders_24h: { type: integer, format: int64, description: Accounts that traded in 24 hours. }
        unique_traders_7d: { type: integer, format: int64, description: Accounts that traded in 7 days. }
        unique_traders_30d: { type: integer, format: int64, description: Accounts that traded in 30 days. }
    ThroughputSample:
      type: object
      description: One second of the venue's activity.
      properties:
        timestamp: { type: integer, format: int64, description: Which second. }
        fills: { type: integer, format: int64, description: Fills in it. }
    ServiceHealth:
      type: object
      description: Whether the venue is up.
      properties:
        status: { type: string, enum: [ok, degraded, down, starting], description: The verdict for the whole venue. }
        timestamp_ms: { $ref: "#/components/schemas/TimestampMs", description: When it was checked. }
        services: { type: object, description: "Detail by service, in no fixed shape." }

    # ---- Orders ----

    OrderRequest:
      type: object
      description: An order to place.
      required: [market_id, side, order_type, quantity, time_in_force]
      properties:
        market_id: { type: string, description: "The market, such as `BTC-USDX-PERP`." }
        side: { type: string, enum: [Buy, Sell], description: Whether to buy or sell. }
        order_type:
          type: string
          enum: [Limit, Market, StopLimit, StopMarket, TakeProfitLimit, TakeProfitMarket, TrailingStop, TrailingLimit]
          description: "`Limit` and `Market` act at once. The others wait for a trigger."
        price: { $ref: "#/components/schemas/Decimal", description: "The limit. `Limit`, `StopLimit` and `TakeProfitLimit` need it and the others take none." }
        quantity: { $ref: "#/components/schemas/Decimal", description: "The size, in the base asset." }
        time_in_force: { type: string, enum: [GTC, IOC, FOK, PostOnly], description: How long the order may rest. }
        reduce_only: { type: boolean, description: Whether the order may only shrink a position. }
        stop_price:
          oneOf: [{ $ref: "#/components/schemas/Decimal" }, { type: "null" }]
          deprecated: true
          description: The old name of `trigger_price`.
        trigger_price:
          oneOf: [{ $ref: "#/components/schemas/Decimal" }, { type: "null" }]
          description: The price that sets off a stop or take-profit order.
        trailing_offset_bps:
          { type: [integer, "null"], minimum: 0, description: "How far the trigger trails, in basis points. Both trailing types need it." }
        limit_offset_bps:
          type: [integer, "null"]
          minimum: 0
          maximum: 9999
          description: How far from the trigger a `TrailingLimit` sets its limit, in basis points.
        stp:
          type: [string, "null"]
          enum: [CancelNewest, CancelOldest, DecrementAndCancel, null]
          description: What to do on meeting one of the account's own orders. Without it, the two trade.
        max_slippage_bps:
          { type: [integer, "null"], minimum: 0, description: "For market types: how far the average fill may stray from the mid, in basis points, before the rest is cancelled. 0 allows none." }
    AmendOrderRequest:
      type: object
      description: A new price, a new size, or both.
      minProperties: 1
      properties:
        price: { $ref: "#/components/schemas/Decimal", description: The new limit. }
        size: { $ref: "#/components/schemas/Decimal", description: "The new total size. It counts what has filled, and must be more than that." }
    Order:
      type: object
      description: An order as the exchange holds it.
      properties:
        id: { type: string, format: uuid, description: The id that the exchange gave it. }
        market_id: { type: string, description: The market. }
        account_id: { type: string, description: The owner's address. }
        side: { type: string, enum: [Buy, Sell], description: Whether it buys or sells. }
        order_type: { type: string, description: The kind of order. }
        limit_offset_bps: { type: [integer, "null"], description: The limit offset of a `TrailingLimit`. }
        stp: { type: [string, "null"], description: The self-trade rule that it was placed with. }
        max_slippage_bps: { type: [integer, "null"], minimum: 0, description: The slippage cap that it was placed with. }
        price: { $ref: "#/components/schemas/Decimal", description: "The limit, if it has one." }
        quantity: { $ref: "#/components/schemas/Decimal", description: "The whole size, filled or not." }
        filled_qty: { $ref: "#/components/schemas/Decimal", description: The size filled so far. }
        status:
          { type: string, enum: [Open, PartiallyFilled, Filled, Cancelled, Expired, Rejected], description: Where the order stands. }
        cancellation_reason:
          description: Why it was cancelled or rejected.
          oneOf:
            - type: "null"
            - type: string
            - { type: object, minProperties: 1, maxProperties: 1, properties: { Stp: { type: string } } }
        time_in_force: { type: string, description: How long it may rest. }
        created_at: { $ref: "#/components/schemas/TimestampMs", description: When it was placed. }
        updated_at: { $ref: "#/components/schemas/TimestampMs", description: When it last changed. }
    OrderResponse:
      type: object
      description: The result of placing an order.
      properties:
        order: { $ref: "#/components/schemas/Order", description: The order after matching. }
        fills: { type: array, items: { $ref: "#/components/schemas/Fill" }, description: What it matched on entry. }
    OrderResult:
      description: What became of one order of a batch.
      oneOf:
        - $ref: "#/components/schemas/OrderResultOk"
        - $ref: "#/components/schemas/OrderResultErr"
      discriminator:
        propertyName: outcome
        mapping: { ok: "#/components/schemas/OrderResultOk", err: "#/components/schemas/OrderResultErr" }
    OrderResultOk:
      type: object
      description: An order of a batch that was placed.
      required: [outcome, order]
      properties:
        outcome: { type: string, enum: [ok] }
        order: { $ref: "#/components/schemas/Order", description: The order after matching. }
        fills: { type: array, items: { $ref: "#/components/schemas/Fill" }, description: What it matched on entry. }
    OrderResultErr:
      type: object
      description: An order of a batch that was turned down.
      required: [outcome, error, message]
      properties:
        outcome: { type: string, enum: [err] }
        error: { type: string, description: "The code to match on, such as `InsufficientMargin`." }
        message: { type: string, description: "The reason, for people." }
    OrderHistoryEntry:
      type: object
      description: An order that is finished.
      properties:
        id: { type: string, format: uuid, description: The id that the exchange gave it. }
        market_id: { type: string, description: The market. }
        side: { type: string, enum: [buy, sell], description: Whether it bought or sold. }
        order_type: { type: string, description: The kind of order. }
        price:
          oneOf: [{ $ref: "#/components/schemas/Decimal" }, { type: "null" }]
          description: The limit, if it had one.
        size: { $ref: "#/components/schemas/Decimal", description: "The whole size, filled or not." }
        filled_qty: { $ref: "#/components/schemas/Decimal", description: The size that filled. }
        status: { type: string, enum: [Filled, Cancelled, Rejected, Expired], description: How it ended. }
        cancellation_reason: { type: [string, "null"], description: Why it was cancelled or rejected. }
        created_at_ms: { $ref: "#/components/schemas/TimestampMs", description: When it was placed. }
        completed_at_ms: { $ref: "#/components/schemas/TimestampMs", description: When it ended. }
    PreviewResponse:
      type: object
      description: What an order would do if it were placed now.
      properties:
        accepted: { type: boolean, description: Whether it would be taken. }
        reject_reason: { type: [string, "null"], description: Why not. }
        required_initial_margin: { $ref: "#/components/schemas/Decimal", description: The margin it needs. }
        projected_post_trade_equity: { $ref: "#/components/schemas/Decimal", description: Equity afterwards. }
        projected_post_trade_liquidation_price:
          oneOf: [{ $ref: "#/components/schemas/Decimal" }, { type: "null" }]
          description: The liquidation price afterwards.
        projected_post_trade_leverage: { $ref: "#/components/schemas/Decimal", description: Leverage afterwards. }
        expected_fill_vwap:
          oneOf: [{ $ref: "#/components/schemas/Decimal" }, { type: "null" }]
          description: The average price that it would fill at.
        projected_fees: { $ref: "#/components/schemas/Decimal", description: The fees it would pay. }
    Fill:
      type: object
      description: An execution of one of the account's orders.
      properties:
        id: { type: string, format: uuid, description: The fill's id. }
        order_id: { type: string, description: The order that filled. }
        market_id: { type: string, description: The market. }
        side: { type: string, enum: [buy, sell], description: Whether the account bought or sold. }
        price: { $ref: "#/components/schemas/Decimal", description: The price filled at. }
        size: { $ref: "#/components/schemas/Decimal", description: The size filled. }
        fee: { $ref: "#/components/schemas/Decimal", description: "The fee. If absent it is unknown, not zero." }
        taker_or_maker: { type: string, enum: [taker, maker], description: Whether the order took liquidity or gave it. }
        timestamp: { $ref: "#/components/schemas/TimestampMs", description: When it filled. }
        is_liquidation: { type: boolean, description: Whether a liquidation caused it. }

    # ---- The account ----

    AccountSummary:
      type: object
      description: The account's money and positions.
      properties:
        balance: { $ref: "#/components/schemas/Decimal", description: The USDX balance. }
        collateral: { $ref: "#/components/schemas/Decimal", description: What backs the positions. }
        equity: { $ref: "#/components/schemas/Decimal", description: Collateral plus unrealised profit. }
        available_margin: { $ref: "#/components/schemas/Decimal", description: Margin free for new orders. }
        positions: { type: array, items: { $ref: "#/components/schemas/Position" }, description: The open positions. }
    AccountPortfolioSummary:
      type: object
      description: The account's totals.
      properties:
        collateral: { $ref: "#/components/schemas/Decimal", description: What backs the positions. }
        total_equity: { $ref: "#/components/schemas/Decimal", description: Collateral plus unrealised profit. }
        total_unrealized_pnl: { $ref: "#/components/schemas/Decimal", description: Profit on open positions. }
        total_realized_pnl_24h: { $ref: "#/components/schemas/Decimal", description: Profit taken in 24 hours. }
        total_volume_24h: { $ref: "#/components/schemas/Decimal", description: Volume traded in 24 hours. }
        open_positions_count: { type: integer, description: How many positions are open. }
        open_orders_count: { type: integer, description: How many orders rest. }
        margin_used: { $ref: "#/components/schemas/Decimal", description: Margin tied up. }
        available_margin: { $ref: "#/components/schemas/Decimal", description: Margin free for new orders. }
        withdrawable: { $ref: "#/components/schemas/Decimal", description: "What could be withdrawn now: free margin, or zero if that is negative." }
        early_access_allowed: { type: boolean, description: "Whether the account passes the early-access gate, while there is one." }
    AccountState:
      type: object
      description: The account's totals and positions, read together.
      required: [summary, positions]
      properties:
        summary: { $ref: "#/components/schemas/AccountPortfolioSummary", description: The totals. }
        positions: { type: array, items: { $ref: "#/components/schemas/Position" }, description: The open positions. }
    Position:
      type: object
      description: An open position. Where a figure cannot be worked out, the `_error` field beside it says why.
      properties:
        market_id: { type: string, description: The market. }
        side: { type: string, enum: [Long, Short], description: Which way it faces. }
        size: { $ref: "#/components/schemas/Decimal", description: "The size, in the base asset." }
        entry_price: { $ref: "#/components/schemas/Decimal", description: The average price of entry. }
        unrealized_pnl: { $ref: "#/components/schemas/Decimal", description: Profit at the mark price. }
        realized_pnl: { $ref: "#/components/schemas/Decimal", description: Profit already taken. }
        liquidation_price: { $ref: "#/components/schemas/Decimal", description: The price at which it would be liquidated. }
        leverage: { type: [number, "null"], description: The leverage in use. }
        leverage_error: { type: [string, "null"], description: Why there is no leverage. }
        notional_value:
          anyOf: [{ $ref: "#/components/schemas/Decimal" }, { type: "null" }]
          description: Size times the mark price.
        notional_value_error: { type: [string, "null"], description: Why there is no notional value. }
        roe:
          anyOf: [{ $ref: "#/components/schemas/Decimal" }, { type: "null" }]
          description: Unrealised profit over the margin used.
        roe_error: { type: [string, "null"], description: Why there is no return on equity. }
        margin_used:
          anyOf: [{ $ref: "#/components/schemas/Decimal" }, { type: "null" }]
          description: The initial margin held for it.
        margin_used_error: { type: [string, "null"], description: Why there is no margin figure. }
        max_leverage: { type: [integer, "null"], description: The market's leverage cap. }
        max_leverage_error: { type: [string, "null"], description: Why there is no leverage cap. }
        funding_paid: { $ref: "#/components/schemas/Decimal", description: Funding paid so far. Negative if it was received. }
    ClosedPosition:
      type: object
      description: A position that has been closed.
      properties:
        market_id: { type: string, description: The market. }
        side: { type: string, enum: [Long, Short], description: Which way it faced. }
        size: { $ref: "#/components/schemas/Decimal", description: The size closed. }
        entry_price: { $ref: "#/components/schemas/Decimal", description: The price of entry. }
        exit_price: { $ref: "#/components/schemas/Decimal", description: The price of exit. }
        realized_pnl: { $ref: "#/components/schemas/Decimal", description: The profit taken. }
        closed_at_ms: { $ref: "#/components/schemas/TimestampMs", description: When it closed. }
    AccountFunding:
      type: object
      description: Funding that the account paid or received.
      properties:
        market_id: { type: string, description: The market. }
        amount: { $ref: "#/components/schemas/Decimal", description: "The sum, with its sign." }
        direction: { type: string, enum: [paid, received], description: Which way the money went. }
        funding_rate: { $ref: "#/components/schemas/Decimal", description: The rate applied. }
        position_size: { $ref: "#/components/schemas/Decimal", description: The size that it applied to. }
        timestamp: { $ref: "#/components/schemas/TimestampMs", description: When it settled. }
    AccountFees:
      type: object
      description: What the account pays to trade.
      required: [maker_fee_bps, taker_fee_bps, tier, schedule, volume_30d, volume_30d_estimated, discounts]
      properties:
        maker_fee_bps: { type: integer, description: The maker's fee in basis points. Negative for a rebate. }
        taker_fee_bps: { type: integer, description: The taker's fee in basis points. }
        tier: { type: string, description: "The fee tier, which has nothing to do with the rate-limit tier." }
        schedule: { type: string, description: The schedule that these rates are from. Some markets have another. }
        volume_30d: { $ref: "#/components/schemas/Decimal", description: Notional traded in 30 days. }
        volume_30d_estimated: { type: boolean, description: Whether that volume may be too low. }
        discounts: { type: array, items: { $ref: "#/components/schemas/FeeDiscount" }, description: The discounts in force. }
    FeeDiscount:
      type: object
      description: A discount on fees, in a shape that is not settled yet.
      additionalProperties: true
    EquityPoint:
      type: object
      description: The account's equity at one moment.
      properties:
        timestamp_ms: { $ref: "#/components/schemas/TimestampMs", description: The moment. }
        equity: { type: number, description: Balance plus unrealised profit. }
    PortfolioWindow:
      type: string
      description: How far back a portfolio series reaches.
      enum: [day, week, month, all]
    PortfolioHistory:
      type: object
      description: The account's performance over a window.
      required: [window, cadence_ms, points]
      properties:
        window: { $ref: "#/components/schemas/PortfolioWindow", description: The window covered. }
        cadence_ms: { type: integer, format: int64, description: Milliseconds from one point to the next. }
        points: { type: array, items: { $ref: "#/components/schemas/PortfolioPoint" }, description: "The points, earliest first." }
    PortfolioPoint:
      type: object
      description: The account's performance up to one moment.
      required: [timestamp_ms, equity, pnl, volume]
      properties:
        timestamp_ms: { $ref: "#/components/schemas/TimestampMs", description: The moment. }
        equity: { $ref: "#/components/schemas/Decimal", description: Balance plus unrealised profit. }
        pnl: { $ref: "#/components/schemas/Decimal", description: "Trading profit so far, funding included." }
        volume: { $ref: "#/components/schemas/Decimal", description: Notional traded so far. }
    RateLimitStatus:
      type: object
      description: The caller's tier and its budget for plain requests. The figures are absent on the `Unlimited` tier.
      required: [tier, limit, remaining, reset_at_ms]
      properties:
        tier: { type: string, description: The tier's name. Compare it without case. }
        limit: { type: [integer, "null"], description: Tokens per second. }
        remaining: { type: [integer, "null"], description: Tokens left. A call takes as many as its weight. }
        reset_at_ms: { type: [integer, "null"], description: "When the bucket will be full, in Unix milliseconds, or 0 if it is." }
    CancelOnDisconnectStatus:
      type: object
      description: Whether the account's orders are cancelled when its last `/ws` connection is lost.
      required: [enabled, active]
      properties:
        enabled: { type: boolean, description: Whether the account asked for it. }
        active: { type: boolean, description: Whether it will happen. The exchange has a switch of its own. }
        grace_secs: { type: [integer, "null"], description: Seconds allowed for reconnecting. }
    SetCancelOnDisconnectRequest:
      type: object
      description: The account's choice about cancel-on-disconnect.
      required: [enabled]
      properties:
        enabled: { type: boolean, description: Whether to ask for it. }

    # ---- Money in and out ----

    DepositRequest:
      type: object
      description: A sum to deposit.
      required: [amount]
      properties:
        amount: { $ref: "#/components/schemas/Decimal", description: How much. }
        asset: { type: string, default: USDX, description: Of what. }
    DepositResponse:
      type: object
      description: The receipt for a deposit.
      properties:
        balance: { $ref: "#/components/schemas/Decimal", description: The balance afterwards. }
      additionalProperties: true
    FundsEntry:
      type: object
      description: A movement of funds into or out of the account.
      properties:
        id: { type: integer, format: int64, description: The entry's number. }
        kind: { type: string, enum: [deposit, withdrawal, faucet], description: What sort of movement. }
        account: { type: string, description: The account's address. }
        amount: { $ref: "#/components/schemas/Decimal", description: How much. }
        asset: { type: string, description: Of what. }
        timestamp: { $ref: "#/components/schemas/TimestampMs", description: When it was recorded. }
        status: { type: string, enum: [pending, confirmed, failed], description: How far it has got. }
        tx_hash: { type: [string, "null"], description: "Its transaction on chain, if any." }
    Withdrawal:
      type: object
      description: Money on its way out of the account.
      required: [id, amount, timestamp, status]
      properties:
        id: { type: string, description: The withdrawal's id. }
        amount: { $ref: "#/components/schemas/Decimal", description: How much. }
        timestamp: { $ref: "#/components/schemas/TimestampMs", description: When it was recorded. }
        status: { type: string, enum: [pending, settled, failed], description: How far it has got. }
    CreditRequest:
      type: object
      description: A draw on the daily allowance of play USDX.
      properties:
        amount: { $ref: "#/components/schemas/Decimal", description: How much. Leave it out to take all that is left. }
    CreditResponse:
      type: object
      description: The receipt for a draw on the daily allowance.
      required: [amount, credited_today, daily_limit]
      properties:
        amount: { $ref: "#/components/schemas/Decimal", description: What this call drew. }
        credited_today: { $ref: "#/components/schemas/Decimal", description: What the key has drawn today. }
        daily_limit: { $ref: "#/components/schemas/Decimal", description: What the key may draw in a day. }
    FaucetResponse:
      type: object
      description: The receipt for a faucet claim.
      properties:
        amount: { $ref: "#/components/schemas/Decimal", description: What was drawn. }
        available_at_ms: { $ref: "#/components/schemas/TimestampMs", description: When the next claim is allowed. }

    # ---- The bridge ----

    BridgeAssetsResponse:
      type: object
      description: What can cross the bridge.
      required: [chains]
      properties:
        chains: { type: array, items: { $ref: "#/components/schemas/BridgeChainAssets" }, description: One entry a chain. }
    BridgeChainAssets:
      type: object
      description: What can cross to and from one chain.
      required: [chain, deposit_assets, withdraw_assets]
      properties:
        chain: { type: string, description: The chain's name. }
        chain_id: { type: [integer, "null"], format: int64, description: Its EVM chain id. }
        deposit_assets: { type: array, items: { $ref: "#/components/schemas/BridgeAsset" }, description: What can come in. }
        withdraw_assets: { type: array, items: { $ref: "#/components/schemas/BridgeAsset" }, description: What can go out. }
    BridgeAsset:
      type: object
      description: An asset on one chain, and the terms for moving it.
      required: [symbol, decimals, min_amount, confirmations]
      properties:
        symbol: { type: string, enum: [USDC, USDX], description: The asset. }
        decimals: { type: integer, description: The token's decimal places on that chain. }
        min_amount: { $ref: "#/components/schemas/Decimal", description: The least that can be moved. }
        confirmations: { type: integer, description: Blocks to wait before a deposit counts. }
        fee: { $ref: "#/components/schemas/Decimal", description: "The fixed fee, in this asset." }
        contract_address: { type: [string, "null"], description: The token's contract. A chain's native asset has none. }
    CreateBridgeDepositAddressRequest:
      type: object
      description: The chain on which a deposit address is wanted.
      required: [chain]
      properties:
        chain: { type: string, description: The chain's name. }
    BridgeDepositAddress:
      type: object
      description: An address on another chain that feeds the account.
      required: [address, chain, accepts, account_id, created_at]
      properties:
        address: { type: string, description: Where to send funds. }
        chain: { type: string, description: The chain's name. }
        accepts: { type: array, items: { type: string, enum: [USDC, USDX] }, description: What may be sent there. }
        account_id: { type: string, description: The account that it feeds. }
        created_at: { $ref: "#/components/schemas/TimestampMs", description: When it was made. }
    BridgeDeposit:
      type: object
      description: A deposit from another chain.
      required: [id, account_id, chain, asset, amount, address, status, created_at]
      properties:
        id: { type: string, description: The deposit's id. }
        account_id: { type: string, description: The account that it is for. }
        chain: { type: string, description: The chain that it came from. }
        asset: { type: string, enum: [USDC, USDX], description: What was sent. }
        amount: { $ref: "#/components/schemas/Decimal", description: How much. }
        address: { type: string, description: Where it was sent. }
        status: { type: string, enum: [detected, confirming, credited, failed], description: How far it has got. }
        confirmations: { type: [integer, "null"], description: Blocks seen since. }
        required_confirmations: { type: [integer, "null"], description: Blocks needed. }
        tx_hash: { type: [string, "null"], description: Its transaction on that chain. }
        created_at: { $ref: "#/components/schemas/TimestampMs", description: When it was first recorded. }
        updated_at: { $ref: "#/components/schemas/TimestampMs", description: When it last changed. }
        credited_at:
          oneOf: [{ $ref: "#/components/schemas/TimestampMs" }, { type: "null" }]
          description: When the account got the money.
    CreateBridgeWalletChallengeRequest:
      type: object
      description: The wallet that wants to receive withdrawals.
      required: [address]
      properties:
        address: { type: string, description: The wallet's address. }
    BridgeWalletChallenge:
      type: object
      description: Text for a wallet to sign, to show who holds it.
      required: [address, nonce, message, expires_at]
      properties:
        address: { type: string, description: The wallet's address. }
        nonce: { type: string, description: The random part of the message. }
        message: { type: string, description: "What to sign with EIP-191, byte for byte." }
        expires_at: { $ref: "#/components/schemas/TimestampMs", description: When the signature stops being accepted. }
    RegisterBridgeWalletRequest:
      type: object
      description: A wallet's answer to its challenge.
      required: [address, message, signature]
      properties:
        address: { type: string, description: The wallet's address. }
        message: { type: string, description: "The challenge's message, unchanged." }
        signature: { type: string, description: The wallet's EIP-191 signature of it. }
    BridgeWallet:
      type: object
      description: A wallet that can receive withdrawals.
      required: [address, verified, is_default]
      properties:
        address: { type: string, description: The wallet's address. }
        verified: { type: boolean, description: Whether it answered its challenge. }
        is_default: { type: boolean, description: Whether withdrawals go here unless told otherwise. }
    BridgeWalletsResponse:
      type: object
      description: The account's withdrawal wallets.
      required: [wallets]
      properties:
        wallets: { type: array, items: { $ref: "#/components/schemas/BridgeWallet" }, description: One entry a wallet. }

    # ---- Errors ----

    BridgeError:
      type: object
      description: A refusal by the bridge.
      required: [error]
      properties:
        error:
          type: object
          description: What went wrong.
          required: [code, message]
          properties:
            code: { type: string, description: The code to match on. }
            message: { type: string, description: "The reason, for people." }
            details: { type: object, additionalProperties: true, description: Whatever else is known. }
    JurisdictionError:
      type: object
      description: A refusal because of where the caller is.
      required: [code, message]
      properties:
        code: { type: string, description: "`RESTRICTED_JURISDICTION`, `US_RESTRICTED` or `GEO_UNRESOLVED`." }
        message: { type: string, description: "The reason, for people." }

    # ---- What `/metadata` serves. It is not an operation of this version. ----

    Metadata:
      type: object
      description: What a host says about itself at `/metadata`.
      required: [current_api_version, min_api_version]
      properties:
        current_api_version: { type: string, pattern: '^v\d+\.\d+\.\d+$', maxLength: 32, description: The version that it serves. }
        min_api_version: { type: string, pattern: '^v\d+\.\d+\.\d+$', maxLength: 32, description: Clients older than this get 426. }
        network: { type: string, maxLength: 64, description: The network that it belongs to. }
        ws_url: { type: string, format: uri, maxLength: 2048, description: The base of its sockets. }
        signing_domain: { $ref: "#/components/schemas/SigningDomain", description: Its EIP-712 domain. }
        networks:
          type: object
          additionalProperties: { $ref: "#/components/schemas/NetworkTarget" }
          description: All the networks that it knows, by name.
    NetworkTarget:
      type: object
      description: How to reach a network, and whether its money is real.
      required: [network, rest_base]
      properties:
        network: { type: string, maxLength: 64, description: "Its name, such as `testnet`." }
        label: { type: string, maxLength: 64, description: Its name for display. }
        host: { type: string, maxLength: 255, description: Its host and port. }
        rest_base: { type: string, format: uri, maxLength: 2048, description: What goes before an operation's path. }
        ws_url: { type: string, format: uri, maxLength: 2048, description: The base of its sockets. }
        ws_market_data_url: { type: string, format: uri, maxLength: 2048, description: The URL of `/stream`. }
        ws_authenticated_url: { type: string, format: uri, maxLength: 2048, description: The URL of `/ws`. }
        funds: { type: string, maxLength: 32, description: "`real` or `play`." }
        faucet: { type: boolean, description: Whether it hands out play funds. }
        signing_domain: { $ref: "#/components/schemas/SigningDomain", description: Its EIP-712 domain. }
    SigningDomain:
      type: object
      description: The EIP-712 domain under which a network checks wallet signatures.
      properties:
        name: { type: string, maxLength: 128, description: The domain's name. }
        version: { type: string, maxLength: 32, description: The domain's version. }
        chain_id: { type: [integer, "null"], minimum: 1, description: "The domain's chain id, if the host publishes it." }

    # ---- What the `liquidations` channel of `/ws` carries ----

    LiquidationEvent:
      type: object
      description: A warning of liquidation or the news of one. Exactly one of the two is set.
      minProperties: 1
      maxProperties: 1
      properties:
        LiquidationAlert: { $ref: "#/components/schemas/LiquidationAlert", description: The account is close to liquidation. }
        PortfolioLiquidation: { $ref: "#/components/schemas/PortfolioLiquidation", description: The account has been liquidated. }
    LiquidationAlert:
      type: object
      description: A warning that equity is nearing the maintenance margin. It is sent on a change, not repeated.
      required: [account_id, market_id, severity, equity, maintenance_margin, sequence, epoch, emitted_at]
      properties:
        account_id: { type: string, description: The account at risk. }
        market_id: { type: [string, "null"], description: "The market at risk, or none for the whole cross-margin account." }
        severity: { type: string, enum: [Warning, Critical, Imminent, Unknown], description: How close it is. }
        equity: { $ref: "#/components/schemas/Decimal", description: The equity then. }
        maintenance_margin: { $ref: "#/components/schemas/Decimal", description: The least equity allowed then. }
        sequence: { type: integer, format: int64, description: "The engine's number for the event, within its epoch." }
        epoch: { type: integer, format: int32, description: Rises each time the engine starts. }
        emitted_at: { $ref: "#/components/schemas/TimestampMs", description: "When the engine sent it, or 0 if unknown." }
    PortfolioLiquidation:
      type: object
      description: The news that the account's cross-margin positions were closed by force.
      required: [account_id, closures, equity_before, equity_after, sequence, epoch, emitted_at]
      properties:
        account_id: { type: string, description: The account. }
        closures:
          { type: array, items: { $ref: "#/components/schemas/PortfolioLiquidationClosure" }, description: One entry a market. }
        equity_before: { $ref: "#/components/schemas/Decimal", description: Equity before. }
        equity_after: { $ref: "#/components/schemas/Decimal", description: Equity after. }
        sequence: { type: integer, format: int64, description: "The engine's number for the event, within its epoch." }
        epoch: { type: integer, format: int32, description: Rises each time the engine starts. }
        emitted_at: { $ref: "#/components/schemas/TimestampMs", description: "When the engine sent it, or 0 if unknown." }
    PortfolioLiquidationClosure:
      type: object
      description: A position closed in a liquidation.
      required: [market_id, position_size_closed, settlement_price, settlement_amount]
      properties:
        market_id: { type: string, description: The market. }
        position_size_closed: { $ref: "#/components/schemas/Decimal", description: "The size closed, without sign." }
        settlement_price: { $ref: "#/components/schemas/Decimal", description: The mark price that it closed at. }
        settlement_amount: { $ref: "#/components/schemas/Decimal", description: "The change in collateral, net of fees." }
