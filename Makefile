GOLANGCI_LINT ?= bin/golangci-lint
NPM_FOLDERS := web plugin/ui sdk/js sdk/godot
CONCURRENT := ./ingest ./sdk ./sdk/internal/... $(addprefix ./internal/,alert api/client bus daemon experiment/command history lib/npmpkg query \
	runs runs/importer runs/intake store/engine)
SCRIPTS = $(shell git grep -l -E '^.!/(usr/)?bin/(env )?(ba)?sh' -- ':!*.go' ':!*.md')
export PATH := $(CURDIR)/bin/dotnet/lib/dotnet:$(PATH)

.PHONY: build test race bench-ingest bench-scale lint lint-go lint-shell lint-web lint-cpp lint-csharp node-modules generate vulncheck plugin dist clean

build:
	go build -o bin/telemd ./cmd/telemd

test:
	go test ./...

race:
	go test -race $(CONCURRENT)

# Takes about 20 minutes, and needs Debian's victoria-metrics. BENCH='-for 100s' takes about 7, and BENCH='-stats 350 -games 200' changes the load.
bench-ingest: build
	@go run ./internal/dev/benchingest $(BENCH)

# BENCH='-cases gate,builds -shrink 4' chooses cases and divides their sizes.
bench-scale: build
	@go run ./internal/dev/benchscale $(BENCH)

lint: lint-go lint-shell lint-web lint-cpp lint-csharp

lint-go: $(GOLANGCI_LINT)
	go vet ./...
	$(GOLANGCI_LINT) run ./...
	cd tools && go vet ./... && $(abspath $(GOLANGCI_LINT)) run ./...

lint-shell:
	shellcheck $(SCRIPTS)

lint-web: node-modules
	for folder in $(NPM_FOLDERS); do npm --prefix $$folder run --silent check || exit; done

lint-cpp:
	sdk/cpp/lint

lint-csharp:
	sdk/csharp/Tests~/lint

generate:
	cd tools && go run ./protogen
	go generate ./...

# Needs the Go vulnerability database; VULNDB=file:///DIR names a copy.
vulncheck:
	go run golang.org/x/vuln/cmd/govulncheck@v1.10.0 $(if $(VULNDB),-db $(VULNDB)) ./...

# PLATFORMS=linux/arm64,windows/amd64 builds for other Grafana servers.
plugin:
	go run ./plugin/internal/pack -out dist $(if $(PLATFORMS),-platforms $(PLATFORMS))

dist:
	go run ./internal/dev/release -out dist

clean:
	rm -rf bin dist

bin/golangci-lint: tools/go.mod
	go -C tools build -ldflags='-s -w' -o ../$@ github.com/golangci/golangci-lint/v2/cmd/golangci-lint

# Later SDKs must download .NET Standard 2.1's reference assemblies, which this one holds.
bin/dotnet:
	micromamba create --yes --quiet --prefix $(abspath $@) --channel conda-forge dotnet-sdk=8 || { rm -rf $@; exit 1; }

node-modules: $(NPM_FOLDERS:%=%/node_modules/.package-lock.json)

%/node_modules/.package-lock.json: %/package-lock.json
	cd $* && npm ci --no-audit --no-fund --loglevel=error
