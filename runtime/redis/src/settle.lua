-- Ends holds, and debits what the server has charged.
--
-- KEYS: as for the hold script.
-- ARGV: the cost to debit, the least time until the bucket is full (after a 429), then the holds that have ended.
local HOLD_LASTS = 2e6
local time = redis.call('TIME')
local now = time[1] * 1e6 + time[2]
local state = redis.call('HMGET', KEYS[1], 'full_at', 'held')
local full_at = math.max(math.max(tonumber(state[1]) or 0, now) + ARGV[1], now + ARGV[2])
local held = tonumber(state[2]) or 0
for index = 3, #ARGV do
  held = held - redis.call('ZREM', KEYS[2], ARGV[index]) * string.match(ARGV[index], '%d+$')
end
redis.call('HSET', KEYS[1], 'full_at', full_at, 'held', math.max(held, 0))
for _, key in ipairs(KEYS) do
  redis.call('PEXPIRE', key, math.ceil((full_at - now + math.max(held, 0) + HOLD_LASTS) / 1e3))
end
return 0
