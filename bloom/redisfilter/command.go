package redisfilter

import (
	"context"
	"fmt"
	"strconv"
)

// The scripts go out whole with EVAL. They are short, and so a flushed script
// cache or a new node never costs a second round trip.
//
// Each starts with readState, and takes as its first four arguments the first
// and last byte of the trailer, and the count and witness that the handle has
// seen. Each replies with the state that it found, and one string of its own.
const readState = `local key = KEYS[1]
local marker = redis.call('GETRANGE', key, '0', '31')
local trailer = redis.call('GETRANGE', key, ARGV[1], ARGV[2])
if #trailer < 32 then trailer = string.rep('\0', 32) end
local lastBit, count = struct.unpack('>I4d', trailer, 5)
local witness = 1
if ARGV[4] ~= '0' and tonumber(ARGV[4]) ~= lastBit then
  witness = redis.call('BITFIELD_RO', key, 'GET', 'u1', ARGV[4])[1]
end
local intact = witness == 1 and count >= tonumber(ARGV[3])
local function reply(result) return {marker, trailer, witness, result} end
`

// inspectScript writes nothing. Its result is the server's identity and, on a
// node of a cluster, one byte more; or nothing, where INFO is refused.
const inspectScript = readState + `
local server, replication = redis.pcall('INFO', 'server'), redis.pcall('INFO', 'replication')
if type(server) ~= 'string' or type(replication) ~= 'string' then return reply('') end
local run = server:match('run_id:(%x%x%x%x%x%x%x%x)')
if not run then return reply('') end
local promotion = replication:match('master_replid2:(%x%x%x%x%x%x%x%x)') or '00000000'
return reply(run .. promotion .. (server:find('_mode:cluster') and 'c' or ''))`

// setScript sets the bits at the offsets ARGV[7:], and its result is each bit's
// old value as a byte. It does so in a shard that is intact and has the marker
// ARGV[6], or is being built and starts with ARGV[5]. Otherwise the result is
// empty: BITFIELD alone would allocate a lost shard again. The runs of 1,000 fit
// Lua's stack.
const setScript = readState + `
local building = marker:sub(1, 16) == ARGV[5] and marker:byte(28) == 0
if not (building or intact and marker ~= '' and marker == ARGV[6]) then return reply('') end
local runs = {}
for from = 7, #ARGV, 1000 do
  local a, n = {}, 0
  for i = from, math.min(from + 999, #ARGV) do
    a[n+1] = 'SET' a[n+2] = 'u1' a[n+3] = ARGV[i] a[n+4] = '1' n = n + 4
  end
  runs[#runs+1] = string.char(unpack(redis.call('BITFIELD', key, unpack(a))))
end
local was = table.concat(runs)
local first = was:find('\0', 1, true)
if first and trailer:byte(1) == 1 then
  redis.call('SETRANGE', key, ARGV[1], trailer:sub(1, 4) .. struct.pack('>I4d', ARGV[6+first], count + 1))
end
return reply(was)`

// resetScript replaces a shard whose marker is ARGV[5] with an empty one whose
// marker is ARGV[6], or with nothing if that is empty. ARGV[8] is the end of the
// new shard, and ARGV[7] its offset. The end is written first, so that the string
// is allocated once, or refused by a server that is out of memory. In the same
// shape, the count goes on rising whatever the builder's clock says.
const resetScript = readState + `
if marker ~= ARGV[5] then return reply('') end
if marker ~= '' then redis.call('DEL', key) end
if ARGV[6] == '' then return reply('done') end
local tail = ARGV[8]
if #tail == 32 and marker:sub(1, 16) == ARGV[6]:sub(1, 16) and count >= struct.unpack('>d', tail, 9) then
  tail = tail:sub(1, 8) .. struct.pack('>d', count + 1) .. tail:sub(17)
end
redis.call('SETRANGE', key, ARGV[7], tail)
redis.call('SETRANGE', key, '0', ARGV[6])
return reply('done')`

// amendScript writes the pairs of offset and bytes ARGV[7:], if the shard is
// intact, its marker is ARGV[5] and its trailer starts with ARGV[6].
const amendScript = readState + `
if not intact or marker ~= ARGV[5] or trailer:sub(1, #ARGV[6]) ~= ARGV[6] then return reply('') end
for i = 7, #ARGV, 2 do redis.call('SETRANGE', key, ARGV[i], ARGV[i+1]) end
return reply('done')`

// A reply is the state in which a command found its shard, and its result.
type reply struct {
	head, tail string // the bytes where the marker and the trailer should be
	witnessSet bool
	result     string
	wrote      bool // the result is of bits that were then set
}

func decimal(n uint64) string { return strconv.FormatUint(n, 10) }

// send runs a command whose reply has type T.
func send[T string | int64 | []any](ctx context.Context, f *Filter, key string, args []string) (T, error) {
	var none T
	value, err := f.do(ctx, key, args)
	if err != nil {
		return none, fmt.Errorf("redisfilter: %s: %w", args[0], err)
	}
	typed, ok := value.(T)
	if !ok {
		return none, fmt.Errorf("%w: %s gave %T, not %T", ErrCorrupt, args[0], value, none)
	}
	return typed, nil
}

// eval runs one of the scripts. Its own arguments are args, then offsets.
func (f *Filter) eval(ctx context.Context, script string, shard int, seen progress, offsets []uint32, args ...string) (reply, error) {
	key, start := f.key(shard), f.trailerStart()
	command := make([]string, 0, 8+len(args)+len(offsets))
	command = append(command, "EVAL", script, "1", key)
	command = append(command, decimal(start), decimal(start+trailerSize-1), decimal(seen.count), decimal(uint64(seen.witness)))
	command = append(command, args...)
	for _, offset := range offsets {
		command = append(command, decimal(uint64(offset)))
	}
	values, err := send[[]any](ctx, f, key, command)
	if err != nil {
		return reply{}, err
	}
	if len(values) != 4 {
		return reply{}, fmt.Errorf("%w: a script gave %d values, not 4", ErrCorrupt, len(values))
	}
	head, headOK := values[0].(string)
	tail, tailOK := values[1].(string)
	witness, witnessOK := values[2].(int64)
	result, resultOK := values[3].(string)
	if !headOK || !tailOK || !witnessOK || !resultOK || len(tail) != trailerSize {
		return reply{}, fmt.Errorf("%w: a script did not give a shard's state", ErrCorrupt)
	}
	return reply{head: head, tail: tail, witnessSet: witness == 1, result: result}, nil
}

// A bitCommand reads or sets bits of one shard. Its result is what each bit was,
// as a byte of 0 or 1, or empty if the command declined to set them.
type bitCommand func(ctx context.Context, shard int, seen memory, offsets []uint32) (reply, error)

func (f *Filter) setBits(ctx context.Context, shard int, seen memory, offsets []uint32) (reply, error) {
	expected := marker{f.shape, shard, seen.generation, whole}.encode()
	prefix := expected[:prefixSize]
	if seen.generation == seen.retired {
		expected = ""
	}
	r, err := f.eval(ctx, setScript, shard, seen.progress, offsets, prefix, expected)
	r.wrote = r.result != ""
	return r, err
}

// getBits needs no script: it reads the marker, and the half of the trailer that
// changes with each write, as 64-bit fields.
func (f *Filter) getBits(ctx context.Context, shard int, seen memory, offsets []uint32) (reply, error) {
	key := f.key(shard)
	args := make([]string, 0, 2+3*(7+len(offsets)))
	args = append(args, "BITFIELD_RO", key, "GET", "i64", "0", "GET", "i64", "64", "GET", "i64", "128", "GET", "i64", "192")
	words := markerSize / 8
	if f.hasTrailer() {
		start := 8 * f.trailerStart()
		args = append(args, "GET", "i64", decimal(start), "GET", "i64", decimal(start+64))
		words += 2
	}
	args = append(args, "GET", "u1", decimal(uint64(seen.witness)))
	for _, offset := range offsets {
		args = append(args, "GET", "u1", decimal(uint64(offset)))
	}
	values, err := send[[]any](ctx, f, key, args)
	if err != nil {
		return reply{}, err
	}
	if fields := words + 1 + len(offsets); len(values) != fields {
		return reply{}, fmt.Errorf("%w: %d values for %d fields", ErrCorrupt, len(values), fields)
	}

	const stateSize = markerSize + trailerSize
	b := make([]byte, stateSize, stateSize+1+len(offsets))
	for i, value := range values {
		field, ok := value.(int64)
		switch {
		case !ok:
			return reply{}, fmt.Errorf("%w: a bit field came as %T, not int64", ErrCorrupt, value)
		case i < words:
			be.PutUint64(b[8*i:], uint64(field))
		default:
			b = append(b, byte(field))
		}
	}
	all := string(b)
	return reply{
		head:       all[:markerSize],
		tail:       all[markerSize:stateSize],
		witnessSet: seen.witness == 0 || all[stateSize] == 1,
		result:     all[stateSize+1:],
	}, nil
}

// head returns the bytes where a shard's marker should be: none if it is missing.
func (f *Filter) head(ctx context.Context, shard int) (string, error) {
	key := f.key(shard)
	return send[string](ctx, f, key, []string{"GETRANGE", key, "0", decimal(markerSize - 1)})
}

// reset replaces a shard that starts with old by an empty one with the marker m,
// stamped with server. It returns what the shard starts with afterwards.
func (f *Filter) reset(ctx context.Context, old string, m marker, server identity) (head string, err error) {
	offset, end := f.trailerStart()-1, "\x00"
	if f.hasTrailer() {
		offset = f.trailerStart()
		end = trailer{count: firstCount(f.lastSeen(m.shard).count), stamp: server}.encode()
	}
	r, err := f.eval(ctx, resetScript, m.shard, progress{}, nil, old, m.encode(), decimal(offset), end)
	if r.result != "" {
		return m.encode(), err
	}
	return r.head, err
}

// deleteIf deletes a shard if it has the marker m.
func (f *Filter) deleteIf(ctx context.Context, m marker) (deleted bool, err error) {
	r, err := f.eval(ctx, resetScript, m.shard, progress{}, nil, m.encode(), "")
	return r.result != "", err
}

// A patch is bytes to write at an offset of a shard.
type patch struct {
	offset uint64
	bytes  string
}

// amend applies the patches, if the shard has the marker m, has come as far as
// seen, and has a trailer that starts with tail. If not, the result is empty.
func (f *Filter) amend(ctx context.Context, m marker, seen progress, tail string, patches ...patch) (reply, error) {
	args := []string{m.encode(), tail}
	for _, p := range patches {
		args = append(args, decimal(p.offset), p.bytes)
	}
	return f.eval(ctx, amendScript, m.shard, seen, nil, args...)
}

func (f *Filter) delete(ctx context.Context, shard int) error {
	key := f.key(shard)
	_, err := send[int64](ctx, f, key, []string{"DEL", key})
	return err
}
