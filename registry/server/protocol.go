package server

import (
	"bytes"
	"net/http"
	"path"
	"strings"

	"github.com/opencontainers/go-digest"
)

// conforming mends the places where ociserver departs from the distribution specification.
func (r *Registry) conforming(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		query := request.URL.Query()
		// A blob that cannot be mounted is to be uploaded, so that is how it must be answered.
		if mount := digest.Digest(query.Get("mount")); mount.Validate() == nil {
			if _, err := r.storage.ResolveBlob(request.Context(), "", mount); err != nil {
				query.Del("mount")
			}
		}
		// It takes a count of none for no bound. No name comes after this one.
		if query.Get("n") == "0" {
			query.Set("last", "~")
		}
		request.URL.RawQuery = query.Encode()
		// It refuses a range that counts from the end, which HTTP lets a server ignore.
		if strings.HasPrefix(request.Header.Get("Range"), "bytes=-") {
			request.Header.Del("Range")
		}
		if at := request.URL.Path; strings.HasSuffix(at, "/tags/list") || at == "/v2/_catalog" || path.Base(path.Dir(at)) == "referrers" {
			w = listWriter{w}
		}
		next.ServeHTTP(w, request)
	})
}

// A listWriter turns the null that stands for an empty list into a list of the same length.
type listWriter struct{ http.ResponseWriter }

func (w listWriter) Write(answer []byte) (int, error) {
	if start, isNull := bytes.CutSuffix(answer, []byte(":null}")); isNull {
		answer = append(bytes.Clone(start), ":[  ]}"...)
	}
	return w.ResponseWriter.Write(answer)
}
