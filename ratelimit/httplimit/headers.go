package httplimit

import (
	"net/http"
	"strconv"
	"time"

	"github.com/marrow/marrow/ratelimit"
)

// The names as net/http spells them, which saves it the work.
const (
	limitHeader      = "Ratelimit-Limit"
	remainingHeader  = "Ratelimit-Remaining"
	resetHeader      = "Ratelimit-Reset"
	retryAfterHeader = "Retry-After"
)

// draftSpellings are the names as a handler writes them that goes to the map
// directly, to keep the draft's capitals.
var draftSpellings = [...][2]string{
	{"RateLimit-Limit", limitHeader}, {"RateLimit-Remaining", remainingHeader}, {"RateLimit-Reset", resetHeader},
}

// A quota is the values of one limiter's three headers. The zero quota is none.
type quota struct{ limit, remaining, reset string }

func quotaOf(d ratelimit.Decision, reset time.Duration) quota {
	return quota{strconv.Itoa(d.Limit), strconv.Itoa(d.Remaining), seconds(reset)}
}

// seconds rounds up.
func seconds(d time.Duration) string {
	d = max(d, 0)
	return strconv.FormatInt(int64(d/time.Second+min(d%time.Second, 1)), 10)
}

// tighterThan reports whether q has less left than other, or as much and takes
// longer to refill. A quota that cannot be read is never the tighter.
func (q quota) tighterThan(other quota) bool {
	if q == other {
		return false
	}
	left, err := strconv.ParseUint(q.remaining, 10, 64)
	if err != nil {
		return false
	}
	otherLeft, err := strconv.ParseUint(other.remaining, 10, 64)
	if err != nil || left != otherLeft {
		return err != nil || left < otherLeft
	}
	reset, _ := strconv.ParseFloat(q.reset, 64) // 0 if unreadable
	otherReset, _ := strconv.ParseFloat(other.reset, 64)
	return reset > otherReset
}

// quotaIn returns the quota in header that is back places from the last. Limiters
// add their values in turn, so those at the same distance from the end belong
// together. What one has left out is taken from fallback.
func quotaIn(header http.Header, back int, fallback quota) quota {
	value := func(name, missing string) string {
		if values := header[name]; back < len(values) {
			return values[len(values)-1-back]
		}
		return missing
	}
	return quota{value(limitHeader, fallback.limit), value(remainingHeader, fallback.remaining), value(resetHeader, fallback.reset)}
}

// tightest returns the tightest of q and the quotas in header.
func (q quota) tightest(header http.Header) quota {
	best := q
	for back := range header[remainingHeader] {
		if other := quotaIn(header, back, q); other.tighterThan(best) {
			best = other
		}
	}
	return best
}

// writeTo makes q the only quota in header.
func (q quota) writeTo(header http.Header) {
	limit, remaining, reset := header[limitHeader], header[remainingHeader], header[resetHeader]
	if len(limit) == 1 && len(remaining) == 1 && len(reset) == 1 && q == (quota{limit[0], remaining[0], reset[0]}) {
		return
	}
	values := []string{q.limit, q.remaining, q.reset} // one allocation for all three
	header[limitHeader] = values[0:1:1]
	header[remainingHeader] = values[1:2:2]
	header[resetHeader] = values[2:3:3]
}

// merge leaves one quota in the header of a final response: own, or one that the
// handler has added.
func merge(header http.Header, own quota, status int) {
	for _, names := range draftSpellings {
		if values, ok := header[names[0]]; ok {
			header[names[1]] = append(header[names[1]], values...)
			delete(header, names[0])
		}
	}
	chosen := quotaIn(header, 0, own)
	if status == http.StatusTooManyRequests {
		// Nothing behind the limiter that denied has run, so the last quota is its own.
		if wait, ok := retryAfter(header); ok {
			chosen.reset = wait
		}
	} else {
		chosen = chosen.tightest(header)
		if own.tighterThan(chosen) {
			chosen = own
		}
	}
	chosen.writeTo(header)
}

// retryAfter returns the seconds in a Retry-After header, which may hold a date.
func retryAfter(header http.Header) (string, bool) {
	value := header.Get(retryAfterHeader)
	if _, err := strconv.ParseUint(value, 10, 64); err == nil {
		return value, true
	}
	date, err := http.ParseTime(value)
	return seconds(time.Until(date)), err == nil
}
