# SPDX-License-Identifier: GPL-2.0
# Alerts on what "bloodtest watch --textfile" exports.
#
# The culprit is an annotation. As a label, each change of culprit would start
# "for" again, and a machine with two culprits taking turns would never alert.
groups:
  - name: bloodtest
    rules:
      # A file that nobody rewrites is still scraped, so its age is checked.
      - record: instance_finding:bloodtest_finding:current
        expr: >-
          bloodtest_finding and ignoring (finding, severity, culprit, program, parent, cgroup, device)
          time() - bloodtest_checkup_timestamp_seconds < 300

      - alert: BloodtestCritical
        expr: >-
          max without (culprit, program, parent, cgroup, device)
          (instance_finding:bloodtest_finding:current{severity="critical", finding!="oom-kill"})
        for: 2m
        annotations: &lasting
          summary: "{{ $labels.finding }} on {{ $labels.instance }}"
          culprit: >-
            {{ with query (printf "bloodtest_finding{job=%q, instance=%q, finding=%q}"
            $labels.job $labels.instance $labels.finding) }}{{ . | first | label "culprit" }}{{ end }}

      # A finding that swings between warning and critical has lasted all along.
      - alert: BloodtestWarning
        expr: >-
          max without (severity, culprit, program, parent, cgroup, device)
          (instance_finding:bloodtest_finding:current{severity=~"warning|critical", finding!="oom-kill"})
        for: 10m
        labels:
          severity: warning
        annotations: *lasting

      # A kill is over before the next scrape; watch remembers the last one.
      - alert: BloodtestOomKill
        expr: time() - bloodtest_watch_last_finding_timestamp_seconds{finding="oom-kill"} < 600
        labels:
          severity: critical
        annotations:
          summary: "oom-kill on {{ $labels.instance }}"
          culprit: "{{ $labels.culprit }}"

      - alert: BloodtestStale
        expr: time() - bloodtest_checkup_timestamp_seconds >= 300
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "No recent checkup from {{ $labels.instance }}: is bloodtest watch running?"

      - alert: BloodtestCannotSave
        expr: increase(bloodtest_watch_save_errors_total[15m]) > 0
        labels:
          severity: warning
        annotations:
          summary: "bloodtest watch on {{ $labels.instance }} cannot save checkups: its log says why"
