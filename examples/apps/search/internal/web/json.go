package web

import (
	"encoding/json"
	"fmt"
	"net/http"

	"github.com/marrow/marrow/examples/apps/search/internal/query"
)

const (
	suggestions = 8
	// maxPerRequest bounds the pages that one visitor's request makes the server read.
	maxPerRequest = 100
)

func (s *Server) searchJSON(w http.ResponseWriter, r *http.Request) {
	n := number(r, "n", perPage)
	if n < 1 || n > maxPerRequest {
		s.writeError(w, fmt.Errorf("%w: n must be from 1 to %d", query.ErrInvalid, maxPerRequest))
		return
	}
	var answer query.Answer
	var err error
	s.with(func(e *query.Engine) { answer, err = e.Search(queryOf(r), number(r, "page", 1), n) })
	if err != nil {
		s.writeError(w, err)
		return
	}
	writeJSON(w, http.StatusOK, answer)
}

func (s *Server) completeJSON(w http.ResponseWriter, r *http.Request) {
	var found []string
	var err error
	s.with(func(e *query.Engine) { found, err = e.Complete(r.FormValue("q"), suggestions) })
	if err != nil {
		s.writeError(w, err)
		return
	}
	writeJSON(w, http.StatusOK, append([]string{}, found...)) // [] and not null
}

func (s *Server) writeError(w http.ResponseWriter, err error) {
	status, problem := s.explain(err)
	writeJSON(w, status, map[string]string{"error": problem})
}

func writeJSON[T query.Answer | []string | map[string]string](w http.ResponseWriter, status int, value T) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(value) // a failure means that the visitor has left
}
