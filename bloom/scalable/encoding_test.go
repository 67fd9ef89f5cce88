package scalable

import (
	"bytes"
	"errors"
	"io"
	"math"
	"slices"
	"testing"
	"testing/iotest"

	"github.com/marrow/marrow/bloom/internal/table"
	"github.com/marrow/marrow/internal/rdb"
	"github.com/marrow/marrow/internal/rdb/rdbtest"
	"github.com/marrow/marrow/internal/testkit"
)

func payloadOf(f *Filter) []byte { return testkit.Must(f.MarshalBinary()) }

// refuse checks that both decoders of payloads give want and change nothing.
func refuse(t *testing.T, what string, payload []byte, want error) {
	t.Helper()
	f := filled(1, 0.1, 2, 1)
	before := payloadOf(f)
	_, streamErr := f.ReadFrom(bytes.NewReader(payload))
	if err := f.UnmarshalBinary(payload); !errors.Is(err, want) || !errors.Is(streamErr, want) || !bytes.Equal(payloadOf(f), before) {
		t.Errorf("%s: errors %v and %v, want %v", what, err, streamErr, want)
	}
}

func TestStoredGolden(t *testing.T) {
	fixed, keys := testkit.Must(NewFixed(500, 3)), testkit.Keys(1, 50)
	if err := fixed.AddStringBatch(nil, keys); err != nil {
		t.Fatal(err)
	}
	for name, f := range map[string]*Filter{"grown.dump": filled(10, 0.01, 2, 50), "fixed.dump": fixed} {
		var loaded Filter
		data := testkit.Golden(t, name, testkit.Must(f.AppendBinary([]byte("before")))[len("before"):])
		err := loaded.UnmarshalBinary(data)
		clear(data) // the filter has its own copy
		if err != nil || share(&loaded, keys) != 1 || loaded.Info() != f.Info() {
			t.Errorf("%s: loaded %+v, error %v", name, loaded.Info(), err)
		}
	}
}

// compressed is a filter of 64 set bits as a server with LZF may write it.
func compressed() []byte {
	f := testkit.Must(NewFixed(64, 1))
	plain := []byte{8, 0, 0, 0, 0, 0, 0, 0, 0}
	lzf := []byte{0xc3, 4, 8, 0, 0xff, 5 << 5, 0} // one literal byte, then seven from one back
	return rdbtest.Seal(bytes.Replace(rdbtest.Body(payloadOf(f)), append([]byte{5}, plain...), append([]byte{5}, lzf...), 1))
}

func TestStoredStreamHoldsSeveralFilters(t *testing.T) {
	all := [][]byte{payloadOf(filled(1, 0.1, 2, 20)), payloadOf(filled(200_000, 0.01, 2, 100)), compressed()}
	r := iotest.DataErrReader(iotest.HalfReader(bytes.NewReader(slices.Concat(all...))))
	var f, want Filter
	for i, payload := range all {
		n, err := f.ReadFrom(r)
		err = errors.Join(err, want.UnmarshalBinary(payload))
		if err != nil || n != int64(len(payload)) || !bytes.Equal(payloadOf(&f), payloadOf(&want)) {
			t.Fatalf("filter %d: read %d bytes of %d, error %v", i, n, len(payload), err)
		}
	}
	if !bytes.Equal(f.layers[0].data, bytes.Repeat([]byte{0xff}, 8)) {
		t.Errorf("the compressed layer is %x", f.layers[0].data)
	}
	if _, err := f.ReadFrom(r); !errors.Is(err, io.EOF) {
		t.Errorf("at the end: error %v", err)
	}
}

func TestStoredDamageIsRefused(t *testing.T) {
	valid := payloadOf(filled(2, 0.01, 2, 5))
	body := rdbtest.Body(valid)
	var f Filter
	for n := range valid {
		refuse(t, "a short payload", valid[:n], ErrCorrupt)
		flipped := slices.Clone(valid)
		flipped[n] ^= 1 << (n % 8)
		if _, err := f.ReadFrom(bytes.NewReader(flipped)); err == nil {
			t.Errorf("a flipped bit in byte %d of a stream was not noticed", n)
		}
		for _, data := range [][]byte{flipped, rdbtest.Seal(body[:min(n, len(body)-1)]), rdbtest.Seal(append(slices.Clone(body), 0))} {
			if err := f.UnmarshalBinary(data); !errors.Is(err, ErrCorrupt) {
				t.Errorf("%x: error %v", data, err)
			}
		}
	}
	withID := func(id uint64) []byte {
		return rdbtest.Seal(append(rdb.AppendLength([]byte{rdb.TypeModule}, id), body[10:]...))
	}
	refuse(t, "another module", withID(moduleID+1<<20), ErrWrongType)
	refuse(t, "a later module version", withID(moduleID+1), ErrUnsupported)
	refuse(t, "a later RDB version", rdbtest.WithVersion(valid, 81), ErrUnsupported)
	for _, typ := range []string{"string", "list", "set", "hash", "zset"} {
		refuse(t, "a "+typ, rdbtest.Dumps(t, typ)[0].Payload, ErrWrongType)
	}
}

// claiming returns l's bits under the parameters of another layer.
func claiming(l, parameters layer) layer {
	parameters.bits, parameters.data = l.bits, l.data
	return parameters
}

func TestStoredInJSON(t *testing.T) {
	f := filled(10, 0.01, 2, 50)
	if loaded := testkit.ViaJSON(t, f, ErrCorrupt); !bytes.Equal(payloadOf(loaded), payloadOf(f)) {
		t.Errorf("%v came back as %v", f, loaded)
	}
	if _, err := new(Filter).MarshalText(); !errors.Is(err, ErrInvalid) {
		t.Errorf("a zero value: error %v", err)
	}
}

// Old releases round the bits up to a power of two, and raise the capacity to match.
// Their C library's logarithm may be off in its last bit.
func TestStoredSizingOfOtherServersLoads(t *testing.T) {
	for _, toward := range []float64{0, math.Inf(1)} {
		f := filled(1000, 0.01, 2, 0)
		l := &f.layers[0]
		f.options, l.log2, l.bits, l.data = 0, 14, 1<<14, make([]byte, 1<<11)
		l.bitsPerKey = math.Nextafter(l.bitsPerKey, toward)
		l.capacity = uint64(float64(l.bits) / l.bitsPerKey)
		if err := new(Filter).UnmarshalBinary(payloadOf(f)); err != nil {
			t.Error(err)
		}
	}
}

func TestStoredClaimsAreChecked(t *testing.T) {
	for what, c := range map[string]struct {
		spoil func(f *Filter, l *layer)
		want  error
	}{
		"an unknown option":        {func(f *Filter, _ *layer) { f.options |= 16 }, ErrUnsupported},
		"a huge expansion":         {func(f *Filter, _ *layer) { f.expansion = 1 << 31 }, ErrUnsupported},
		"growth by 0":              {func(f *Filter, _ *layer) { f.expansion = 0 }, ErrCorrupt},
		"too many layers":          {func(f *Filter, _ *layer) { f.layers = slices.Repeat(f.layers, maxLayers+2) }, ErrTooLarge},
		"no bits":                  {func(_ *Filter, l *layer) { l.bits, l.data = 0, nil }, ErrCorrupt},
		"bits beyond the bytes":    {func(_ *Filter, l *layer) { l.bits++ }, ErrCorrupt},
		"a modulus beyond them":    {func(_ *Filter, l *layer) { l.log2 = 8 }, ErrCorrupt},
		"a modulus of 2^64":        {func(_ *Filter, l *layer) { l.log2 = 64 }, ErrCorrupt},
		"no hashes":                {func(_ *Filter, l *layer) { l.hashes, l.bitsPerKey = 0, 0 }, ErrCorrupt},
		"a hash too many":          {func(_ *Filter, l *layer) { l.hashes++ }, ErrCorrupt},
		"a billion hashes":         {func(_ *Filter, l *layer) { l.hashes, l.bitsPerKey = 1e9, (1e9-0.5)/ln2 }, ErrCorrupt},
		"a NaN rate":               {func(_ *Filter, l *layer) { l.errorRate = math.NaN() }, ErrCorrupt},
		"a rate far too low":       {func(_ *Filter, l *layer) { l.errorRate = 1e-300 }, ErrCorrupt},
		"a rate too high":          {func(_ *Filter, l *layer) { l.errorRate = 0.1 }, ErrCorrupt},
		"a key too many":           {func(_ *Filter, l *layer) { l.capacity = 12 }, ErrCorrupt},
		"too few bits for a rate":  {func(_ *Filter, l *layer) { *l = claiming(*l, plan(10, 1e-300)) }, ErrCorrupt},
		"a fixed layer that grows": {func(_ *Filter, l *layer) { *l = claiming(*l, planFixed(l.bits, 1000)) }, ErrCorrupt},
		"no capacity":              {func(_ *Filter, l *layer) { l.capacity, l.items = 0, 0 }, ErrCorrupt},
		"items beyond capacity":    {func(_ *Filter, l *layer) { l.items = 11 }, ErrCorrupt},
		"items beyond the bits":    {func(_ *Filter, l *layer) { l.items, l.capacity = 1<<40, 1<<40 }, ErrCorrupt},
		"a terabyte in 16 bytes":   {func(_ *Filter, l *layer) { l.bits = 1 << 43 }, nil},
	} {
		f := filled(10, 0.01, 2, 3)
		c.spoil(f, &f.layers[0])
		payloadErr, chunksErr := c.want, c.want
		if c.want == nil {
			payloadErr, chunksErr = ErrCorrupt, ErrTooLarge
		}
		refuse(t, what, payloadOf(f), payloadErr)
		if _, err := FromChunks(f.Chunks()); !errors.Is(err, chunksErr) {
			t.Errorf("%s in chunks: error %v, want %v", what, err, chunksErr)
		}
	}
}

func TestStoredChunksMustAllBeThere(t *testing.T) {
	f := filled(10, 0.01, 1, 40)
	all := collect(f.Chunks())
	header, first := all[0].data, all[1]
	bad := [][]chunk{
		nil,
		{all[0], {first.cursor + int64(len(all[2].data)), slices.Concat(first.data, all[2].data)}}, // spans two layers
		slices.Concat([]chunk{{1, slices.Concat([]byte{header[0] + 1}, header[1:])}}, all[1:]),     // items do not add up
		{{1, make([]byte, filterHeaderSize)}},                                                      // no layers
	}
	for i, c := range all {
		cut, swapped := slices.Clone(all), slices.Clone(all)
		cut[i].data = c.data[:len(c.data)-1]
		next := (i + 1) % len(all)
		swapped[i], swapped[next] = all[next], c
		bad = append(bad, cut, swapped, slices.Delete(slices.Clone(all), i, i+1), slices.Insert(slices.Clone(all), i, c))
	}
	for n := range header {
		bad = append(bad, slices.Concat([]chunk{{1, header[:n]}}, all[1:]))
	}
	for i, chunks := range bad {
		if f, err := FromChunks(replay(chunks...)); f != nil || !errors.Is(err, ErrCorrupt) {
			t.Errorf("case %d: error %v", i, err)
		}
	}

	// A server may cut chunks smaller, and a client may reuse its buffer.
	loaded, err := FromChunks(func(yield func(int64, []byte) bool) {
		yield(1, header)
		buffer, cursor := make([]byte, 5), int64(1)
		for _, c := range all[1:] {
			for piece := range slices.Chunk(c.data, len(buffer)) {
				cursor += int64(len(piece))
				yield(cursor, buffer[:copy(buffer, piece)])
			}
		}
		yield(0, nil)
	})
	if err != nil || !bytes.Equal(payloadOf(loaded), payloadOf(f)) {
		t.Errorf("small chunks gave another filter, or error %v", err)
	}
}

func TestChunksAllowWritesAndBreaks(t *testing.T) {
	f, rounds := filled(10, 0.01, 2, 25), 0
	for range f.Chunks() {
		break
	}
	loaded, err := FromChunks(func(yield func(int64, []byte) bool) {
		for cursor, data := range f.Chunks() {
			rounds++
			if f.AddStringBatch(nil, testkit.Keys(2, 100*rounds)) != nil || !yield(cursor, data) {
				return
			}
			clear(data)
		}
	})
	if keys := testkit.Keys(1, 25); err != nil || share(loaded, keys) != 1 || share(f, keys) != 1 {
		t.Errorf("earlier keys are missing, or error %v", err)
	}
}

func TestMemoryFollowsTheBytesRead(t *testing.T) {
	const slack = 200 << 10
	boaster := filled(10, 0.01, 2, 0)
	boaster.layers[0].bits = 8 * table.MaxBytes
	chunks := collect(boaster.Chunks())
	lead, _, _ := bytes.Cut(payloadOf(boaster), append([]byte{5, 16}, make([]byte, 16)...))
	boast := rdbtest.Seal(rdb.AppendLength(append(lead, 5), table.MaxBytes))
	if got := testkit.Allocated(func() {
		refuse(t, "a string of the largest size", boast, ErrCorrupt)
		if _, err := FromChunks(replay(chunks...)); !errors.Is(err, ErrCorrupt) {
			t.Errorf("a layer of the largest size: error %v", err)
		}
	}); got > slack {
		t.Errorf("tiny inputs allocated %d bytes", got)
	}

	f := filled(2_000_000, 0.01, 2, 0)
	payload := payloadOf(f)
	if got := testkit.Allocated(func() { testkit.Must(f.ReadFrom(bytes.NewReader(payload))) }); got > uint64(2*len(payload)+slack) {
		t.Errorf("reading %d bytes allocated %d", len(payload), got)
	}
	if got := testkit.Allocated(func() { testkit.Must(f.WriteTo(io.Discard)) }); got > slack {
		t.Errorf("writing allocated %d bytes", got)
	}
}

func TestStreamErrorsArePassedOn(t *testing.T) {
	broken, f := errors.New("broken"), filled(10, 0.01, 2, 20)
	payload := payloadOf(f)
	for at := range payload {
		n, err := f.ReadFrom(io.MultiReader(bytes.NewReader(payload[:at]), iotest.ErrReader(broken)))
		if n != int64(at) || !errors.Is(err, broken) || errors.Is(err, ErrCorrupt) {
			t.Errorf("read %d bytes of %d, error %v", n, at, err)
		}
	}
	r, w := io.Pipe()
	go func() {
		_, _ = io.CopyN(io.Discard, r, 60) // a failure shows in the count below
		r.CloseWithError(broken)
	}()
	if n, err := f.WriteTo(w); n != 60 || !errors.Is(err, broken) {
		t.Errorf("wrote %d bytes, error %v", n, err)
	}
}

// exercise checks a filter that a decoder accepted.
func exercise(t *testing.T, f *Filter) {
	var again Filter
	if err := errors.Join(check(f), again.UnmarshalBinary(payloadOf(f))); err != nil {
		t.Fatal(err)
	}
	if chunked, err := FromChunks(again.Chunks()); err != nil || !bytes.Equal(payloadOf(chunked), payloadOf(f)) {
		t.Fatalf("a round trip changed the filter, or error %v", err)
	}
	if f.expansion > 8 {
		f.options |= neverGrows // a next layer might rightly be huge
	}
	if _, err := f.AddString("key"); err == nil && !f.ContainsString("key") {
		t.Fatal("a key is absent after Add")
	}
}

func FuzzPayload(f *testing.F) {
	f.Add(rdbtest.Body(compressed()))
	for _, r := range records(f, "filter") {
		if n := len(r.Dump); n > 0 && n < 500 {
			f.Add(rdbtest.Body(r.Dump))
		}
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		var loaded, streamed Filter
		payload := rdbtest.Seal(body)
		err := loaded.UnmarshalBinary(payload)
		n, streamErr := streamed.ReadFrom(bytes.NewReader(payload))
		if (err == nil) != (streamErr == nil && n == int64(len(payload))) {
			t.Fatalf("UnmarshalBinary gave %v, and ReadFrom %v after %d bytes", err, streamErr, n)
		}
		if err == nil {
			exercise(t, &loaded)
			exercise(t, &streamed)
		}
	})
}

func FuzzFromChunks(f *testing.F) {
	for _, seed := range []*Filter{filled(1, 0.1, 0, 1), filled(2, 0.01, 2, 5)} {
		f.Add(seed.header(), make([]byte, seed.Size()), uint8(7), int8(0))
	}
	f.Fuzz(func(t *testing.T, header, data []byte, size uint8, skew int8) {
		chunks, cursor := []chunk{{1, header}}, int64(1)
		for piece := range slices.Chunk(data, int(size)+1) {
			cursor += int64(len(piece)) + int64(skew)
			chunks = append(chunks, chunk{cursor, piece})
		}
		if loaded, err := FromChunks(replay(chunks...)); err == nil {
			if !bytes.Equal(loaded.header(), header) || loaded.Size() != len(data) {
				t.Fatalf("loaded %d bytes under the header %x", loaded.Size(), loaded.header())
			}
			exercise(t, loaded)
		}
	})
}
