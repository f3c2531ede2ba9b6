version: "2"

run:
  allow-parallel-runners: true

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - gocheckcompilerdirectives
    - gocritic
    - intrange
    - makezero
    - nilnesserr
    - nolintlint
    - reassign
    - revive
    - unconvert
    - usestdlibvars
    - wastedassign
  settings:
    errcheck:
      exclude-functions:
        - (github.com/ClickHouse/clickhouse-go/v2/lib/driver.Rows).Close
    gocritic:
      disabled-checks:
        - ifElseChain
        # Swapping and reusing buffers is deliberate here.
        - appendAssign
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      rules:
        - name: context-keys-type
        - name: dot-imports
        - name: error-naming
        - name: error-return
        - name: errorf
        - name: increment-decrement
        - name: indent-error-flow
        - name: package-comments
        - name: range
        - name: receiver-naming
        - name: superfluous-else
        - name: unreachable-code
        - name: var-declaration
        - name: var-naming
    # Imports run one way:
    # cmd -> daemon -> web, ingest, alert -> query, runs, history, triage -> store, bus -> analysis -> telemetry
    depguard:
      rules:
        telemetry:
          files: ["${base-path}/telemetry/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/telemd/telemd/telemetry
          deny:
            - { pkg: github.com/telemd/telemd/, desc: imports run one way }
        analysis:
          files: ["${base-path}/analysis/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/telemd/telemd/analysis
            - github.com/telemd/telemd/telemetry
          deny:
            - { pkg: github.com/telemd/telemd/, desc: imports run one way }
        sdk:
          files: ["${base-path}/sdk/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/telemd/telemd/sdk
            - github.com/telemd/telemd/telemetry
          deny:
            - { pkg: github.com/telemd/telemd/, desc: imports run one way }
        plugin:
          files: ["${base-path}/plugin/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/telemd/telemd/plugin
            - github.com/telemd/telemd/internal/grafana/panelquery
            - github.com/telemd/telemd/internal/api/client
            - github.com/telemd/telemd/internal/api
            - github.com/telemd/telemd/analysis
            - github.com/telemd/telemd/telemetry
          deny:
            - { pkg: github.com/telemd/telemd/, desc: imports run one way }
        storage:
          files: ["${base-path}/internal/store/**", "${base-path}/internal/bus/**", "${base-path}/internal/engine/**", "!$test"]
          deny:
            - { pkg: github.com/telemd/telemd/internal/daemon, desc: imports run one way }
            - { pkg: github.com/telemd/telemd/web, desc: imports run one way }
            - { pkg: github.com/telemd/telemd/ingest$, desc: imports run one way }
            - { pkg: github.com/telemd/telemd/internal/alert, desc: imports run one way }
            - { pkg: github.com/telemd/telemd/internal/query, desc: imports run one way }
            - { pkg: github.com/telemd/telemd/internal/runs, desc: imports run one way }
            - { pkg: github.com/telemd/telemd/internal/history, desc: imports run one way }
            - { pkg: github.com/telemd/telemd/internal/triage, desc: imports run one way }
        services:
          files: ["${base-path}/internal/query/**", "${base-path}/internal/runs/**", "${base-path}/internal/history/**", "${base-path}/internal/triage/**", "!$test"]
          deny:
            - { pkg: github.com/telemd/telemd/internal/daemon, desc: imports run one way }
            - { pkg: github.com/telemd/telemd/web, desc: imports run one way }
            - { pkg: github.com/telemd/telemd/ingest$, desc: imports run one way }
            - { pkg: github.com/telemd/telemd/internal/alert, desc: imports run one way }
        edges:
          files: ["${base-path}/web/**", "${base-path}/ingest/**", "${base-path}/internal/alert/**", "!$test"]
          deny:
            - { pkg: github.com/telemd/telemd/internal/daemon, desc: imports run one way }
  exclusions:
    presets:
      - std-error-handling
    rules:
      # Grafana 12 reads only classic dashboards, and 13 migrates them on load.
      - path: ^dashboards/internal/generate/
        text: "SA1019: .*dashboardv2"

formatters:
  enable:
    - gofmt
    - goimports

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
