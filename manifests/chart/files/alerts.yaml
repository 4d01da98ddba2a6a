groups:
  - name: podflight
    rules:
      - alert: PodflightDown
        expr: absent(podflight_ready{job="podflight"} == 1)
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: No podflight replica is ready.
          description: Workloads are admitted unchecked. Look at the pods' status and logs.
      - alert: PodflightViewStale
        expr: count by (instance) (podflight_view_stale{job="podflight"} == 1) > 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: podflight has lost track of the cluster.
          description: "{{ $labels.instance }} cannot follow {{ $value }} kinds, so it skips the checks that need them."
      - alert: PodflightNotChecking
        expr: >-
          sum(rate(podflight_not_checked_total{job="podflight", reason=~"overload|timeout"}[10m]))
          / sum(rate(podflight_reviews_total{job="podflight"}[10m])) > 0.05
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: podflight is admitting workloads that it had no time to check.
          description: "{{ $value | humanizePercentage }} of reviews are affected. Give it more CPU or more replicas."
      - alert: PodflightErrors
        expr: sum(increase(podflight_not_checked_total{job="podflight", reason="error"}[30m])) > 0
        labels:
          severity: info
        annotations:
          summary: podflight failed on a review.
          description: The request was allowed. The log has the error.
      - alert: PodflightRefusingCallers
        expr: sum(rate(podflight_bad_requests_total{job="podflight", code=~"401|403"}[10m])) > 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: podflight is refusing callers for their client certificate.
          description: If the caller is an API server, its workloads are admitted unchecked.
      - alert: PodflightSlow
        expr: >-
          histogram_quantile(0.9,
          sum by (le, webhook) (rate(podflight_review_duration_seconds_bucket{job="podflight"}[10m]))) > 1
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: podflight is slowing down writes.
          description: "One in ten {{ $labels.webhook }} reviews takes over a second. Look at CPU use and registry probes."
      - alert: PodflightCertificateExpiring
        expr: min(podflight_certificate_expiry_timestamp_seconds{job="podflight"} > 0) - time() < 7 * 86400
        for: 1h
        labels:
          severity: warning
        annotations:
          summary: podflight's certificate has less than a week left.
          description: Once it expires, workloads are admitted unchecked. The log says why it was not renewed.
      - alert: PodflightPolicyInvalid
        expr: min(podflight_policy_valid{job="podflight"}) == 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: podflight has refused its changed policy.
          description: The last good policy is in force, but a new replica would not start. The log has the line and cause.
      - alert: PodflightWorkloadsStuck
        expr: sum by (namespace, check) (max without (instance, pod) (podflight_stuck_workloads{job="podflight", when="now"})) > 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: Pods cannot start.
          description: "{{ $value }} workloads in {{ $labels.namespace }} are stuck on {{ $labels.check }}. Run podflight audit."
      - alert: PodflightWorkloadsStuckNextTime
        expr: >-
          sum by (namespace, check)
          (max without (instance, pod) (podflight_stuck_workloads{job="podflight", when="next", certainty="certain"})) > 0
        for: 1h
        labels:
          severity: info
        annotations:
          summary: Workloads run now, but their next pods will not start.
          description: "{{ $value }} workloads in {{ $labels.namespace }} will meet {{ $labels.check }}. Run podflight audit."
      - alert: PodflightWrongPrediction
        expr: sum by (check) (increase(podflight_predictions_total{job="podflight", outcome="started"}[1h])) > 0
        labels:
          severity: info
        annotations:
          summary: Pods started although podflight was certain that they could not.
          description: "Set {{ $labels.check }} to warn until you know why. The log has the details."
      - alert: PodflightMemoryTooLow
        expr: max(podflight_memory_needed_bytes{job="podflight"}) > 0
        labels:
          severity: warning
        annotations:
          summary: podflight has given up a part of its view, because its memory is too small.
          description: "The checks that need that part are skipped. Raise its memory limit to {{ $value | humanize1024 }}B."
