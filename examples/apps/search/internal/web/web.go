// Package web is the search page, and the same answers as JSON.
//
// Queries and crawled text reach the browser only through html/template or as
// JSON, and the page's policy allows no script but its own file.
package web

import (
	"embed"
	"errors"
	"log"
	"net/http"
	"strconv"
	"strings"

	"github.com/marrow/marrow/examples/apps/search/internal/query"
)

const (
	perPage = 10

	policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
		"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)

//go:embed static
var static embed.FS

// A Server answers from the newest index of a folder.
type Server struct {
	mux *http.ServeMux
	log *log.Logger
	source
}

// Open opens the index in dir. Faults met while serving go to logger.
func Open(dir string, logger *log.Logger) (*Server, error) {
	s := &Server{mux: http.NewServeMux(), log: logger, source: source{dir: dir}}
	files, err := static.ReadDir("static")
	if err != nil {
		return nil, err
	}
	if err := s.load(); err != nil {
		return nil, err
	}
	s.mux.HandleFunc("GET /{$}", s.searchPage)
	s.mux.HandleFunc("GET /search", s.searchJSON)
	s.mux.HandleFunc("GET /complete", s.completeJSON)
	for _, file := range files {
		s.mux.Handle("GET /static/"+file.Name(), http.FileServerFS(static))
	}
	s.mux.HandleFunc("GET /", s.notFoundPage)
	return s, nil
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Security-Policy", policy)
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Referrer-Policy", "no-referrer")
	if err := s.refresh(); err != nil {
		s.log.Printf("keeping the old index: %v", err)
	}
	s.mux.ServeHTTP(w, r)
}

func queryOf(r *http.Request) string {
	return strings.TrimSpace(strings.ToValidUTF8(r.FormValue("q"), " "))
}

// number returns a parameter, or 0 if that is no number. The engine refuses 0.
func number(r *http.Request, name string, absent int) int {
	text := r.FormValue(name)
	if text == "" {
		return absent
	}
	n, _ := strconv.Atoi(text)
	return n
}

// explain returns what a visitor is told of an error. One that is not the
// visitor's doing names files, and so goes only to the log.
func (s *Server) explain(err error) (status int, problem string) {
	if errors.Is(err, query.ErrInvalid) {
		return http.StatusBadRequest, err.Error()
	}
	s.log.Print(err)
	return http.StatusInternalServerError, "the index or a page could not be read; the server's log names the file"
}
