package web

import (
	"bytes"
	_ "embed" // for the template
	"html/template"
	"net/http"
	"net/url"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/dustin/go-humanize"

	"github.com/marrow/marrow/examples/apps/search/internal/query"
)

const pagerWidth = 7

var (
	//go:embed page.html
	pageSource string

	page = template.Must(template.New("page").Funcs(template.FuncMap{
		"comma":    func(n int) string { return humanize.Comma(int64(n)) },
		"readable": readable,
	}).Parse(pageSource))
)

// readable decodes a URL for display, unless that would hide part of it.
func readable(address string) string {
	_, address, _ = strings.Cut(address, "://")
	decoded, err := url.PathUnescape(address)
	if err != nil || !utf8.ValidString(decoded) || strings.ContainsFunc(decoded, func(r rune) bool { return !unicode.IsPrint(r) }) {
		return address
	}
	return decoded
}

// A view is what the template shows.
type view struct {
	query.Answer
	// Root leads from this page to the search page. Every link is relative, so
	// that a proxy can serve the whole under any path.
	Root              string
	Query, Problem    string
	NotFound          bool
	BadPage           bool // the problem is the number of the page
	Indexed           int
	Millis            float64
	Page, Prev, Next  int // 0 for none
	Pager             []int
	FirstHit, LastHit int
}

func (s *Server) searchPage(w http.ResponseWriter, r *http.Request) {
	v := view{Root: "./", Query: queryOf(r), Page: number(r, "page", 1)}
	start := time.Now()
	var err error
	s.with(func(e *query.Engine) { v.Answer, err = e.Search(v.Query, v.Page, perPage) })
	v.Millis = time.Since(start).Seconds() * 1000
	if err != nil {
		status, problem := s.explain(err)
		v.Problem, v.BadPage = problem, v.Page < 1
		s.render(w, status, v)
		return
	}
	v.paginate()
	s.render(w, http.StatusOK, v)
}

func (s *Server) notFoundPage(w http.ResponseWriter, r *http.Request) {
	depth := max(0, strings.Count(r.URL.EscapedPath(), "/")-1)
	s.render(w, http.StatusNotFound, view{Root: "./" + strings.Repeat("../", depth), NotFound: true})
}

func (s *Server) render(w http.ResponseWriter, status int, v view) {
	s.with(func(e *query.Engine) { v.Indexed = e.Index.Listed() })
	var body bytes.Buffer
	if err := page.Execute(&body, v); err != nil {
		s.log.Print(err)
		status = http.StatusInternalServerError
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_, _ = body.WriteTo(w) // a failure means that the visitor has left
}

func (v *view) paginate() {
	if len(v.Results) > 0 {
		v.FirstHit, v.LastHit = v.Results[0].Rank, v.Results[len(v.Results)-1].Rank
	}
	last := (v.Total + perPage - 1) / perPage
	if last == 0 || last == 1 && v.Page == 1 {
		return
	}
	v.Prev = min(v.Page-1, last)
	if v.Page < last {
		v.Next = v.Page + 1
	}
	first := max(1, min(v.Page-pagerWidth/2, last-pagerWidth+1))
	for n := first; n <= last && n < first+pagerWidth; n++ {
		v.Pager = append(v.Pager, n)
	}
}
