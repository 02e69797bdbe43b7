-- Sets budget aside for one process's waiting calls, as many as fit, in order.
--
-- KEYS: the bucket's hash, and its holds, scored by when they expire.
-- ARGV: the process's id, then each call's hold as "<id>:<cost>".
-- Returns the wait of the next call to fit, when to ask again, and then each granted call's wait.
--
-- Everything is in microseconds. A cost is the time that the bucket takes to refill it, so a full bucket is a second.
local FULL, HOLD_LASTS, LEAST_RETRY, LATE_AFTER = 1e6, 2e6, 5e3, 250e3
local time = redis.call('TIME')
local now = time[1] * 1e6 + time[2]
local state = redis.call('HMGET', KEYS[1], 'full_at', 'held', 'line')
local full_at, held = math.max(tonumber(state[1]) or 0, now), tonumber(state[2]) or 0
local function cost_of(hold) return tonumber(string.match(hold, '%d+$')) end

-- A hold that was never settled may have been spent.
for _, hold in ipairs(redis.call('ZRANGEBYSCORE', KEYS[2], '-inf', now)) do
  redis.call('ZREM', KEYS[2], hold)
  held, full_at = math.max(held - cost_of(hold), 0), full_at + cost_of(hold)
end

-- Each process that found no room has one call in line, which those behind it must leave room for.
local line, place, ahead, all = {}, nil, nil, 0
for entry, id, need, back_at in string.gmatch(state[3] or '', '((%x+):(%d+):(%d+))') do
  if id == ARGV[1] then
    place, ahead = #line + 1, all
  elseif now < back_at + LATE_AFTER then
    line[#line + 1], all = entry, all + need
  end
end

local answer = {0, 0}
for index = 2, #ARGV do
  local cost = cost_of(ARGV[index])
  local need = math.min(cost, FULL)
  local over = held + (ahead or all) + need - FULL
  if over > 0 then
    local retry = math.max(math.min(over, FULL), LEAST_RETRY)
    table.insert(line, place or #line + 1, string.format('%s:%d:%d', ARGV[1], need, now + retry))
    answer[1], answer[2] = over + full_at - now, retry
    break
  end
  -- The calls that are held may all land together, so this one leaves once the bucket has refilled for all of them.
  local wait = math.max(held + need + full_at - now - FULL, 0)
  redis.call('ZADD', KEYS[2], now + wait + HOLD_LASTS, ARGV[index])
  answer[1], answer[#answer + 1] = wait, wait
  held, place, ahead = held + cost, nil, nil
end

redis.call('HSET', KEYS[1], 'full_at', full_at, 'held', held, 'line', table.concat(line, ' '))
for _, key in ipairs(KEYS) do
  redis.call('PEXPIRE', key, math.ceil((full_at - now + held + HOLD_LASTS) / 1e3))
end
return answer
