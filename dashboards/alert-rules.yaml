# Example alert rules for Grafana, on the data source whose uid is telemd.
apiVersion: 1
groups:
  - folder: telemd
    interval: 30s
    name: telemd
    rules:
      - annotations:
          summary: '{{ $labels.run }} on {{ $labels.device }} has had its p95 over budget for a minute.'
        condition: B
        data:
          - datasourceUid: telemd
            model:
              format: numbers
              metrics:
                - p95_of_budget
              queryType: live
              refId: A
            queryType: live
            refId: A
            relativeTimeRange:
              from: 60
              to: 0
          - datasourceUid: __expr__
            model:
              conditions:
                - evaluator:
                    params:
                      - 105
                    type: gt
              expression: A
              refId: B
              type: threshold
            refId: B
        execErrState: OK
        for: 1m
        noDataState: OK
        title: A live game is over its frame budget
        uid: telemd-over-budget
      - annotations:
          summary: '{{ $labels.rule }} in {{ $labels.game }} on {{ $labels.device }}.'
        condition: B
        data:
          - datasourceUid: telemd
            model:
              filter:
                severity:
                  - critical
              format: numbers
              queryType: findings
              refId: A
            queryType: findings
            refId: A
            relativeTimeRange:
              from: 600
              to: 0
          - datasourceUid: __expr__
            model:
              conditions:
                - evaluator:
                    params:
                      - 0
                    type: gt
              expression: A
              refId: B
              type: threshold
            refId: B
        execErrState: OK
        for: 0s
        noDataState: OK
        title: Critical findings in the last ten minutes
        uid: telemd-critical-finding
      - annotations:
          summary: The gate fails for {{ $labels.game }} {{ $labels.branch }}.
        condition: B
        data:
          - datasourceUid: telemd
            model:
              format: numbers
              metrics:
                - regressions
              queryType: builds
              refId: A
            queryType: builds
            refId: A
            relativeTimeRange:
              from: 604800
              to: 0
          - datasourceUid: __expr__
            model:
              conditions:
                - evaluator:
                    params:
                      - 0
                    type: gt
              expression: A
              refId: B
              type: threshold
            refId: B
        execErrState: OK
        for: 0s
        noDataState: OK
        title: The newest nightly build regressed
        uid: telemd-nightly-regressed
      - annotations:
          summary: Batches have waited over a minute to be stored.
        condition: B
        data:
          - datasourceUid: telemd
            model:
              format: numbers
              metrics:
                - lag
              queryType: status
              refId: A
            queryType: status
            refId: A
            relativeTimeRange:
              from: 60
              to: 0
          - datasourceUid: __expr__
            model:
              conditions:
                - evaluator:
                    params:
                      - 60
                    type: gt
              expression: A
              refId: B
              type: threshold
            refId: B
        execErrState: OK
        for: 5m
        noDataState: OK
        title: telemd is falling behind
        uid: telemd-lagging
      - annotations:
          summary: See the telemd health dashboard.
        condition: B
        data:
          - datasourceUid: telemd
            model:
              format: numbers
              metrics:
                - problems
              queryType: status
              refId: A
            queryType: status
            refId: A
            relativeTimeRange:
              from: 60
              to: 0
          - datasourceUid: __expr__
            model:
              conditions:
                - evaluator:
                    params:
                      - 0
                    type: gt
              expression: A
              refId: B
              type: threshold
            refId: B
        execErrState: Alerting
        for: 2m
        noDataState: OK
        title: telemd reports a problem, or does not answer
        uid: telemd-unwell
