-- Reads a version 1 key of marrow's redislimit, and changes nothing.
--
-- ARGV: the most stamps to return for a log, then for each sliding window its
-- position among the policies, from 1.
--
-- Reply: nothing if there is no such key. Else field "s", the milliseconds that the
-- key has to live, and for each sliding window its stamps, a line each.

local key, maxStamps = KEYS[1], tonumber(ARGV[1])

local state = redis.call('HGET', key, 's')
if not state then return {} end
local numbers = {}
for digits in string.gmatch(state, '%d+') do numbers[#numbers + 1] = tonumber(digits) end

local reply = {state, redis.call('PTTL', key)}
for i = 2, #ARGV do
  local policy = tonumber(ARGV[i])
  local first, stop = numbers[4 * policy], numbers[4 * policy + 1]
  if not stop then error('DAMAGED state') end
  local function stamp(n)
    local time, before = string.match(redis.call('HGET', key, policy .. ':' .. n) or '', '^(%d+) (%d+ %d+)$')
    if not time then error('DAMAGED state') end
    return time, before
  end

  -- A longer log is thinned, so as not to hold up the server: neighbours become one
  -- stamp with the time of the last of them, which gives nothing back too early.
  local step, lines = math.max(1, math.ceil((stop - first) / maxStamps)), {}
  for n = first, stop - 1, step do
    local time, before = stamp(n)
    if step > 1 then time = stamp(math.min(n + step, stop) - 1) end
    lines[#lines + 1] = time .. ' ' .. before .. '\n'
  end
  reply[#reply + 1] = table.concat(lines)
end
return reply
