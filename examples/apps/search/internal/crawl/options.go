package crawl

import (
	"errors"
	"math"
	"time"

	"github.com/marrow/marrow/examples/apps/search/internal/store"
)

// Options are the settings of a crawl. Start from [Defaults].
type Options struct {
	Rate     float64 // requests a second to each host; 0 for no limit
	Workers  int
	Timeout  time.Duration // for one request, body included
	Retries  int
	Backoff  time.Duration // before the first retry; it doubles each time
	PageSize int64
	Depth    int
	Pages    int
	FileSize int64

	// The crawl keeps to the URLs that match one of Paths, if there are any, and
	// none of Exclude. Both are patterns as in robots.txt.
	Paths, Exclude []string

	// Failed and Progress, if set, are called on the goroutine that called Run.
	Failed   func(url string, err error)
	Progress func(done, total int64)
}

// Defaults returns the settings for a polite crawl.
func Defaults() Options {
	return Options{
		Rate: 10, Workers: 4, Timeout: 30 * time.Second, Retries: 3, Backoff: 250 * time.Millisecond,
		PageSize: 10e6, Depth: 1000, Pages: 1e6, FileSize: store.DefaultFileSize,
	}
}

func (o Options) check() error {
	switch {
	case o.Rate != 0 && !(0.001 <= o.Rate && o.Rate <= 1e6):
		return errors.New("-rate must be from 0.001 to 1000000, or 0 for no limit")
	case o.Workers < 1 || o.Workers > 256:
		return errors.New("-workers must be from 1 to 256")
	case o.Timeout <= 0:
		return errors.New("-timeout must be above 0")
	case o.Retries < 0 || o.Retries > 20:
		return errors.New("-retries must be from 0 to 20")
	case o.PageSize < 1 || o.PageSize > 250e6:
		return errors.New("-page-size must be from 1 byte to 250MB")
	case o.Depth < 0 || o.Depth >= math.MaxInt32:
		return errors.New("-depth must be from 0 to 2147483646")
	case o.Pages < 1 || o.Pages > 1e9:
		return errors.New("-pages must be from 1 to 1000000000")
	case o.FileSize < 1:
		return errors.New("-file-size must be above 0")
	}
	return nil
}
