package web

import (
	"errors"
	"sync"
	"time"

	"github.com/marrow/marrow/examples/apps/search/internal/query"
)

// retryLoad is how long a new index that would not open is left alone.
const retryLoad = 5 * time.Second

// A source holds the open index, and moves on to one that replaces it.
type source struct {
	dir string

	loading sync.Mutex // held to change any of the fields below
	failed  time.Time

	mu     sync.RWMutex // held to use the engine
	engine *query.Engine
}

func (s *source) with(use func(*query.Engine)) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	use(s.engine)
}

// refresh loads a new index, if there is one. Meanwhile other requests are
// answered from the old.
func (s *source) refresh() error {
	if !s.loading.TryLock() {
		return nil
	}
	defer s.loading.Unlock()
	if time.Since(s.failed) < retryLoad || !s.engine.Index.Replaced() {
		return nil
	}
	err := s.load()
	if err != nil {
		s.failed = time.Now()
	}
	return err
}

func (s *source) load() error {
	engine, err := query.Open(s.dir)
	if err != nil {
		return err
	}
	if err := engine.Warm(); err != nil {
		return errors.Join(err, engine.Close())
	}
	s.mu.Lock()
	old := s.engine
	s.engine = engine
	s.mu.Unlock()
	if old != nil {
		_ = old.Close() // only read
	}
	return nil
}

// Close closes the index, once the requests that use it are done.
func (s *source) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.engine.Close()
}
