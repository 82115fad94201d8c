# build/ is laid out like an installation, so build/bin/ael runs as it is.
PREFIX ?= /usr/local
GO ?= go
GO_BUILD = CGO_ENABLED=0 $(GO) build -trimpath -buildvcs=false -ldflags='-s -w'

# The packs in the bundled registry, such as PACKS="execution/python server/mcp".
PACKS ?= $(patsubst plugins/%/pack.json,%,$(wildcard plugins/*/*/pack.json))
HELPERS = $(wildcard core/cmd/ael-*)

.PHONY: build core packs install generate clean bench test demo

build: core packs

core:
	$(GO_BUILD) -o build/bin/ ./core/cmd/ael $(addprefix ./,$(wildcard registry/cmd/*))
	$(if $(HELPERS),$(GO_BUILD) -o build/libexec/ael/ $(addprefix ./,$(HELPERS)))

# Without SIGNING_KEY, the packs are signed with a new key that is then forgotten.
packs:
	$(if $(PACKS),$(GO_BUILD) -o build/packs/ $(addprefix ./plugins/,$(PACKS)))
	$(if $(wildcard tools/bundle),$(GO_BUILD) -o build/tools/ ./tools/bundle)
	$(if $(wildcard tools/bundle),build/tools/bundle -out build/share/ael $(if $(SIGNING_KEY),-key $(SIGNING_KEY)) \
		$(foreach pack,$(PACKS),plugins/$(pack)=build/packs/$(notdir $(pack))))

install: build
	mkdir -p "$(PREFIX)/bin" "$(PREFIX)/libexec" "$(PREFIX)/share"
	rm -rf "$(PREFIX)/libexec/ael" "$(PREFIX)/share/ael"
	install -m 755 build/bin/* "$(PREFIX)/bin/"
	cp -R build/libexec/ael "$(PREFIX)/libexec/"
	cp -R build/share/ael "$(PREFIX)/share/"
	chmod -R a+rX "$(PREFIX)/libexec/ael" "$(PREFIX)/share/ael"

generate:
	tools/generate.sh

test:
	tools/test.sh $(STAGES)

# The demo keeps its packs and caches in build/, and leaves yours alone.
demo: build
	rm -rf build/demo && mkdir -p build/demo && cp -R examples/first-call build/demo/project
	cd build/demo/project && export AEL_HOME="$$PWD/../home" && set -x && \
		../../bin/ael pack add execution/python && ../../bin/ael call score --input claim.json

clean:
	rm -rf build dist

bench: build
	bash -c 'source tools/test-env.sh && CGO_ENABLED=0 $(GO) test -trimpath -run=^$$ -bench="$(or $(ROWS),.)" -benchtime=1x -timeout=1h ./tools/bench'
