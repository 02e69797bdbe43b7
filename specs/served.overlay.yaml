# What the Nexus testnet served in October 2026, where that differs from API 0.8.1. The facts come from
# Nexus's SDKs, examples and guides. None was measured by this project.
#
# It applies alike to nexus-0.8.1.yaml and to Nexus's own 0.8.1, so a target names the `/api/v1` twin of a
# route too. An update merges, so what it replaces is removed first.
#
# - `x-nexusgen-aliases` gives other spellings that a reply may use, of a property or of an enum's values.
# - A field is `required` only where it is always served. A nullable field is listed as well, which makes it
#   a plain `Option` that reads null and absent alike.
overlay: 1.1.0
info:
  title: The Nexus Exchange API as served
  version: "2026-10"
actions:
  # ---- Hosts ----

  - description: The legacy gateway is dead, and the per-path override leads to a marketing site.
    target: $.servers[?@.url == 'https://exchange.nexus.xyz/api/exchange']
    remove: true
  - target: $.paths.*.servers
    remove: true
  - description: Sockets are under the base path, and the signing domain is salted with keccak256 of the network's name.
    target: $['x-nexus-networks'].networks
    update:
      testnet:
        ws_url: wss://api.testnet.nexus.xyz/v1
        ws_market_data_url: wss://api.testnet.nexus.xyz/v1/stream
        ws_authenticated_url: wss://api.testnet.nexus.xyz/v1/ws
        signing_domain: { salt: "0xd992b760ba3914309086be769796784454b6684e49ebfe3005bb9455433b7c8e" }
      mainnet:
        ws_url: wss://api.nexus.xyz/v1
        ws_market_data_url: wss://api.nexus.xyz/v1/stream
        ws_authenticated_url: wss://api.nexus.xyz/v1/ws
        signing_domain: { salt: "0x7beafa94c8bfb8f1c1a43104a34f72c524268aafbfe83bff17485539345c66ff" }
      local:
        signing_domain: { salt: "0x98591f89798185a27bc859ebabeeae88a1ed96bfbdf2f01b32ac97474b024894" }

  # ---- Credentials ----

  - target: $.components.securitySchemes
    update:
      agentAuth:
        type: apiKey
        in: header
        name: x-agent
        description: A registered agent key. Each request also carries a timestamp, a nonce and a secp256k1 signature.
      walletSignature:
        type: apiKey
        in: header
        name: x-wallet-signature
        description: The wallet's own EIP-712 signature of the request.
  - description: An agent key is taken wherever an HMAC key is, but it cannot manage agents or mint a legacy token.
    target: >-
      $.paths.*[?@.security[0].hmacAuth && @.operationId != 'listAgents' && @.operationId != 'createWsTokenLegacy']
    update: { security: [{ agentAuth: [] }] }
  - description: A wallet session can mint a socket token.
    target: $.paths['/ws/token'].post
    update: { security: [{ bearerAuth: [] }] }
  - description: Only the wallet can revoke an agent.
    target: $.paths['/agents/{address}'].delete.security
    remove: true
  - target: $.paths['/agents/{address}'].delete
    update: { security: [{ walletSignature: [] }] }
  - description: The list of markets is public.
    target: $.paths['/markets'].get.security
    remove: true
  - target: $.paths['/markets'].get
    update: { security: [] }
  - description: Sources differ on whether this is public, so it is signed when there is a key.
    target: $.paths['/api/v1/bridge/assets'].get
    update: { security: [{ hmacAuth: [] }, { agentAuth: [] }, {}] }
  - description: A login signature has no nonce, so it is as much a secret as the token that it buys.
    target: $.components.schemas
    update:
      LoginRequest: { properties: { signature: { format: password } } }
      LoginResponse: { required: [token, address], properties: { token: { format: password } } }
  - description: Announced, and to be required later.
    target: $.components.schemas.AgentRegistrationRequest.properties
    update:
      terms_version:
        type: integer
        format: uint32
        description: The version of the terms, which the signature then covers as `termsVersion`. The server does not accept it yet.
  - target: $.paths['/ws'].get.parameters[?@.name == 'token'].schema
    update: { format: password }

  # ---- Operations that changed ----

  - description: "`/stream` takes no token, which leaves the legacy one without a use."
    target: $.paths['/stream'].get.parameters
    remove: true
  - target: $.paths['/ws-tokens'].post
    update: { deprecated: true, description: "`/stream` no longer takes a token." }
  - description: Deposit addresses were cancelled.
    target: $.paths['/api/v1/bridge/deposit-addresses']
    remove: true
  - target: $.components.schemas['CreateBridgeDepositAddressRequest', 'BridgeDepositAddress']
    remove: true
  - description: The rate-limit guide gives these costs.
    target: $.paths['/account/rate-limit', '/api/v1/account/rate-limit'].get
    update: { x-nexus-rate-limit-weight: 0 }
  - target: $.paths['/auth/login'].post
    update: { x-nexus-rate-limit-class: login }
  - target: $.paths['/orders', '/api/v1/orders', '/orders/{order_id}', '/api/v1/orders/{order_id}'].delete
    update: { x-nexus-rate-limit-class: cancel }
  - description: A repeated `client_id` does not place a second order.
    target: $.paths['/orders', '/api/v1/orders'].post.responses
    update:
      "200":
        description: The `client_id` was used before, and this is the order that it placed, which still rests.
        content: { application/json: { schema: { $ref: "#/components/schemas/OrderResponse" } } }
      "409":
        description: The `client_id` was used before, by an order that no longer rests.
        content: { application/json: { schema: { $ref: "#/components/schemas/ApiError" } } }
  - description: One SDK expects the amended order beside its fills. The others expect it bare.
    target: $.paths['/orders/{order_id}', '/api/v1/orders/{order_id}'].patch.responses['200'].content['application/json']
    update: { x-nexusgen-envelope: order }
  - description: Candles page by time.
    target: $.paths['/markets/{market_id}/candles', '/api/v1/markets/{market_id}/candles'].get
    update:
      description: >-
        With `startTime` it gives the earliest bars from then on, and otherwise the latest.
        A bar with timestamp 0 can lead the series.
      parameters:
        - { name: startTime, in: query, description: No bar before this., schema: { $ref: "#/components/schemas/TimestampMs" } }
        - { name: endTime, in: query, description: No bar after this., schema: { $ref: "#/components/schemas/TimestampMs" } }
  - target: $.paths['/funding'].get.responses['200']
    update:
      headers:
        x-nexus-funding-oldest-ms: { description: "How far back the record reaches, in Unix milliseconds.", schema: { type: string } }
        x-nexus-funding-truncated: { description: Whether older payments are missing., schema: { type: string } }

  # ---- Bodies and replies that had no schema ----

  - target: $.paths['/orders/{order_id}', '/api/v1/orders/{order_id}'].delete.responses['200']
    update: { content: { application/json: { schema: { $ref: "#/components/schemas/Order" } } } }
  - target: $.paths['/orders', '/api/v1/orders'].delete
    update:
      description: The call succeeds even if it missed a market. Read the open orders to be sure.
      responses:
        "200": { content: { application/json: { schema: { type: array, items: { $ref: "#/components/schemas/Order" } } } } }
  - target: $.paths['/markets/{market_id}/mark-price', '/api/v1/markets/{market_id}/mark-price'].get.responses['200'].content.*
    update: { schema: { $ref: "#/components/schemas/MarkPrice" } }
  - target: $.paths['/ws/token', '/ws-tokens'].post.responses['200'].content.*
    update: { schema: { $ref: "#/components/schemas/WsToken" } }
  - target: $.paths['/keys'].post.responses['200'].content.*
    update: { schema: { $ref: "#/components/schemas/NewApiKey" } }
  - target: $.paths['/keys'].get.responses['200'].content.*
    update: { schema: { type: array, items: { $ref: "#/components/schemas/ApiKeyInfo" } } }
  - target: $.paths['/agents/register'].post.responses['200'].content.*
    update: { schema: { $ref: "#/components/schemas/AgentRegistration" } }
  - target: $.paths['/account/deposit'].post
    update:
      requestBody: { content: { application/json: { schema: { $ref: "#/components/schemas/CollateralDepositRequest" } } } }
      responses: { "200": { content: { application/json: { schema: { $ref: "#/components/schemas/DepositResponse" } } } } }
  - target: $.paths['/account/margin'].post
    update:
      requestBody: { content: { application/json: { schema: { $ref: "#/components/schemas/AdjustMarginRequest" } } } }
      responses: { "200": { content: { application/json: { schema: { $ref: "#/components/schemas/MarginAdjustment" } } } } }
  - target: $.paths['/admin/tiers'].put
    update:
      requestBody: { content: { application/json: { schema: { $ref: "#/components/schemas/TierAssignment" } } } }
      responses: { "200": { content: { application/json: { schema: { $ref: "#/components/schemas/TierAssignment" } } } } }
  - target: $.paths['/admin/tiers'].get.responses['200'].content.*
    update: { schema: { type: array, items: { $ref: "#/components/schemas/TierAssignment" } } }
  - target: $.components.responses['Unauthorized', 'InvalidWindow', 'AuthoritativeMarginUnavailable'].content.*
    update: { schema: { $ref: "#/components/schemas/ApiError" } }
  - target: $.paths.*[?@.tags[0] == 'Trading' || @.operationId == 'fetchOrder' || @.operationId == 'adjustMargin'].responses['400', '404']
    update: { content: { application/json: { schema: { $ref: "#/components/schemas/ApiError" } } } }
  - target: $.paths['/account/credit', '/api/v1/account/credit'].post.responses
    update:
      "403": { content: { application/json: { schema: { $ref: "#/components/schemas/ApiError" } } } }
      "429": { content: { application/json: { schema: { $ref: "#/components/schemas/CreditLimitError" } } } }
  - target: $.components.responses.RateLimited
    update:
      headers: { X-RateLimit-Bucket: { description: The bucket that ran out., schema: { type: string } } }
      content: { application/json: { schema: { $ref: "#/components/schemas/RateLimitError" } } }

  - target: $.components.schemas
    update:
      MarkPrice:
        type: object
        description: The price at which a market's positions are valued.
        required: [market_id, mark_price]
        properties:
          market_id: { type: string, description: The market. }
          mark_price: { $ref: "#/components/schemas/Decimal", description: The price. }
      WsToken:
        type: object
        description: A pass for one socket connection.
        required: [token]
        properties:
          token: { type: string, format: password, description: "It works once, for 60 seconds, on the host that minted it." }
      NewApiKey:
        type: object
        description: An HMAC key that was just issued. Store the secret now, for it cannot be read again.
        required: [key_id, secret]
        properties:
          key_id: { type: string, description: The key's id. }
          secret: { type: string, format: password, description: "The secret, in hex." }
      ApiKeyInfo:
        type: object
        description: An HMAC key of the wallet.
        required: [key_id, tier]
        properties:
          key_id: { type: string, description: The key's id. }
          tier: { type: string, description: Its rate-limit tier. }
      AgentRegistration:
        type: object
        description: An agent that was just registered.
        required: [agent_address, expires_at]
        properties:
          agent_address: { type: string, description: The agent key's address. }
          expires_at: { $ref: "#/components/schemas/TimestampMs", description: When the grant ends. }
      CollateralDepositRequest:
        type: object
        description: A sum of USDX to add to the collateral.
        required: [amount]
        properties:
          amount: { $ref: "#/components/schemas/Decimal", description: How much. }
      AdjustMarginRequest:
        type: object
        description: Collateral to move into or out of an isolated position.
        required: [market_id, amount, direction]
        properties:
          market_id: { type: string, description: The position's market. }
          amount: { $ref: "#/components/schemas/Decimal", description: How much. }
          direction: { title: MarginDirection, type: string, enum: [add, remove], description: Into the position or out of it. }
      MarginAdjustment:
        type: object
        description: Where the collateral is after a move.
        required: [market_id, allocated_margin, collateral]
        properties:
          market_id: { type: string, description: The position's market. }
          allocated_margin: { $ref: "#/components/schemas/Decimal", description: What the position holds. }
          collateral: { $ref: "#/components/schemas/Decimal", description: What the account holds. }
      TierAssignment:
        type: object
        description: An account and its rate-limit tier.
        required: [address, tier]
        properties:
          address: { type: string, description: The account's address. }
          tier: { type: string, description: "The tier, such as `MarketMaker`." }
      ApiError:
        type: object
        description: A refusal.
        required: [code]
        properties:
          code: { type: string, description: The code to match on., x-nexusgen-aliases: [error] }
          message: { type: string, description: "The reason, for people." }
      RateLimitError:
        type: object
        description: A refusal for want of budget.
        required: [code]
        properties:
          code: { type: string, description: The code to match on. }
          message: { type: string, description: "The reason, for people." }
          bucket: { type: string, description: The bucket that ran out. }
          tier: { type: string, description: The caller's tier. }
      CreditLimitError:
        type: object
        description: A refusal because the day's allowance of play USDX is spent.
        required: [code]
        properties:
          code: { type: string, description: The code to match on. }
          message: { type: string, description: "The reason, for people." }
          credited_today: { $ref: "#/components/schemas/Decimal", description: What the key has drawn today. }
          daily_limit: { $ref: "#/components/schemas/Decimal", description: What the key may draw in a day. }

  # ---- Orders ----

  - description: Requests and replies share one type for each of an order's enums.
    target: >-
      $.components.schemas['OrderRequest', 'Order', 'OrderHistoryEntry']
      .properties['side', 'order_type', 'time_in_force', 'status', 'stp']['type', 'enum']
    remove: true
  - target: $.components.schemas['OrderRequest', 'Order', 'OrderHistoryEntry'].properties
    update:
      side: { $ref: "#/components/schemas/Side" }
      order_type: { $ref: "#/components/schemas/OrderType" }
  - target: $.components.schemas['OrderRequest', 'Order'].properties
    update:
      time_in_force: { $ref: "#/components/schemas/TimeInForce" }
      stp: { oneOf: [{ $ref: "#/components/schemas/SelfTradePrevention" }, { type: "null" }] }
  - description: Both kinds of reply are served in one shape.
    target: $.components.schemas['Order', 'OrderHistoryEntry'].properties
    update:
      market_id: { x-nexusgen-aliases: [symbol] }
      order_type: { x-nexusgen-aliases: [type] }
      filled_qty: { x-nexusgen-aliases: [filled] }
      status: { $ref: "#/components/schemas/OrderStatus" }
      clientOrderId:
        { type: [string, "null"], description: The `client_id` that it was placed with., x-nexusgen-aliases: [client_order_id] }
      remaining: { $ref: "#/components/schemas/Decimal", description: The size not filled. }
      datetime: { type: string, description: "When it was placed, as text." }
      reduceOnly: { type: boolean, description: Whether it may only shrink a position. }
      postOnly: { type: boolean, description: Whether it may only give liquidity. }
      is_liquidation: { type: boolean, description: Whether a liquidation placed it. }
  - target: $.components.schemas.Order.properties['price', 'cancellation_reason']['$ref', 'oneOf']
    remove: true
  - description: The fills in the reply to a placement are not `Fill`s.
    target: $.components.schemas['OrderResponse', 'OrderResultOk'].properties.fills.items
    update: { $ref: "#/components/schemas/OrderMatch" }
  - target: $.components.schemas
    update:
      OrderRequest:
        properties:
          client_id:
            type: string
            minLength: 1
            maxLength: 128
            description: >-
              Your own id for the order, of 1 to 128 bytes. For a while, sending the same one again places nothing,
              and it survives an amend.
      Order:
        required:
          [id, market_id, side, order_type, quantity, filled_qty, status, time_in_force,
           price, limit_offset_bps, stp, max_slippage_bps, cancellation_reason, clientOrderId]
        properties:
          price: { oneOf: [{ $ref: "#/components/schemas/Decimal" }, { type: "null" }] }
          quantity: { x-nexusgen-aliases: [amount] }
          cancellation_reason: { oneOf: [{ $ref: "#/components/schemas/CancellationReason" }, { type: "null" }] }
          time_in_force: { x-nexusgen-aliases: [timeInForce] }
          created_at: { x-nexusgen-aliases: [timestamp] }
          updated_at: { x-nexusgen-aliases: [lastUpdateTimestamp] }
      OrderHistoryEntry:
        required: [id, market_id, side, order_type, size, filled_qty, status, price, cancellation_reason, clientOrderId]
        properties:
          size: { x-nexusgen-aliases: [amount] }
          created_at_ms: { x-nexusgen-aliases: [timestamp] }
          completed_at_ms: { x-nexusgen-aliases: [lastUpdateTimestamp] }
          account_id: { type: string, description: The owner's address. }
          timeInForce: { $ref: "#/components/schemas/TimeInForce", description: How long it could rest. }
      OrderResponse: { required: [order] }
      PreviewResponse: { required: [accepted, reject_reason, projected_post_trade_liquidation_price, expected_fill_vwap] }
      Fill:
        required: [id, order_id, market_id, side, price, size, timestamp, is_liquidation]
        properties: { order_id: { format: uuid }, side: { title: TradeSide }, taker_or_maker: { title: Liquidity } }
      OrderMatch:
        type: object
        description: A trade that an order made on entry. It carries no fee, which the `Fill` does.
        properties:
          id: { type: string, description: The trade's id. }
          price: { $ref: "#/components/schemas/Decimal", description: The price traded at. }
          quantity: { $ref: "#/components/schemas/Decimal", description: The size traded. }
          maker_order_id: { type: string, description: The order that was resting. }
          taker_order_id: { type: string, description: The order that came in. }
        additionalProperties: true
      Side:
        type: string
        description: Whether an order buys or sells.
        enum: [Buy, Sell]
        x-nexusgen-aliases: { Buy: [buy], Sell: [sell] }
      OrderType:
        type: string
        description: "The kind of order. `Limit` and `Market` act at once, and the others wait for a trigger."
        enum: [Limit, Market, StopLimit, StopMarket, TakeProfitLimit, TakeProfitMarket, TrailingStop, TrailingLimit]
        x-nexusgen-aliases:
          Limit: [limit]
          Market: [market]
          StopLimit: [stop_limit]
          StopMarket: [stop_market]
          TakeProfitLimit: [take_profit_limit]
          TakeProfitMarket: [take_profit_market]
          TrailingStop: [trailing_stop]
          TrailingLimit: [trailing_limit]
      TimeInForce:
        type: string
        description: >-
          How long an order may rest: until cancelled (`GTC`), not at all (`IOC`), or not at all and only if it fills
          whole (`FOK`). `PostOnly` rests, and is rejected if it would trade on entry.
        enum: [GTC, IOC, FOK, PostOnly]
      OrderStatus:
        type: string
        description: >-
          Where an order stands. The spellings `open`, `closed`, `canceled`, `expired` and `rejected` read as `Open`,
          `Filled`, `Cancelled`, `Expired` and `Rejected`.
        enum: [Open, PartiallyFilled, Filled, Cancelled, Expired, Rejected]
        x-nexusgen-aliases: { Open: [open], Filled: [closed], Cancelled: [canceled], Expired: [expired], Rejected: [rejected] }
      SelfTradePrevention:
        type: string
        description: >-
          What happens when an order meets another of the same account: the incoming one is cancelled, or the resting
          one is, or both shrink by the smaller's size.
        enum: [CancelNewest, CancelOldest, DecrementAndCancel]
      CancellationReason:
        description: Why an order was cancelled or rejected.
        oneOf:
          - { title: Cause, $ref: "#/components/schemas/CancellationCause" }
          - { title: Detail, $ref: "#/components/schemas/CancellationDetail" }
      CancellationCause:
        type: string
        description: A reason for cancelling that needs no more than its name.
        enum:
          [User, SlippageCap, Liquidation, Expired, MarketHalt, AmendReplace, InsufficientLiquidity, BracketClosed,
           BracketFlipped, PriceBandExceeded]
      CancellationDetail:
        type: object
        description: A reason for cancelling that comes with a value.
        properties:
          Stp: { $ref: "#/components/schemas/SelfTradePrevention", description: The self-trade rule that cancelled the order. }
        additionalProperties: true

  - description: What Nexus's own bots read on the `orders` channel. They trust only the REST read that it triggers.
    target: $.components.schemas
    update:
      OrderEvent:
        type: object
        description: A payload of the `orders` channel. One field is present, or none if the event is of another kind.
        properties:
          OrderUpdate: { $ref: "#/components/schemas/OrderUpdate", description: An order is new or has changed. }
          OrderCancelled: { $ref: "#/components/schemas/OrderCancelled", description: An order was cancelled. }
        additionalProperties: true
      OrderUpdate:
        type: object
        description: An order's new state.
        required: [order]
        properties:
          order: { $ref: "#/components/schemas/OrderBrief", description: The order. }
          epoch: { type: integer, format: uint64, description: Rises each time the engine starts. }
          sequence: { type: integer, format: uint64, description: The event's number within the epoch. }
          emitted_at: { $ref: "#/components/schemas/TimestampMs", description: When the engine sent it. }
      OrderBrief:
        type: object
        description: As much of an order as an event is sure to hold. Read the order over REST for its price and sizes.
        required: [id, market_id, side, status, client_order_id]
        properties:
          id: { type: string, description: The order's id. }
          market_id: { type: string, description: Its market., x-nexusgen-aliases: [symbol] }
          side: { $ref: "#/components/schemas/Side", description: Its side. }
          status: { $ref: "#/components/schemas/OrderStatus", description: Where it stands. }
          client_order_id:
            { type: [string, "null"], description: The `client_id` that it was placed with., x-nexusgen-aliases: [clientOrderId] }
        additionalProperties: true
      OrderCancelled:
        type: object
        description: The end of an order, by a cancel.
        required: [order_id]
        properties:
          order_id: { type: string, description: The order's id. }
        additionalProperties: true

  # ---- Market data ----

  - description: Rows get names for their columns.
    target: $.components.schemas.OrderBook.properties['bids', 'asks'].items.*
    remove: true
  - target: $.components.schemas.OrderBook.properties['bids', 'asks'].items
    update: { $ref: "#/components/schemas/PriceLevel" }
  - target: $.paths['/markets/{market_id}/candles', '/api/v1/markets/{market_id}/candles'].get.responses['200'].content.*.schema.items.*
    remove: true
  - target: $.paths['/markets/{market_id}/candles', '/api/v1/markets/{market_id}/candles'].get.responses['200'].content.*.schema.items
    update: { $ref: "#/components/schemas/Candle" }
  - description: A trade's id is not always a UUID.
    target: $.components.schemas.Trade.properties.id.format
    remove: true
  - target: $.components.schemas
    update:
      PriceLevel:
        type: array
        description: The size that rests at one price.
        prefixItems:
          - { title: price, type: number, description: The price. }
          - { title: amount, type: number, description: The size. }
      Candle:
        type: array
        description: A price bar.
        prefixItems:
          - { title: timestamp, type: integer, format: int64, description: "The bar's time, in Unix milliseconds." }
          - { title: open, type: number, description: The first price. }
          - { title: high, type: number, description: The highest price. }
          - { title: low, type: number, description: The lowest price. }
          - { title: close, type: number, description: The last price. }
          - { title: volume, type: number, description: The size traded. }
      Market:
        required:
          [market_id, base_asset, quote_asset, tick_size, lot_size, min_order_size, max_order_size, initial_margin_rate,
           maintenance_margin_rate, max_leverage, max_open_interest_notional]
        properties:
          market_id: { x-nexusgen-aliases: [id] }
          base_asset: { x-nexusgen-aliases: [base] }
          quote_asset: { x-nexusgen-aliases: [quote] }
          active: { type: boolean, description: Whether it is trading. }
          lifecycle: { type: string, description: "Its stage of life, such as `active`." }
          settle: { type: string, description: The asset that it settles in. }
          type: { type: string, description: "The kind of contract, such as `swap`." }
          contractSize: { $ref: "#/components/schemas/Decimal", description: The base asset in one contract. }
          funding_rate_cap: { $ref: "#/components/schemas/Decimal", description: The bound on the funding rate. }
          max_open_interest: { $ref: "#/components/schemas/Decimal", description: "The cap on open interest, as a size." }
          max_open_interest_notional:
            oneOf: [{ $ref: "#/components/schemas/Decimal" }, { type: "null" }]
            description: The cap on open interest, as a value.
          maker_rebate_bps: { type: number, description: The maker's fee in basis points. Negative for a rebate. }
          taker_fee_bps: { type: number, description: The taker's fee in basis points. }
          price_band_bps: { type: number, description: "How far from the mark an order may be priced, in basis points." }
          marginModes: { $ref: "#/components/schemas/MarginModes", description: The margin modes on offer. }
      MarginModes:
        type: object
        description: The ways in which a market's positions can be margined.
        properties:
          cross: { type: boolean, description: Against the whole account. }
          isolated: { type: boolean, description: Against collateral set aside. }
      MarketSummary:
        required: [market_id, volume_24h, trade_count, status, adl_event_count, last_trade_price, halt_reason, halted_at]
        properties:
          status: { title: MarketState }
          engine_mark_price: { type: number, description: The mark price. }
          tick_size: { $ref: "#/components/schemas/Decimal", description: Every price is a multiple of this. }
          lot_size: { $ref: "#/components/schemas/Decimal", description: Every size is a multiple of this. }
          min_order_size: { $ref: "#/components/schemas/Decimal", description: The smallest order. }
          max_order_size: { $ref: "#/components/schemas/Decimal", description: The largest order. }
      MarketStatus:
        required: [market_id, status, adl_event_count, halt_reason, halted_at]
        properties: { status: { title: MarketState } }
      MarketRiskParams: { required: [market_id, max_leverage, initial_margin_rate, maintenance_margin_rate] }
      AdlEventRecord: { required: [market_id, target_account, bankruptcy_price, bad_debt_absorbed_by_fund, sequence, timestamp] }
      AdlClosureRecord: { required: [account_id, position_closed, settlement_amount] }
      Ticker:
        required:
          [symbol, timestamp, datetime, high, low, bid, bidVolume, ask, askVolume, open, close, last, change, percentage,
           baseVolume, quoteVolume, markPrice, indexPrice]
      OrderBook: { required: [symbol, bids, asks, timestamp, datetime, nonce] }
      Trade:
        required: [id, symbol, price, amount, cost, side, timestamp, datetime, is_liquidation, takerOrMaker]
        properties: { side: { title: TradeSide } }
      FundingSample:
        required: [timestamp, funding_rate, premium_index, mark_price, oracle_price]
        properties: { funding_rate: { x-nexusgen-aliases: [fundingRate] } }
      StatsSnapshot: { required: [last_event_ms] }

  # ---- The account ----

  - target: $.components.schemas.Position.properties.liquidation_price['$ref']
    remove: true
  - description: These are served as numbers, and are meant to become strings.
    target: $.components.schemas.PortfolioPoint.properties['equity', 'pnl', 'volume']['$ref', 'allOf']
    remove: true
  - target: $.components.schemas.PortfolioPoint.properties['equity', 'pnl', 'volume']
    update: { type: [string, number], format: decimal }
  - description: Fees have fractions of a basis point.
    target: $.components.schemas.AccountFees.properties['maker_fee_bps', 'taker_fee_bps']
    update: { type: number }
  - target: $.components.schemas['Position', 'ClosedPosition'].properties
    update:
      market_id: { x-nexusgen-aliases: [symbol] }
      side: { title: PositionSide }
      entry_price: { x-nexusgen-aliases: [entryPrice] }
      realized_pnl: { x-nexusgen-aliases: [realizedPnl] }
  - target: $.components.schemas
    update:
      Position:
        required:
          [market_id, side, size, entry_price, unrealized_pnl, realized_pnl,
           liquidation_price, liquidation_price_error, leverage, leverage_error, notional_value, notional_value_error,
           roe, roe_error, margin_used, margin_used_error, max_leverage, max_leverage_error,
           mark_price, last_price, last_price_error, collateral, collateral_error]
        properties:
          unrealized_pnl: { x-nexusgen-aliases: [unrealizedPnl] }
          liquidation_price:
            oneOf: [{ $ref: "#/components/schemas/Decimal" }, { type: "null" }]
            description: The price at which it would be liquidated. In practice the server gives none.
            x-nexusgen-aliases: [liquidationPrice]
          notional_value: { x-nexusgen-aliases: [notional] }
          notional_value_error: { x-nexusgen-aliases: [notional_error] }
          margin_used: { x-nexusgen-aliases: [initialMargin] }
          margin_used_error: { x-nexusgen-aliases: [initialMargin_error] }
          liquidation_price_error:
            { type: [string, "null"], description: Why there is no liquidation price., x-nexusgen-aliases: [liquidationPrice_error] }
          # The rest were seen before the renames. Of their present names only `lastPrice` is known.
          margin_mode: { type: string, description: "How it is margined, such as `cross`." }
          mark_price:
            oneOf: [{ $ref: "#/components/schemas/Decimal" }, { type: "null" }]
            description: The price that it is valued at.
          last_price:
            oneOf: [{ $ref: "#/components/schemas/Decimal" }, { type: "null" }]
            description: The price of the market's latest trade.
            x-nexusgen-aliases: [lastPrice]
          last_price_error: { type: [string, "null"], description: Why there is no last price. }
          collateral:
            oneOf: [{ $ref: "#/components/schemas/Decimal" }, { type: "null" }]
            description: The collateral set aside for it, if it is isolated.
          collateral_error: { type: [string, "null"], description: Why there is no collateral figure. }
          contract_size: { $ref: "#/components/schemas/Decimal", description: The base asset in one contract. }
          opened_at: { $ref: "#/components/schemas/TimestampMs", description: When it was opened. }
          updated_at: { $ref: "#/components/schemas/TimestampMs", description: When it last changed. }
      ClosedPosition:
        required: [market_id, side, size]
        properties:
          exit_price: { x-nexusgen-aliases: [lastPrice] }
          closed_at_ms: { x-nexusgen-aliases: [lastUpdateTimestamp] }
      AccountSummary: { required: [balance, collateral, equity, available_margin, positions] }
      AccountFunding:
        required: [market_id, amount, direction, funding_rate, position_size, timestamp]
        properties: { market_id: { x-nexusgen-aliases: [symbol] }, direction: { title: FundingDirection } }
      FundsEntry:
        required: [id, kind, account, amount, asset, timestamp, status, tx_hash]
        properties:
          account: { x-nexusgen-aliases: [address] }
          asset: { x-nexusgen-aliases: [currency] }
          tx_hash: { x-nexusgen-aliases: [txid] }
          updated: { $ref: "#/components/schemas/TimestampMs", description: When it last changed. }
      DepositResponse: { required: [balance] }
      FaucetResponse: { required: [amount] }
      AgentInfo: { required: [address, label] }
      LiquidationAlert: { properties: { severity: { title: LiquidationSeverity } } }
      CancelOnDisconnectStatus: { required: [grace_secs] }
      RateLimitStatus:
        properties:
          buckets:
            type: object
            description: Each budget by name (`key`, `owner`, `order`, `cancel`). Empty on the `Unlimited` tier.
            additionalProperties: { $ref: "#/components/schemas/RateLimitBucket" }
      RateLimitBucket:
        type: object
        description: One budget, as the server counts it.
        required: [limit, remaining, reset_at_ms]
        properties:
          limit: { type: integer, description: Tokens per second. }
          remaining: { type: integer, description: Tokens left. }
          reset_at_ms: { type: integer, format: int64, description: "When it will be full, in Unix milliseconds, or 0 if it is." }

  # ---- The bridge and `/metadata` ----

  - description: Versions are served without the leading `v`.
    target: $.components.schemas.Metadata.properties.*.pattern
    remove: true
  - target: $.components.schemas
    update:
      SigningDomain:
        required: [chain_id]
        properties:
          salt: { type: string, description: "The domain's salt, in hex." }
      BridgeError: { properties: { error: { title: BridgeErrorDetail } } }
      BridgeChainAssets: { required: [chain_id] }
      BridgeAsset: { required: [contract_address], properties: { symbol: { title: BridgeToken } } }
      BridgeDeposit:
        required: [confirmations, required_confirmations, tx_hash, credited_at]
        properties:
          id: { description: "The transaction's hash and the log index, joined by a colon." }
          asset: { title: BridgeToken }
          status: { title: BridgeDepositStatus }
          log_index: { type: integer, description: Which log of the transaction holds the transfer. }

  # ---- Operations added since 0.8.1 ----
  # The list is incomplete. Where no shape is known the body or reply is plain JSON, and where no id is known
  # the id is ours. Weight 1 is the guide's default, not a marker that anyone has seen.
  # Withdrawals and transfers are left out: they move money, and for none are both credential and body known.

  - target: $.components.responses
    update:
      Untyped:
        description: JSON in a shape that Nexus has not published.
        content: { application/json: { schema: {} } }
  - target: $.components.schemas
    update:
      SetLeverageRequest:
        type: object
        description: The leverage to use in a market.
        required: [market_id, leverage]
        properties:
          market_id: { type: string, description: The market. }
          leverage: { type: integer, format: uint32, minimum: 0, description: The multiple. }
      SetMarginModeRequest:
        type: object
        description: The margin mode for the whole account.
        required: [market_id, margin_mode]
        properties:
          market_id: { type: string, description: The market that the reply reports on. It does not limit the change. }
          margin_mode: { type: string, description: "The mode, such as `cross`." }
      RenameAgentRequest:
        type: object
        description: A new name for an agent.
        required: [label]
        properties:
          label: { type: string, minLength: 1, maxLength: 32, description: "The name, of 1 to 32 characters." }
  - target: $.paths
    update:
      /whoami:
        get:
          operationId: fetchWhoami
          tags: [Authentication]
          summary: Tells whose credential this is, its tier, and whether it is an agent's.
          x-nexus-rate-limit-weight: 0
          security: [{ hmacAuth: [] }, { agentAuth: [] }]
          responses: { "200": { $ref: "#/components/responses/Untyped" } }
      /account/activity:
        get:
          operationId: fetchAccountActivity
          tags: [Account]
          summary: Lists what happened on the account, as one feed.
          x-nexus-rate-limit-weight: 5
          security: [{ hmacAuth: [] }, { agentAuth: [] }]
          parameters: [{ $ref: "#/components/parameters/Cursor" }]
          responses:
            "200":
              description: A page of entries, in a shape that Nexus has not published.
              content: { application/json: { schema: { type: array, items: {} } } }
              headers: { X-Next-Cursor: { $ref: "#/components/headers/XNextCursor" } }
      /positions/pnl:
        get:
          operationId: fetchPositionsPnl
          tags: [Positions]
          summary: Reads the profit of the account's open positions.
          x-nexus-rate-limit-weight: 5
          security: [{ hmacAuth: [] }, { agentAuth: [] }]
          responses: { "200": { $ref: "#/components/responses/Untyped" } }
      /stats/referrals:
        get:
          operationId: fetchReferralStats
          tags: [Markets]
          summary: Reads the venue's referral counts.
          description: Whether it needs a credential is not known, so it is signed when there is a key.
          x-nexus-rate-limit-weight: 5
          security: [{ hmacAuth: [] }, { agentAuth: [] }, {}]
          responses: { "200": { $ref: "#/components/responses/Untyped" } }
      /leverage:
        post:
          operationId: setLeverage
          tags: [Account]
          summary: Sets the account's leverage in one market.
          security: [{ hmacAuth: [] }, { agentAuth: [] }]
          requestBody:
            required: true
            content: { application/json: { schema: { $ref: "#/components/schemas/SetLeverageRequest" } } }
          responses: { "200": { $ref: "#/components/responses/Untyped" } }
      /account/margin-mode:
        post:
          operationId: setMarginMode
          tags: [Account]
          summary: Sets the margin mode of the whole account.
          description: It applies to every market, whichever one the body names, and converts no open position.
          security: [{ hmacAuth: [] }, { agentAuth: [] }]
          requestBody:
            required: true
            content: { application/json: { schema: { $ref: "#/components/schemas/SetMarginModeRequest" } } }
          responses: { "200": { $ref: "#/components/responses/Untyped" } }
        get:
          operationId: getMarginMode
          tags: [Account]
          summary: Reads the margin mode of the whole account.
          description: The server also takes a market, under a name that is not known, so none is sent.
          security: [{ hmacAuth: [] }, { agentAuth: [] }]
          responses: { "200": { $ref: "#/components/responses/Untyped" } }
      /agents/{address}:
        patch:
          operationId: renameAgent
          tags: [Agents]
          summary: Changes an agent's label.
          description: The server takes the wallet's signature too, but over a type that it has not published.
          security: [{ hmacAuth: [] }]
          parameters:
            - { name: address, in: path, required: true, description: The agent's address., schema: { type: string } }
          requestBody:
            required: true
            content: { application/json: { schema: { $ref: "#/components/schemas/RenameAgentRequest" } } }
          responses: { "200": { $ref: "#/components/responses/Untyped" } }
      /account/deposit-target:
        get:
          operationId: fetchDepositTarget
          tags: [Account]
          summary: Tells where to send a deposit for the account.
          security: [{ hmacAuth: [] }, { agentAuth: [] }]
          responses: { "200": { $ref: "#/components/responses/Untyped" } }
      /bridge/assets:
        get:
          operationId: fetchBridgeAssets
          tags: [Bridge]
          summary: Lists the chains that the bridge serves and what can cross on each.
          security: [{ hmacAuth: [] }, { agentAuth: [] }, {}]
          responses:
            "200":
              description: Assets by chain.
              content: { application/json: { schema: { $ref: "#/components/schemas/BridgeAssetsResponse" } } }
            "429": { $ref: "#/components/responses/RateLimited" }
      /bridge/deposits:
        get:
          operationId: fetchBridgeDeposits
          tags: [Bridge]
          summary: Lists the account's deposits from other chains, latest first.
          security: [{ hmacAuth: [] }, { agentAuth: [] }]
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
      /bridge/deposits/{id}:
        get:
          operationId: fetchBridgeDeposit
          tags: [Bridge]
          summary: Reads one of the account's deposits from another chain.
          security: [{ hmacAuth: [] }, { agentAuth: [] }]
          parameters:
            - { name: id, in: path, required: true, description: The deposit's id., schema: { type: string } }
          responses:
            "200":
              description: The deposit.
              content: { application/json: { schema: { $ref: "#/components/schemas/BridgeDeposit" } } }
            "401": { $ref: "#/components/responses/Unauthorized" }
            "404": { $ref: "#/components/responses/BridgeNotFound" }
            "429": { $ref: "#/components/responses/RateLimited" }
  - target: $.paths['/bridge/deposits', '/api/v1/bridge/deposits'].get.parameters[?@.name == 'asset'].schema
    update: { title: BridgeToken }
  - target: $.paths['/bridge/deposits', '/api/v1/bridge/deposits'].get.parameters[?@.name == 'status'].schema
    update: { title: BridgeDepositStatus }
