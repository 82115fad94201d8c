// Package spans gives each run an OpenTelemetry span that continues its caller's trace.
//
// Spans are sent only when the standard variables name a collector.
package spans

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"time"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracegrpc"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"

	"github.com/ael-lang/ael/core/serve"
	"github.com/ael-lang/ael/schemas/run"
)

// A Tracer sends spans until Close.
type Tracer struct {
	provider *sdktrace.TracerProvider
	tracer   trace.Tracer
}

// FromEnvironment returns nil when no spans are wanted. Faults in sending go to notice.
func FromEnvironment(ctx context.Context, version string, notice func(error)) (*Tracer, error) {
	exporter, err := newExporter(ctx)
	if exporter == nil {
		return nil, err
	}
	otel.SetErrorHandler(otel.ErrorHandlerFunc(func(err error) { notice(fmt.Errorf("send spans: %w", err)) }))
	service, err := resource.New(ctx,
		resource.WithAttributes(attribute.String("service.name", "ael"), attribute.String("service.version", version)), resource.WithFromEnv())
	if err != nil {
		return nil, run.Problemf("", "OTEL_RESOURCE_ATTRIBUTES: %v", err).Hintf("write it as key=value,key=value")
	}
	provider := sdktrace.NewTracerProvider(sdktrace.WithBatcher(exporter), sdktrace.WithResource(service))
	return &Tracer{provider: provider, tracer: provider.Tracer("github.com/ael-lang/ael")}, nil
}

func newExporter(ctx context.Context) (sdktrace.SpanExporter, error) {
	kind := os.Getenv("OTEL_TRACES_EXPORTER")
	switch {
	case !serve.WantsSpans():
		return nil, nil
	case kind != "" && kind != "otlp":
		return nil, run.Problemf("", "OTEL_TRACES_EXPORTER is %q, and ael has no such exporter", kind).Hintf("use otlp or none")
	}
	switch protocol := setting("PROTOCOL"); protocol {
	case "", "http/protobuf":
		return asExporter(otlptracehttp.New(ctx))
	case "grpc":
		return asExporter(otlptracegrpc.New(ctx))
	default:
		return nil, run.Problemf("", "OTEL_EXPORTER_OTLP_PROTOCOL is %q, which ael does not speak", protocol).Hintf("use http/protobuf or grpc")
	}
}

func asExporter(exporter sdktrace.SpanExporter, err error) (sdktrace.SpanExporter, error) {
	if err != nil {
		return nil, fmt.Errorf("set up OpenTelemetry: %w", err)
	}
	return exporter, nil
}

func setting(name string) string {
	return cmp.Or(os.Getenv("OTEL_EXPORTER_OTLP_TRACES_"+name), os.Getenv("OTEL_EXPORTER_OTLP_"+name))
}

// Observe begins a run's span, and makes it the parent of whatever the request leads to.
// A span holds no input, output or message.
func (t *Tracer) Observe(request *run.Request) func(*run.Envelope) {
	carrier := propagation.MapCarrier{"traceparent": request.Traceparent}
	ctx, span := t.tracer.Start(propagation.TraceContext{}.Extract(context.Background(), carrier), request.Call,
		trace.WithSpanKind(trace.SpanKindServer), trace.WithAttributes(
			attribute.String("ael.run.id", request.ID), attribute.String("ael.call", request.Call),
			attribute.String("ael.caller", request.Who.Name), attribute.String("ael.tenant", request.Who.Tenant),
			attribute.String("ael.channel", request.Caller.Channel)))
	propagation.TraceContext{}.Inject(ctx, carrier)
	request.Traceparent = carrier.Get("traceparent")
	return func(envelope *run.Envelope) {
		span.SetAttributes(attribute.String("ael.outcome", string(envelope.Outcome)), attribute.Bool("ael.started", envelope.Started))
		if envelope.ExitCode != nil {
			span.SetAttributes(attribute.Int("process.exit.code", *envelope.ExitCode))
		}
		if envelope.Outcome != run.OK {
			span.SetStatus(codes.Error, string(envelope.Outcome))
		}
		span.End()
	}
}

// Close sends what is left, if the collector takes it soon.
func (t *Tracer) Close() {
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Second)
	defer cancel()
	if err := t.provider.Shutdown(ctx); err != nil {
		otel.Handle(err)
	}
}
