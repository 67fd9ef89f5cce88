-- Decides or adjusts for one key of marrow's redislimit. doc.go describes the state.
--
-- Lua's numbers are exact only up to 2^53, so a count is a pair: high and low, for
-- high * 10^15 + low. A bucket's debt is a span, the time that it takes to refill:
-- whole microseconds (a pair) and a fraction (a pair) over a denominator that
-- follows from the rate. The script adds and compares, and its caller divides.
--
-- ARGV: 1     take, look, spend or refund
--       2     for how many microseconds the caller has had these policies
--       3     how many names of version 1 keys end the arguments
--       4, 5  the cost
-- then for each policy the name of its record, and
--       window: its length in microseconds, the bound (pair)
--       bucket: the bound (span), the cost (span), the denominator (pair)
-- To take or look, the bound is the most in use at which the cost fits. To spend,
-- it is the most that may be in use afterwards.
--
-- Reply: 1 if it took and else 0, how far the clock is behind the last change, then
-- for each policy a bucket's debt (span), or a window's use (pair) and two ages.
-- Or else 2, and the numbers of the version 1 keys that must be imported first.

local key, op = KEYS[1], ARGV[1]
local BASE = 1e15
local LAST_TIME = 9e18 -- some 280,000 years on
local MAX_DELETIONS = 64 -- of stamps at either end of a log, so that no call holds up the server

-- Where a policy's arguments start, counted from its name, and how many it has.
local WINDOW_LENGTH, WINDOW_BOUND, WINDOW_ARGS = 1, 2, 4
local BUCKET_BOUND, BUCKET_COST, BUCKET_DENOMINATOR, BUCKET_ARGS = 1, 5, 9, 11

-- Adding 0 turns digits into a number, in half the time of a call to tonumber.
local function arg(i) return ARGV[i] + 0 end

-- %d is much the faster, but on a 32-bit server it holds only 32 bits.
local RECORD = '%s %d %d %d %d %d %d %d %d\n'
if string.format('%d', 2^32) ~= '4294967296' then RECORD = string.gsub(RECORD, 'd', '.0f') end

-- Pairs and spans.

local function add(aHigh, aLow, bHigh, bLow) -- b may be negated
  local low = aLow + bLow
  if low >= BASE then return aHigh + bHigh + 1, low - BASE end
  if low < 0 then return aHigh + bHigh - 1, low + BASE end
  return aHigh + bHigh, low
end

local function less(aHigh, aLow, bHigh, bLow)
  return aHigh < bHigh or aHigh == bHigh and aLow < bLow
end

local function pairAt(i) return ARGV[i] + 0, ARGV[i + 1] + 0 end

local function spanAt(i) return {ARGV[i] + 0, ARGV[i + 1] + 0, ARGV[i + 2] + 0, ARGV[i + 3] + 0} end

local function spanLess(a, b)
  if a[1] ~= b[1] or a[2] ~= b[2] then return less(a[1], a[2], b[1], b[2]) end
  return less(a[3], a[4], b[3], b[4])
end

-- Returns a + b, or a - b if sign is -1. A result below zero is zero.
local function spanSum(a, b, sign, denominator)
  local high, low = add(a[1], a[2], sign * b[1], sign * b[2])
  local fHigh, fLow = add(a[3], a[4], sign * b[3], sign * b[4])
  if fHigh < 0 or not less(fHigh, fLow, denominator[1], denominator[2]) then -- borrow or carry
    fHigh, fLow = add(fHigh, fLow, -sign * denominator[1], -sign * denominator[2])
    high, low = add(high, low, 0, sign)
  end
  if high < 0 then return {0, 0, 0, 0} end
  return {high, low, fHigh, fLow}
end

local function elapse(debt, micros)
  local high, low = add(debt[1], debt[2], -math.floor(micros / BASE), -(micros % BASE))
  if high < 0 then return {0, 0, 0, 0} end
  return {high, low, debt[3], debt[4]}
end

-- Returns the span that the same tokens take at another rate. One over the
-- denominator stands for the same part of a token at any rate, so this is the
-- fraction (whole * old + numerator) / new, multiplied out by doubling.
local function convert(debt, old, new)
  local function times(span, n)
    local product = {0, 0, 0, 0}
    while n > 0 do
      if n % 2 == 1 then product = spanSum(product, span, 1, new) end
      span = spanSum(span, span, 1, new)
      n = math.floor(n / 2)
    end
    return product
  end
  local function timesPair(span, high, low)
    if high == 0 then return times(span, low) end
    return spanSum(times(times(span, high), BASE), times(span, low), 1, new)
  end
  local unit = {0, 0, 0, 1}
  local whole = timesPair(timesPair(unit, old[1], old[2]), debt[1], debt[2])
  local span = spanSum(whole, timesPair(unit, debt[3], debt[4]), 1, new)
  if span[1] >= BASE then return {BASE, 0, 0, 0} end -- 10^16 years
  return span
end

-- Stored state.

local function parseRecord(text)
  local a, b, c, d, e, f, g, h = string.match(text, '^(%d+) (%d+) (%d+) (%d+) (%d+) (%d+) (%d+) (%d+)$')
  if not a then error('DAMAGED state') end
  return {a + 0, b + 0, c + 0, d + 0, e + 0, f + 0, g + 0, h + 0}
end

local function parseStamp(text)
  local time, high, low = string.match(text or '', '^(%d+) (%d+) (%d+)$')
  if not time then error('DAMAGED state') end
  return {time + 0, high + 0, low + 0}
end

local stamps = {}
local function stamp(name, i) -- its time, and the total before it (pair)
  local field = name .. ':' .. i
  stamps[field] = stamps[field] or parseStamp(redis.call('HGET', key, field))
  return stamps[field]
end

-- Returns the first i in [from, to) that passes the test, or to. That is usually
-- near from, so the search gallops before it bisects.
local function search(from, to, test)
  local step = 1
  while from + step - 1 < to and not test(from + step - 1) do
    from = from + step
    step = step * 2
  end
  to = math.min(to, from + step - 1)
  while from < to do
    local middle = math.floor((from + to) / 2)
    if test(middle) then to = middle else from = middle + 1 end
  end
  return from
end

local stored = redis.call('HGET', key, 's')
local keepUntil, records = 0, {}
if stored then
  keepUntil = tonumber(string.match(stored, '^%d+\n')) or error('DAMAGED state')
  for name, text in string.gmatch(stored, '(%l%S+) ([^\n]*)') do records[name] = text end
end

local time = redis.call('TIME')
local clock = time[1] * 1000000 + time[2]
local now = clock -- or the last change, if the clock has stepped back
local lastPolicyArg = #ARGV - arg(3)
local policies, incomplete = {}, false
local at = 6
while at <= lastPolicyArg do
  local name = ARGV[at]
  local kind = string.sub(name, 1, 1)
  local source = name
  while not records[source] and string.sub(source, -1) == '+' do
    source = string.sub(source, 1, -2) -- a new bucket starts from the next slower one
  end
  local record = records[source] and parseRecord(records[source]) or {0, 0, 0, 0, 0, 0, 0, 0}
  policies[#policies + 1] = {
    name = name, kind = kind, at = at, record = record,
    high = 0, low = 0, newest = 0, blocking = 0, -- a window's use, and the times of two requests
  }
  incomplete = incomplete or not records[name]
  now = math.max(now, record[2])
  at = at + (kind == 'b' and BUCKET_ARGS or WINDOW_ARGS)
end

-- A policy without a record may have one in a version 1 key. A cluster refuses to
-- show a key of another node, and then the caller has to look.
if incomplete then
  local reply = {2}
  for i = 1, arg(3) do
    if redis.pcall('HGET', ARGV[lastPolicyArg + i], 's') then reply[#reply + 1] = i end
  end
  if #reply > 1 then return reply end
end

-- Bring each policy up to now, and see whether the cost fits.

local costHigh, costLow = pairAt(4)
local outdated = stored and incomplete -- whether the state needs writing even if nothing is spent

-- Each load function reports whether the cost fits. A record starts with when it
-- will have refilled and when it last changed; doc.go lists the other six numbers.

local function loadBucket(p)
  local r = p.record
  local debt, since = {r[3], r[4], r[5], r[6]}, r[2]
  p.denominator = {pairAt(p.at + BUCKET_DENOMINATOR)}
  if since > 0 and (r[7] ~= p.denominator[1] or r[8] ~= p.denominator[2]) then
    -- It refilled at the stored rate until the caller's policies came in.
    local changedAt = math.max(since, clock - arg(2))
    debt = convert(elapse(debt, changedAt - since), {r[7], r[8]}, p.denominator)
    since = changedAt
    outdated = outdated or op ~= 'look'
  end
  p.debt = elapse(debt, now - since)
  return not spanLess(spanAt(p.at + BUCKET_BOUND), p.debt)
end

local function loadFixed(p)
  p.high, p.low, p.newest = p.record[3], p.record[4], p.record[5]
  if now - p.newest >= arg(p.at + WINDOW_LENGTH) or p.high + p.low == 0 then
    p.high, p.low, p.newest = 0, 0, now
  end
  p.blocking = p.newest
  local boundHigh, boundLow = pairAt(p.at + WINDOW_BOUND)
  return not less(boundHigh, boundLow, p.high, p.low)
end

local function spentSince(p, i)
  if i == p.stop then return 0, 0 end
  local s = stamp(p.name, i)
  return add(p.totalHigh, p.totalLow, -s[2], -s[3])
end

-- Returns the first stamp in the window from which at most the pair was spent.
local function firstWithin(p, high, low)
  return search(p.head, p.stop, function(i) return not less(high, low, spentSince(p, i)) end)
end

local function loadSliding(p)
  local window = arg(p.at + WINDOW_LENGTH)
  p.totalHigh, p.totalLow, p.first, p.stop, p.newest = unpack(p.record, 3, 7)
  p.head = search(p.first, p.stop, function(i) return now - stamp(p.name, i)[1] < window end)
  p.high, p.low = spentSince(p, p.head)
  p.blocking = now
  local boundHigh, boundLow = pairAt(p.at + WINDOW_BOUND)
  if not less(boundHigh, boundLow, p.high, p.low) then return true end
  p.blocking = stamp(p.name, firstWithin(p, boundHigh, boundLow) - 1)[1]
  return false
end

local fits = true
for _, p in ipairs(policies) do
  local load = loadSliding
  if p.kind == 'b' then
    load = loadBucket
  elseif p.kind == 'f' then
    load = loadFixed
  end
  if not load(p) then fits = false end
end

-- Spend or refund. Writes wait until the end, since two windows of one length
-- share a record, and both must see it as it was.

local writes, deletions = {'s', ''}, {}

local function deleteStamps(p, from, to)
  for i = from, to - 1 do deletions[#deletions + 1] = p.name .. ':' .. i end
end

local function spend(p)
  if p.kind == 'b' then
    p.debt = spanSum(p.debt, spanAt(p.at + BUCKET_COST), 1, p.denominator)
    if op == 'spend' then
      local bound = spanAt(p.at + BUCKET_BOUND)
      if spanLess(bound, p.debt) then p.debt = bound end
    end
    return
  end
  local high, low = costHigh, costLow
  if op == 'spend' then
    local boundHigh, boundLow = pairAt(p.at + WINDOW_BOUND)
    local freeHigh, freeLow = add(boundHigh, boundLow, -p.high, -p.low)
    if less(freeHigh, freeLow, high, low) then high, low = freeHigh, freeLow end
  end
  p.high, p.low = add(p.high, p.low, high, low)
  if p.kind == 's' and high + low > 0 then
    writes[#writes + 1] = p.name .. ':' .. p.stop
    writes[#writes + 1] = string.format('%.0f %.0f %.0f', now, p.totalHigh, p.totalLow)
    p.totalHigh, p.totalLow = add(p.totalHigh, p.totalLow, high, low)
    p.stop, p.newest = p.stop + 1, now
  end
end

local function refund(p)
  if p.kind == 'b' then
    p.debt = spanSum(p.debt, spanAt(p.at + BUCKET_COST), -1, p.denominator)
    return
  end
  local high, low = costHigh, costLow
  if less(p.high, p.low, high, low) then high, low = p.high, p.low end
  p.high, p.low = add(p.high, p.low, -high, -low)
  if p.kind == 's' then
    local stop = firstWithin(p, high, low)
    deleteStamps(p, stop, math.min(p.stop, stop + MAX_DELETIONS)) -- later requests overwrite the rest
    p.totalHigh, p.totalLow = add(p.totalHigh, p.totalLow, -high, -low)
    p.stop = stop
    if stop > p.head then p.newest = stamp(p.name, stop - 1)[1] end
  end
end

local took = op == 'take' and fits
local change
if took or op == 'spend' then
  change = spend
elseif op == 'refund' and stored then
  change = refund
end
if change then
  for _, p in ipairs(policies) do change(p) end
end

-- Store the records, and let the key live until the last of them has refilled.

local function formatRecord(p)
  local refill, a, b, c, d, e, f = 0, p.high, p.low, p.newest, 0, 0, 0
  if p.kind == 'b' then
    a, b, c, d = unpack(p.debt)
    e, f = unpack(p.denominator)
    refill = a * BASE + b + math.min(1, c + d)
  elseif p.high + p.low > 0 then
    refill = arg(p.at + WINDOW_LENGTH) - (now - p.newest)
  end
  if p.kind == 's' then
    local first = math.min(p.head, p.first + MAX_DELETIONS)
    deleteStamps(p, p.first, first)
    a, b, c, d, e = p.totalHigh, p.totalLow, first, p.stop, p.newest
  end
  local refilledAt = refill > 0 and math.min(now + refill, LAST_TIME) or 0
  return string.format(RECORD, p.name, refilledAt, now, a, b, c, d, e, f), refilledAt
end

-- A PTTL of -1 means that somebody has removed the key's expiry.
if change or outdated or (stored and redis.call('PTTL', key) == -1) then
  local lines = {keepUntil == 0 and '0\n' or string.format('%.0f\n', keepUntil)}
  local written, expiresAt = {}, keepUntil
  for _, p in ipairs(policies) do
    if not written[p.name] then
      local line, refilledAt = formatRecord(p)
      lines[#lines + 1] = line
      written[p.name] = true
      expiresAt = math.max(expiresAt, refilledAt)
    end
  end
  for name, text in pairs(records) do -- those of other limiters
    local refilledAt = not written[name] and parseRecord(text)[1]
    if refilledAt and math.max(refilledAt, keepUntil) > clock then
      lines[#lines + 1] = name .. ' ' .. text .. '\n'
      expiresAt = math.max(expiresAt, refilledAt)
    end
  end
  writes[2] = table.concat(lines)
  redis.call('HSET', key, unpack(writes))
  for from = 1, #deletions, 1000 do -- unpack has a limit
    redis.call('HDEL', key, unpack(deletions, from, math.min(from + 999, #deletions)))
  end
  local millis = math.max(0, math.ceil((math.min(expiresAt, LAST_TIME) - clock) / 1000))
  redis.call('PEXPIRE', key, string.format('%.0f', millis)) -- 0 deletes the key
end

local reply = {took and 1 or 0, now - clock, 0, 0, 0, 0}
for i, p in ipairs(policies) do
  local j = 4 * i - 1
  if p.kind == 'b' then
    reply[j], reply[j + 1], reply[j + 2], reply[j + 3] = unpack(p.debt)
  else
    reply[j], reply[j + 1], reply[j + 2], reply[j + 3] = p.high, p.low, now - p.newest, now - p.blocking
  end
end
return reply
