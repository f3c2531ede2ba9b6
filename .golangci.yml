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
    # A rule for each layer of docs/architecture.md, from the top. Add to a layer's list only from the layers
    # below it. "$" ends a package's name; a name without it covers a whole folder.
    depguard:
      rules:
        command:
          files: ["${base-path}/cmd/**", "!$test"]
          list-mode: lax
          deny: &the-rest [{ pkg: github.com/telemd/telemd/, desc: "imports run one way; see docs/architecture.md" }]
          allow:
            - github.com/telemd/telemd/internal/daemon/doctor$
            - github.com/telemd/telemd/internal/daemon$
            - github.com/telemd/telemd/internal/daemon/config$
            - github.com/telemd/telemd/internal/runs/importer$
            - github.com/telemd/telemd/internal/store/backup$
            - github.com/telemd/telemd/internal/store/engine$
            - github.com/telemd/telemd/internal/demo$
            - github.com/telemd/telemd/internal/sampler$
            - github.com/telemd/telemd/internal/experiment
            - github.com/telemd/telemd/internal/grafana/provision$
            - github.com/telemd/telemd/internal/api/client$
            - github.com/telemd/telemd/internal/judge$
            - github.com/telemd/telemd/internal/judge/buildcsv$
            - github.com/telemd/telemd/internal/judge/inspect$
            - github.com/telemd/telemd/internal/present/report$
            - github.com/telemd/telemd/internal/present/zonetable$
            - github.com/telemd/telemd/internal/query/sqlformat$
            - github.com/telemd/telemd/ingest/capture
            - github.com/telemd/telemd/internal/api$
            - github.com/telemd/telemd/internal/runs/alias$
            - github.com/telemd/telemd/sim
            - github.com/telemd/telemd/internal/model$
            - github.com/telemd/telemd/analysis
            - github.com/telemd/telemd/sdk
            - github.com/telemd/telemd/telemetry
            - github.com/telemd/telemd/internal/daemon/access$
            - github.com/telemd/telemd/internal/grafana/panelquery$
            - github.com/telemd/telemd/internal/lib
        doctor:
          files: ["${base-path}/internal/daemon/doctor/*.go", "!$test"]
          list-mode: lax
          deny: *the-rest
          allow:
            - github.com/telemd/telemd/internal/daemon$
            - github.com/telemd/telemd/internal/bus$
            - github.com/telemd/telemd/internal/store$
            - github.com/telemd/telemd/internal/store/engine$
            - github.com/telemd/telemd/internal/api/client$
            - github.com/telemd/telemd/internal/daemon/access$
            - github.com/telemd/telemd/internal/lib
        daemon:
          files: ["${base-path}/internal/daemon/*.go", "!$test"]
          list-mode: lax
          deny: *the-rest
          allow:
            - github.com/telemd/telemd/internal/period$
            - github.com/telemd/telemd/internal/levels$
            - github.com/telemd/telemd/ingest$
            - github.com/telemd/telemd/web
            - github.com/telemd/telemd/internal/daemon/services$
            - github.com/telemd/telemd/internal/daemon/config$
            - github.com/telemd/telemd/internal/runs/importer$
            - github.com/telemd/telemd/internal/alert$
            - github.com/telemd/telemd/internal/query$
            - github.com/telemd/telemd/internal/runs/attachments$
            - github.com/telemd/telemd/internal/runs/experiments$
            - github.com/telemd/telemd/internal/runs/intake$
            - github.com/telemd/telemd/internal/history$
            - github.com/telemd/telemd/internal/runs$
            - github.com/telemd/telemd/internal/triage$
            - github.com/telemd/telemd/internal/bus$
            - github.com/telemd/telemd/internal/store$
            - github.com/telemd/telemd/internal/store/engine$
            - github.com/telemd/telemd/internal/api$
            - github.com/telemd/telemd/internal/runs/alias$
            - github.com/telemd/telemd/internal/daemon/access$
            - github.com/telemd/telemd/internal/lib
        edges:
          files: ["${base-path}/web/**", "${base-path}/ingest/*.go", "!$test"]
          list-mode: lax
          deny: *the-rest
          allow:
            - github.com/telemd/telemd/web/internal
            - github.com/telemd/telemd/internal/daemon/services$
            - github.com/telemd/telemd/internal/query$
            - github.com/telemd/telemd/internal/runs/attachments$
            - github.com/telemd/telemd/internal/runs/experiments$
            - github.com/telemd/telemd/internal/runs/intake$
            - github.com/telemd/telemd/internal/runs$
            - github.com/telemd/telemd/internal/bus$
            - github.com/telemd/telemd/internal/store$
            - github.com/telemd/telemd/internal/grafana/provision$
            - github.com/telemd/telemd/dashboards
            - github.com/telemd/telemd/internal/api$
            - github.com/telemd/telemd/internal/present$
            - github.com/telemd/telemd/internal/runs/alias$
            - github.com/telemd/telemd/internal/model$
            - github.com/telemd/telemd/analysis
            - github.com/telemd/telemd/telemetry
            - github.com/telemd/telemd/internal/daemon/access$
            - github.com/telemd/telemd/internal/lib
        assembly:
          files: ["${base-path}/internal/daemon/services/*.go", "!$test"]
          list-mode: lax
          deny: *the-rest
          allow:
            - github.com/telemd/telemd/internal/period$
            - github.com/telemd/telemd/internal/levels$
            - github.com/telemd/telemd/internal/daemon/config$
            - github.com/telemd/telemd/internal/runs/importer$
            - github.com/telemd/telemd/internal/alert$
            - github.com/telemd/telemd/internal/query$
            - github.com/telemd/telemd/internal/runs/attachments$
            - github.com/telemd/telemd/internal/runs/experiments$
            - github.com/telemd/telemd/internal/runs/intake$
            - github.com/telemd/telemd/internal/history$
            - github.com/telemd/telemd/internal/runs$
            - github.com/telemd/telemd/internal/triage$
            - github.com/telemd/telemd/internal/bus$
            - github.com/telemd/telemd/internal/store$
            - github.com/telemd/telemd/internal/daemon/access$
        config-and-importer:
          files: ["${base-path}/internal/daemon/config/*.go", "${base-path}/internal/runs/importer/*.go", "!$test"]
          list-mode: lax
          deny: *the-rest
          allow:
            - github.com/telemd/telemd/internal/alert$
            - github.com/telemd/telemd/internal/runs/attachments$
            - github.com/telemd/telemd/internal/runs/experiments$
            - github.com/telemd/telemd/internal/runs/intake$
            - github.com/telemd/telemd/internal/runs$
            - github.com/telemd/telemd/internal/api/client$
            - github.com/telemd/telemd/internal/judge$
            - github.com/telemd/telemd/ingest/capture
            - github.com/telemd/telemd/internal/api$
            - github.com/telemd/telemd/internal/runs/alias$
            - github.com/telemd/telemd/internal/model$
            - github.com/telemd/telemd/analysis
            - github.com/telemd/telemd/telemetry
            - github.com/telemd/telemd/internal/daemon/access$
            - github.com/telemd/telemd/internal/lib
        period:
          files: ["${base-path}/internal/period/*.go", "!$test"]
          list-mode: lax
          deny: *the-rest
          allow:
            - github.com/telemd/telemd/internal/query$
            - github.com/telemd/telemd/internal/history$
            - github.com/telemd/telemd/internal/triage$
            - github.com/telemd/telemd/internal/api$
            - github.com/telemd/telemd/internal/model$
            - github.com/telemd/telemd/analysis
            - github.com/telemd/telemd/telemetry
            - github.com/telemd/telemd/internal/lib
        upper-services:
          files:
            - "${base-path}/internal/alert/*.go"
            - "${base-path}/internal/query/*.go"
            - "${base-path}/internal/levels/*.go"
            - "${base-path}/internal/runs/intake/*.go"
            - "${base-path}/internal/runs/attachments/*.go"
            - "${base-path}/internal/runs/experiments/*.go"
            - "${base-path}/internal/store/backup/*.go"
            - "!$test"
          list-mode: lax
          deny: *the-rest
          allow:
            - github.com/telemd/telemd/internal/present/report$
            - github.com/telemd/telemd/internal/runs$
            - github.com/telemd/telemd/internal/triage$
            - github.com/telemd/telemd/internal/bus$
            - github.com/telemd/telemd/internal/store$
            - github.com/telemd/telemd/internal/store/engine$
            - github.com/telemd/telemd/internal/judge/fleet$
            - github.com/telemd/telemd/internal/present/zonetable$
            - github.com/telemd/telemd/internal/query/runformat$
            - github.com/telemd/telemd/internal/query/sqlformat$
            - github.com/telemd/telemd/ingest/capture
            - github.com/telemd/telemd/internal/api$
            - github.com/telemd/telemd/internal/model$
            - github.com/telemd/telemd/analysis
            - github.com/telemd/telemd/internal/calltree$
            - github.com/telemd/telemd/telemetry
            - github.com/telemd/telemd/internal/lib
        services:
          files:
            - "${base-path}/internal/runs/*.go"
            - "${base-path}/internal/history/*.go"
            - "${base-path}/internal/triage/*.go"
            - "!$test"
          list-mode: lax
          deny: *the-rest
          allow:
            - github.com/telemd/telemd/internal/store$
            - github.com/telemd/telemd/internal/judge$
            - github.com/telemd/telemd/internal/api$
            - github.com/telemd/telemd/internal/runs/alias$
            - github.com/telemd/telemd/internal/model$
            - github.com/telemd/telemd/analysis
            - github.com/telemd/telemd/internal/calltree$
            - github.com/telemd/telemd/telemetry
            - github.com/telemd/telemd/internal/lib
        storage:
          files:
            - "${base-path}/internal/store/*.go"
            - "${base-path}/internal/store/engine/*.go"
            - "${base-path}/internal/bus/*.go"
            - "!$test"
          list-mode: lax
          deny: *the-rest
          allow:
            - github.com/telemd/telemd/internal/runs/alias$
            - github.com/telemd/telemd/internal/model$
            - github.com/telemd/telemd/analysis
            - github.com/telemd/telemd/internal/calltree$
            - github.com/telemd/telemd/telemetry
            - github.com/telemd/telemd/internal/lib
        clients:
          files:
            - "${base-path}/internal/experiment/**"
            - "${base-path}/internal/demo/*.go"
            - "${base-path}/internal/sampler/*.go"
            - "${base-path}/plugin/**"
            - "${base-path}/internal/grafana/provision/*.go"
            - "!$test"
          list-mode: lax
          deny: *the-rest
          allow:
            - github.com/telemd/telemd/plugin/internal
            - github.com/telemd/telemd/dashboards
            - github.com/telemd/telemd/internal/experiment
            - github.com/telemd/telemd/internal/judge$
            - github.com/telemd/telemd/ingest/capture
            - github.com/telemd/telemd/internal/runs/alias$
            - github.com/telemd/telemd/internal/api/client$
            - github.com/telemd/telemd/internal/api$
            - github.com/telemd/telemd/sim
            - github.com/telemd/telemd/internal/model$
            - github.com/telemd/telemd/analysis
            - github.com/telemd/telemd/sdk
            - github.com/telemd/telemd/telemetry
            - github.com/telemd/telemd/internal/grafana/panelquery$
            - github.com/telemd/telemd/internal/lib
        verdicts-and-reports:
          files:
            - "${base-path}/internal/judge/*.go"
            - "${base-path}/internal/judge/{fleet,playtest}/*.go"
            - "${base-path}/internal/judge/inspect/*.go"
            - "${base-path}/internal/judge/buildcsv/*.go"
            - "${base-path}/internal/query/{runformat,sqlformat}/*.go"
            - "${base-path}/internal/present/report/*.go"
            - "${base-path}/internal/present/zonetable/*.go"
            - "${base-path}/internal/api/client/*.go"
            - "${base-path}/dashboards/**"
            - "!$test"
          list-mode: lax
          deny: *the-rest
          allow:
            - github.com/telemd/telemd/internal/judge/fleet$
            - github.com/telemd/telemd/internal/judge/playtest$
            - github.com/telemd/telemd/ingest/capture
            - github.com/telemd/telemd/internal/api$
            - github.com/telemd/telemd/internal/present$
            - github.com/telemd/telemd/internal/model$
            - github.com/telemd/telemd/analysis
            - github.com/telemd/telemd/telemetry
            - github.com/telemd/telemd/internal/grafana/panelquery$
            - github.com/telemd/telemd/internal/lib
        api-and-sources:
          files:
            - "${base-path}/internal/api/*.go"
            - "${base-path}/internal/present/*.go"
            - "${base-path}/ingest/capture/**"
            - "${base-path}/sim/**"
            - "${base-path}/internal/runs/alias/*.go"
            - "!$test"
          list-mode: lax
          deny: *the-rest
          allow:
            - github.com/telemd/telemd/sim/internal
            - github.com/telemd/telemd/internal/model$
            - github.com/telemd/telemd/analysis
            - github.com/telemd/telemd/internal/calltree$
            - github.com/telemd/telemd/sdk
            - github.com/telemd/telemd/telemetry
            - github.com/telemd/telemd/internal/lib
        model:
          files: ["${base-path}/internal/model/*.go", "!$test"]
          list-mode: lax
          deny: *the-rest
          allow:
            - github.com/telemd/telemd/analysis
            - github.com/telemd/telemd/telemetry
            - github.com/telemd/telemd/internal/lib
        analysis:
          files: ["${base-path}/analysis/**", "${base-path}/internal/calltree/*.go", "!$test"]
          list-mode: lax
          deny: *the-rest
          allow:
            - github.com/telemd/telemd/analysis
            - github.com/telemd/telemd/internal/calltree$
            - github.com/telemd/telemd/telemetry
            - github.com/telemd/telemd/internal/lib/digest$
            - github.com/telemd/telemd/internal/lib/hw$
            - github.com/telemd/telemd/internal/lib/pattern$
            - github.com/telemd/telemd/internal/lib/plaintext$
            - github.com/telemd/telemd/internal/lib/spans$
        sdk:
          files: ["${base-path}/sdk/**", "!$test"]
          list-mode: lax
          deny: *the-rest
          allow:
            - github.com/telemd/telemd/sdk
            - github.com/telemd/telemd/telemetry
        telemetry:
          files: ["${base-path}/telemetry/**", "!$test"]
          list-mode: lax
          deny: *the-rest
          allow:
            - github.com/telemd/telemd/telemetry
            - github.com/telemd/telemd/internal/lib/spans$
        tokens-and-panels:
          files: ["${base-path}/internal/daemon/access/*.go", "${base-path}/internal/grafana/panelquery/*.go", "!$test"]
          list-mode: lax
          deny: *the-rest
          allow:
            - github.com/telemd/telemd/internal/lib
        lib:
          files: ["${base-path}/internal/lib/**", "!$test"]
          list-mode: lax
          deny: *the-rest
          allow:
            - github.com/telemd/telemd/internal/lib
        # A new package imports nothing of ours until it has a layer. Tests and their tools may import anything.
        unplaced:
          files:
            - $all
            - "!$test"
            - "!${base-path}/{analysis,cmd,dashboards,ingest/capture,internal/dev,internal/experiment,internal/lib,plugin,sdk,sim,telemetry,tools,web}/**"
            - "!${base-path}/ingest/*.go"
            - "!${base-path}/internal/{alert,api,bus,calltree,daemon,demo,history,judge,levels,model,period,present,query,runs,sampler,store,triage}/*.go"
            - "!${base-path}/internal/api/client/*.go"
            - "!${base-path}/internal/daemon/{access,config,daemontest,doctor,services}/*.go"
            - "!${base-path}/internal/grafana/{panelquery,provision}/*.go"
            - "!${base-path}/internal/judge/{buildcsv,fleet,inspect,playtest}/*.go"
            - "!${base-path}/internal/present/{report,zonetable}/*.go"
            - "!${base-path}/internal/query/{runformat,sqlformat}/*.go"
            - "!${base-path}/internal/runs/{alias,attachments,experiments,importer,intake}/*.go"
            - "!${base-path}/internal/store/{backup,engine,storetest}/*.go"
            - "!${base-path}/internal/triage/triagetest/*.go"
          deny: *the-rest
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
