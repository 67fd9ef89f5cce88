package httplimit

import (
	"bufio"
	"io"
	"net"
	"net/http"
)

// serve runs next with own in the headers, unless that is the zero quota. status is
// the response's if next writes none.
func serve(next http.Handler, w http.ResponseWriter, r *http.Request, own quota, status int) {
	// The headers are set now so that the handler can read them, and once more at the end.
	if header := w.Header(); own != (quota{}) {
		if status == http.StatusOK {
			own = own.tightest(header) // middleware around this one may have less left
		}
		own.writeTo(header)
	}
	wrapped := &responseWriter{ResponseWriter: w, own: own, implicitStatus: status}
	next.ServeHTTP(wrapped, r)
	wrapped.beforeBody()
}

// A responseWriter has the last word on the RateLimit headers. Setting them before
// the handler runs is not enough: httputil.ReverseProxy clears all headers after
// passing on a "100 Continue", and adds the backend's to those that it finds.
type responseWriter struct {
	http.ResponseWriter
	own            quota
	implicitStatus int
	final          bool // whether the final response's headers are settled
	hijacked       bool
}

func (w *responseWriter) mergeHeaders(status int) {
	if w.own != (quota{}) {
		merge(w.ResponseWriter.Header(), w.own, status)
	}
}

// Header goes on merging after a hijack. A reverse proxy that switches protocols
// hijacks, adds the backend's headers, and then asks for all of them to send itself.
func (w *responseWriter) Header() http.Header {
	if w.hijacked {
		w.mergeHeaders(http.StatusSwitchingProtocols)
	}
	return w.ResponseWriter.Header()
}

func (w *responseWriter) WriteHeader(status int) {
	interim := status < http.StatusOK && status != http.StatusSwitchingProtocols
	if !interim && !w.final {
		w.final = true
		w.mergeHeaders(status)
	}
	w.ResponseWriter.WriteHeader(status)
}

// beforeBody settles the headers where the handler has written no status. A 200
// is left for the wrapped writer to imply.
func (w *responseWriter) beforeBody() {
	switch {
	case w.final:
	case w.implicitStatus == http.StatusOK:
		w.final = true
		w.mergeHeaders(http.StatusOK)
	default:
		w.WriteHeader(w.implicitStatus)
	}
}

func (w *responseWriter) Write(p []byte) (int, error) {
	w.beforeBody()
	return w.ResponseWriter.Write(p)
}

// ReadFrom keeps the server's way of sending a file without copying it.
func (w *responseWriter) ReadFrom(r io.Reader) (int64, error) {
	w.beforeBody()
	return io.Copy(w.ResponseWriter, r)
}

func (w *responseWriter) FlushError() error {
	w.beforeBody()
	return http.NewResponseController(w.ResponseWriter).Flush()
}

func (w *responseWriter) Flush() { _ = w.FlushError() } // http.Flusher reports no error

func (w *responseWriter) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	conn, buffer, err := http.NewResponseController(w.ResponseWriter).Hijack()
	if err == nil {
		w.hijacked = !w.final
		w.final = true
	}
	return conn, buffer, err
}

func (w *responseWriter) Push(target string, opts *http.PushOptions) error {
	if pusher, ok := w.ResponseWriter.(http.Pusher); ok {
		return pusher.Push(target, opts)
	}
	return http.ErrNotSupported
}

// CloseNotify is deprecated in net/http, but some routers assert it without a check.
func (w *responseWriter) CloseNotify() <-chan bool {
	if notifier, ok := w.ResponseWriter.(interface{ CloseNotify() <-chan bool }); ok {
		return notifier.CloseNotify()
	}
	return nil
}

// Unwrap lets an http.ResponseController reach the server's writer.
func (w *responseWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }
