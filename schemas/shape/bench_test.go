package shape

import (
	stdjson "encoding/json"
	"fmt"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
)

// claims is a list of records as Python prints it, or without the spaces.
func claims(size int, space string) []byte {
	data := []byte("[")
	for i := 0; len(data) < size; i++ {
		data = fmt.Appendf(data, `{"id":%[2]s"C-%[1]d",%[2]s"amount":%[2]s%[1]d.25,%[2]s"region":%[2]s"us",%[2]s"items":%[2]s[{"sku":%[2]s"part-%[1]d",%[2]s"qty":%[2]s3}]},%[2]s`, i, space)
	}
	return append(data[:len(data)-1-len(space)], ']')
}

// BenchmarkCheckResult reports the check's time as a ratio to decoding the same bytes.
func BenchmarkCheckResult(b *testing.B) {
	s := &Shape{Kind: List, Items: load(b, claimType)}
	for _, each := range []struct {
		name string
		data []byte
	}{{"1MB", claims(1e6, "")}, {"1MB-spaced", claims(1e6, " ")}, {"10MB", claims(1e7, "")}} {
		b.Run(each.name, func(b *testing.B) {
			contenders := []func() error{
				func() error { _, err := s.CheckResult(each.data); return err },
				func() error { return stdjson.Unmarshal(each.data, new(any)) },
				func() error { return json.Unmarshal(each.data, new(any)) },
			}
			var took [3]time.Duration
			for b.Loop() {
				for i, contender := range contenders {
					start := time.Now()
					if err := contender(); err != nil {
						b.Fatal(err)
					}
					took[i] += time.Since(start)
				}
			}
			b.ReportMetric(float64(took[0])/float64(b.N), "ns/op")
			b.ReportMetric(float64(took[0])/float64(took[1]), "x-encoding/json")
			b.ReportMetric(float64(took[0])/float64(took[2]), "x-json/v2")
		})
	}
}

func BenchmarkCheckSmallInput(b *testing.B) {
	s, data := load(b, claimType), []byte(`{"id":"C-1","amount":1200.5,"region":"us","items":[{"sku":"a","qty":2}]}`)
	b.ReportAllocs()
	for b.Loop() {
		if _, err := s.CheckInput(data); err != nil {
			b.Fatal(err)
		}
	}
}
