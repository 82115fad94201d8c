package callproto

import (
	"fmt"
	"strings"
)

const edgeComment = `An edge in the mode %s, with a deadline of %s. Its host wants a client certificate.
An outcome other than ok is an error, with an ael.v1.Envelope as its detail.`

const callsComment = `Each method runs one call. Send "authorization: Bearer TOKEN".
An outcome other than ok is an error, with an ael.v1.Envelope as its detail.
Field numbers are hashes of the names, so they never change.`

// Text is the .proto file.
func (f *File) Text() string {
	var text strings.Builder
	fmt.Fprintf(&text, "syntax = \"proto3\";\n\npackage %s;\n", f.Package)
	for _, service := range f.Services {
		fmt.Fprintf(&text, "\n%sservice %s {\n", comment("", service.Comment), service.Name)
		for _, method := range service.Methods {
			// Inside a service, a method's name would hide a message of the same name.
			response := method.Response.FullName()
			if method.Streams() {
				response = "stream " + response
			}
			fmt.Fprintf(&text, "%s  rpc %s(%s) returns (%s);\n", comment("  ", method.Call.Description), method.Name, method.Request.FullName(), response)
		}
		text.WriteString("}\n")
	}
	for _, message := range f.Messages {
		fmt.Fprintf(&text, "\n%smessage %s {\n", comment("", message.Comment), message.Name)
		for _, field := range message.Fields {
			fmt.Fprintf(&text, "%s  %s;\n", comment("  ", field.Comment), field.declaration())
		}
		text.WriteString("}\n")
	}
	return text.String()
}

// FullName starts with a dot and the package.
func (m *Message) FullName() string { return "." + m.pkg + "." + m.Name }

// Optional reports whether the field needs that word to tell "not set" from zero.
func (f *Field) Optional() bool { return f.Label == Single && f.Type != Nested }

func (f *Field) declaration() string {
	kind := f.TypeName()
	switch {
	case f.Optional():
		kind = "optional " + kind
	case f.Label == Repeated:
		kind = "repeated " + kind
	case f.Label == Map:
		kind = "map<string, " + kind + ">"
	}
	text := fmt.Sprintf("%s %s = %d", kind, f.Name, f.Number)
	if f.Key != f.Name || strings.Contains(f.Name, "_") {
		text += fmt.Sprintf(" [json_name = %q]", f.Key)
	}
	return text
}

func comment(indent, text string) (lines string) {
	for line := range strings.Lines(text) {
		lines += strings.TrimRight(indent+"// "+line, " \r\n") + "\n"
	}
	return lines
}
