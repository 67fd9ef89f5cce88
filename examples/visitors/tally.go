package main

import (
	"maps"
	"slices"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/marrow/marrow/bitmap"
	"github.com/marrow/marrow/bloom"
	"github.com/marrow/marrow/hll"
)

// A date counts days from 1 January 1970.
type date uint32

const secondsInDay = 24 * 60 * 60

func (d date) String() string { return time.Unix(int64(d)*secondsInDay, 0).UTC().Format(time.DateOnly) }

type day struct {
	requests uint64
	visitors hll.Sketch
	arrivals list // a hash of each request's visitor
}

// A tally sums up log entries, in whatever order they come.
type tally struct {
	zone    *time.Location // nil: each entry's own
	offsets map[int]bool   // from UTC, of those own zones
	days    map[date]*day
	spool   spool
	traffic *traffic

	watched  []string
	presence map[string]*bitmap.Bitmap // for each of them, one bit a date
}

func newTally(watched []string, zone *time.Location) (*tally, error) {
	traffic, err := newTraffic()
	if err != nil {
		return nil, err
	}
	t := &tally{
		zone: zone, offsets: map[int]bool{}, days: map[date]*day{}, traffic: traffic,
		watched: watched, presence: map[string]*bitmap.Bitmap{},
	}
	for _, visitor := range watched {
		t.presence[visitor] = new(bitmap.Bitmap)
	}
	return t, nil
}

func (t *tally) add(e entry) error {
	if t.zone != nil {
		e.at = e.at.In(t.zone)
	}
	_, offset := e.at.Zone()
	t.offsets[offset] = true
	when := date((e.at.Unix() + int64(offset)) / secondsInDay)

	d := t.days[when]
	if d == nil {
		d = new(day)
		t.days[when] = d
	}
	d.requests++
	d.visitors.AddString(e.visitor)
	if dates := t.presence[e.visitor]; dates != nil {
		dates.Set(uint32(when), true)
	}
	if err := t.traffic.add(e); err != nil {
		return err
	}
	return t.spool.append(&d.arrivals, xxhash.Sum64String(e.visitor))
}

type row struct {
	label                       string
	requests, unique, firstTime uint64
}

// rows returns the figures of each day in order, and then those of all days.
//
// Whether a visitor is new depends on all earlier days, and rotated logs usually
// come newest first. So the filter sees the visitors only now, day by day, and by
// now the sketches also tell how large it must be.
func (t *tally) rows() ([]row, error) {
	var sketches []*hll.Sketch
	for _, d := range t.days {
		sketches = append(sketches, &d.visitors)
	}
	overall := row{label: "overall", unique: hll.EstimateUnion(sketches...)}
	seen, err := bloom.New(int(overall.unique+overall.unique/20+1), 1e-6)
	if err != nil {
		return nil, err
	}
	var rows []row
	for _, when := range slices.Sorted(maps.Keys(t.days)) {
		d := t.days[when]
		r := row{label: when.String(), requests: d.requests, unique: d.visitors.Estimate()}
		err := t.spool.each(&d.arrivals, func(visitor []byte) {
			if seen.Add(visitor) {
				r.firstTime++
			}
		})
		if err != nil {
			return nil, err
		}
		overall.requests += r.requests
		overall.firstTime += r.firstTime
		rows = append(rows, r)
	}
	return append(rows, overall), nil
}

// together returns the dates on which all the watched visitors came.
func (t *tally) together() *bitmap.Bitmap {
	dates := t.presence[t.watched[0]].Clone()
	for _, visitor := range t.watched[1:] {
		dates.And(t.presence[visitor])
	}
	return dates
}
