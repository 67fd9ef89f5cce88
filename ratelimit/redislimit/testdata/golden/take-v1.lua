-- Decides one request for marrow's redislimit.
--
-- ARGV: the cost (pair), then for each policy one of
--   f or s, window, the most that may be in use for the request to fit (pair)
--   b, the most debt at which it fits (span), its cost (span), one microsecond (pair)
-- A span is whole microseconds (pair) and a fraction of one (pair).
--
-- Reply: 1 if it spent, how far the clock is behind the last request, then for
-- each policy a bucket's debt (span) or a window's use (pair) and two ages.

local key, BASE = KEYS[1], 1e15

local function add(ah, al, bh, bl) -- b may be negated
  local low = al + bl
  if low >= BASE then return ah + bh + 1, low - BASE end
  if low < 0 then return ah + bh - 1, low + BASE end
  return ah + bh, low
end

local function arg(i) return tonumber(ARGV[i]) end

-- Negative, zero or positive as the pair is below, at or above the one in ARGV.
local function compare(high, low, i)
  if high ~= arg(i) then return high - arg(i) end
  return low - arg(i + 1)
end

local function numbers(text, count)
  local list = {}
  for digits in string.gmatch(text or '', '%d+') do list[#list + 1] = tonumber(digits) end
  if #list ~= count then error('DAMAGED state') end
  return list
end

local seen = {}
local function stamp(policy, i)
  local field = policy .. ':' .. i
  seen[field] = seen[field] or numbers(redis.call('HGET', key, field), 3)
  return seen[field]
end

-- The first i in [from, to) that passes the test, or to. It is usually near from.
local function search(from, to, test)
  local step = 1
  while from + step - 1 < to and not test(from + step - 1) do
    from, step = from + step, step * 2
  end
  to = math.min(to, from + step - 1)
  while from < to do
    local middle = math.floor((from + to) / 2)
    if test(middle) then to = middle else from = middle + 1 end
  end
  return from
end

local starts, next_arg = {}, 3
while ARGV[next_arg] do
  starts[#starts + 1] = next_arg
  next_arg = next_arg + (ARGV[next_arg] == 'b' and 11 or 4)
end

local stored = redis.call('HGET', key, 's')
local s = numbers(stored or string.rep('0 ', 1 + 4 * #starts), 1 + 4 * #starts)
local time = redis.call('TIME')
local clock = time[1] * 1000000 + time[2]
local now = math.max(clock, s[1])
local idle = now - s[1]
local nh, nl = arg(1), arg(2)
local spend = nh + nl > 0

-- Bring each policy up to now, and see whether the request fits. Its numbers
-- start at s[j], and those of its reply at reply[j + 1].
local reply, heads = {0, now - clock}, {}
for policy, a in ipairs(starts) do
  local j, kind, over = 4 * policy - 2, ARGV[a]
  local high, low, third, fourth = s[j], s[j + 1], 0, 0
  if kind == 'b' then
    high, low = add(high, low, -math.floor(idle / BASE), -(idle % BASE))
    if high < 0 then high, low = 0, 0 else third, fourth = s[j + 2], s[j + 3] end
    over = compare(high, low, a + 1)
    if over == 0 then over = compare(third, fourth, a + 3) end
  elseif kind == 'f' then
    third = now - s[j + 2]
    if third >= arg(a + 1) or high + low == 0 then high, low, third = 0, 0, 0 end
    over, fourth = compare(high, low, a + 2), third
  else
    local window, stop = arg(a + 1), s[j + 3]
    local function since(i)
      if i == stop then return 0, 0 end
      return add(s[j], s[j + 1], -stamp(policy, i)[2], -stamp(policy, i)[3])
    end
    heads[policy] = search(s[j + 2], stop, function(i) return now - stamp(policy, i)[1] < window end)
    high, low = since(heads[policy])
    over, third = compare(high, low, a + 2), idle
    if over > 0 then
      local fits = search(heads[policy] + 1, stop, function(i)
        local h, l = since(i)
        return compare(h, l, a + 2) <= 0
      end)
      fourth = now - stamp(policy, fits - 1)[1]
    end
  end
  reply[j + 1], reply[j + 2], reply[j + 3], reply[j + 4] = high, low, third, fourth
  spend = spend and over <= 0
end

if spend then
  local state, write, drop = {string.format('%.0f', now)}, {'s', ''}, {}
  for policy, a in ipairs(starts) do
    local j, kind = 4 * policy - 2, ARGV[a]
    local high, low, third, fourth = reply[j + 1], reply[j + 2], reply[j + 3], reply[j + 4]
    if kind == 'b' then
      high, low = add(high, low, arg(a + 5), arg(a + 6))
      third, fourth = add(third, fourth, arg(a + 7), arg(a + 8))
      if compare(third, fourth, a + 9) >= 0 then
        third, fourth = add(third, fourth, -arg(a + 9), -arg(a + 10))
        high, low = add(high, low, 0, 1)
      end
      reply[j + 1], reply[j + 2], reply[j + 3], reply[j + 4] = high, low, third, fourth
    elseif kind == 'f' then
      high, low = add(high, low, nh, nl)
      reply[j + 1], reply[j + 2] = high, low
      third, fourth = now - third, 0
    else
      reply[j + 1], reply[j + 2] = add(high, low, nh, nl)
      reply[j + 3] = 0
      write[#write + 1] = policy .. ':' .. s[j + 3]
      write[#write + 1] = string.format('%.0f %.0f %.0f', now, s[j], s[j + 1])
      -- Old stamps go a few at a time, so that no call holds up the server.
      third, fourth = math.min(heads[policy], s[j + 2] + 64), s[j + 3] + 1
      for i = s[j + 2], third - 1 do drop[#drop + 1] = policy .. ':' .. i end
      high, low = add(s[j], s[j + 1], nh, nl)
    end
    state[policy + 1] = string.format('%.0f %.0f %.0f %.0f', high, low, third, fourth)
  end
  reply[1], write[2] = 1, table.concat(state, ' ')
  redis.call('HSET', key, unpack(write))
  if #drop > 0 then redis.call('HDEL', key, unpack(drop)) end
end

if spend or stored and redis.call('PTTL', key) == -1 then
  local refill = 0
  for policy, a in ipairs(starts) do
    local j = 4 * policy - 1
    if ARGV[a] == 'b' then
      refill = math.max(refill, reply[j] * BASE + reply[j + 1] + math.min(1, reply[j + 2] + reply[j + 3]))
    elseif reply[j] + reply[j + 1] > 0 then
      refill = math.max(refill, arg(a + 1) - reply[j + 2])
    end
  end
  redis.call('PEXPIRE', key, string.format('%.0f', math.min(math.ceil((now - clock + refill) / 1000), 9e18)))
end
return reply
