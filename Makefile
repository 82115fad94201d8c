# build/ is laid out like an installation, so build/bin/ael runs as it is.
BUILD = build
PREFIX ?= /usr/local
GO ?= go
GO_BUILD = CGO_ENABLED=0 $(GO) build -trimpath -buildvcs=false -ldflags='-s -w'

# The packs in the bundled registry, such as PACKS="execution/python server/mcp".
PACKS ?= $(patsubst plugins/%/pack.json,%,$(wildcard plugins/*/*/pack.json))
HELPERS = $(wildcard core/cmd/ael-*)

.PHONY: build core packs install generate clean bench soak test demo dist

build: core packs $(BUILD)/share/ael/sdk/go.mod

core:
	$(GO_BUILD) -o $(BUILD)/bin/ ./core/cmd/ael $(addprefix ./,$(wildcard registry/cmd/*))
	$(if $(HELPERS),$(GO_BUILD) -o $(BUILD)/libexec/ael/ $(addprefix ./,$(HELPERS)))

# Without SIGNING_KEY, the packs are signed with a new key that is then forgotten.
packs:
	$(if $(PACKS),$(GO_BUILD) -o $(BUILD)/packs/ $(addprefix ./plugins/,$(PACKS)))
	GOOS= GOARCH= $(GO_BUILD) -o $(BUILD)/tools/ ./tools/bundle
	$(BUILD)/tools/bundle -out $(BUILD)/share/ael -platform "$$($(GO) env GOOS)/$$($(GO) env GOARCH)" $(if $(SIGNING_KEY),-key "$(SIGNING_KEY)") \
		$(foreach pack,$(PACKS),plugins/$(pack)=$(BUILD)/packs/$(notdir $(pack)))

# "ael pack new" copies this source into each pack that it starts.
$(BUILD)/share/ael/sdk/go.mod: go.mod go.sum tools/sdk-source.sh $(shell find schemas -name '*.go')
	GO="$(GO)" tools/sdk-source.sh $(@D)

# A release is signed with SIGNING_KEY, whose password is in $COSIGN_PASSWORD.
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64
DIST ?= dist
dist:
	$(if $(SIGNING_KEY),,@echo "There is no SIGNING_KEY, so each platform's packs get a key that is then forgotten.")
	rm -rf "$(DIST)/.stage"
	$(GO_BUILD) -o "$(DIST)/.stage/" ./tools/dist
	set -e; for platform in $(PLATFORMS); do \
		GOOS=$${platform%/*} GOARCH=$${platform#*/} $(MAKE) --no-print-directory build BUILD="$(DIST)/.stage/$$platform"; \
	done
	"$(DIST)/.stage/dist" -from "$(DIST)/.stage" -out "$(DIST)" $(PLATFORMS)
	rm -rf "$(DIST)/.stage"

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
	bash -c 'source tools/test-env.sh && for_benchmarks && CGO_ENABLED=0 $(GO) test -trimpath -run=^$$ -bench="$(or $(ROWS),.)" -benchtime=1x -timeout=1h ./tools/bench'

# RATE is in requests a second. It needs root, for namespaces and control groups of its own.
FOR ?= 30m
RATE ?= 40
SEED ?= 1
soak: build
	CGO_ENABLED=0 $(GO) test -trimpath -count=1 -timeout=0 -v ./e2e/soak -run='^TestSoak$$' -for=$(FOR) -rate=$(RATE) -seed=$(SEED)
