-- Adds records to a key of marrow's redislimit, except those that it has already.
--
-- ARGV: the milliseconds that the version 1 key has to live, then for each record
-- its name, its numbers after the first, and its stamps, a line each.

local key, millis = KEYS[1], tonumber(ARGV[1])

local stored = redis.call('HGET', key, 's') or '0\n'
local keepUntil, records = string.match(stored, '^(%d+)(\n.*)$')
if not keepUntil then error('DAMAGED state') end

-- The records stay for as long as the old key, even if they are refunded or reset.
-- Otherwise it would be imported again. The second is for the two nodes' clocks.
millis = millis + 1000
local time = redis.call('TIME')
local oldKeyEnds = time[1] * 1000000 + time[2] + millis * 1000

for i = 2, #ARGV, 3 do
  local name = ARGV[i]
  if not string.find(records, '\n' .. name .. ' ', 1, true) then
    records = records .. string.format('%s %.0f %s\n', name, oldKeyEnds, ARGV[i + 1])
    local n = 0
    for stamp in string.gmatch(ARGV[i + 2], '[^\n]+') do
      redis.call('HSET', key, name .. ':' .. n, stamp)
      n = n + 1
    end
  end
end

redis.call('HSET', key, 's', string.format('%.0f', math.max(tonumber(keepUntil), oldKeyEnds)) .. records)
if redis.call('PTTL', key) < millis then
  redis.call('PEXPIRE', key, string.format('%.0f', math.min(millis, 9e18)))
end
return 1
