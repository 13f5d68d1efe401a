# SPDX-License-Identifier: GPL-2.0
# For "promtool test rules". A timestamp of 0+60xN is a file that is kept fresh.
rule_files:
  - ../../tools/bloodtest/output/prometheus/bloodtest.rules.yml
evaluation_interval: 1m

tests:
  - name: a lasting finding alerts with its own machine's culprit, though that changes
    interval: 1m
    input_series:
      - series: bloodtest_checkup_timestamp_seconds{job="node", instance="sick"}
        values: 0+60x5
      - series: bloodtest_checkup_timestamp_seconds{job="node", instance="well"}
        values: 0+60x5
      - series: bloodtest_finding{job="node", instance="sick", finding="cpu-saturated", severity="critical", culprit="make", program="make"}
        values: 1 1 stale
      - series: bloodtest_finding{job="node", instance="sick", finding="cpu-saturated", severity="critical", culprit="cc1", program="cc1", parent="make"}
        values: _ _ 1 1 stale
      - series: bloodtest_finding{job="node", instance="well", finding="hot-thread", severity="note", culprit="java", program="java"}
        values: 1x5
    alert_rule_test:
      - {eval_time: 1m, alertname: BloodtestCritical, exp_alerts: []}
      - eval_time: 2m
        alertname: BloodtestCritical
        exp_alerts:
          - exp_labels: {job: node, instance: sick, finding: cpu-saturated, severity: critical}
            exp_annotations: {summary: cpu-saturated on sick, culprit: cc1}
      - {eval_time: 5m, alertname: BloodtestCritical, exp_alerts: []}

  - name: a warning alerts after ten minutes, also if it was critical meanwhile; a note never
    interval: 1m
    input_series:
      - series: bloodtest_checkup_timestamp_seconds{job="node", instance="db"}
        values: 0+60x12
      - series: bloodtest_finding{job="node", instance="db", finding="io-saturated", severity="warning", culprit="dd"}
        values: 1 1 1 1 1 stale 1 1 1 1 1 1
      - series: bloodtest_finding{job="node", instance="db", finding="io-saturated", severity="critical", culprit="dd"}
        values: _ _ _ _ _ 1 stale
      - series: bloodtest_finding{job="node", instance="db", finding="hot-thread", severity="note", culprit="java"}
        values: 1x12
    alert_rule_test:
      - {eval_time: 9m, alertname: BloodtestWarning, exp_alerts: []}
      - eval_time: 10m
        alertname: BloodtestWarning
        exp_alerts:
          - exp_labels: {job: node, instance: db, finding: io-saturated, severity: warning}
            exp_annotations: {summary: io-saturated on db, culprit: dd}

  - name: a file that nobody rewrites is stale, and its finding is no longer believed
    interval: 1m
    input_series:
      - series: bloodtest_checkup_timestamp_seconds{job="node", instance="dead"}
        values: 0x12
      - series: bloodtest_checkup_timestamp_seconds{job="node", instance="alive"}
        values: 0+60x12
      - series: bloodtest_finding{job="node", instance="dead", finding="zombies", severity="critical", culprit="sh"}
        values: 1x12
    alert_rule_test:
      - {eval_time: 6m, alertname: BloodtestCritical, exp_alerts: []}
      - eval_time: 10m
        alertname: BloodtestStale
        exp_alerts:
          - exp_labels: {job: node, instance: dead, severity: warning}
            exp_annotations: {summary: "No recent checkup from dead: is bloodtest watch running?"}

  - name: a kill that no scrape saw alerts at once, and for ten minutes
    interval: 1m
    input_series:
      - series: bloodtest_watch_last_finding_timestamp_seconds{job="node", instance="db", finding="oom-kill", culprit="java"}
        values: _ _ 90x20
    alert_rule_test:
      - eval_time: 2m
        alertname: BloodtestOomKill
        exp_alerts:
          - exp_labels: {job: node, instance: db, finding: oom-kill, severity: critical, culprit: java}
            exp_annotations: {summary: oom-kill on db, culprit: java}
      - {eval_time: 12m, alertname: BloodtestOomKill, exp_alerts: []}

  - name: saves that fail alert
    interval: 1m
    input_series:
      - series: bloodtest_watch_save_errors_total{job="node", instance="full"}
        values: 0 0 0 1 2
    alert_rule_test:
      - {eval_time: 2m, alertname: BloodtestCannotSave, exp_alerts: []}
      - eval_time: 3m
        alertname: BloodtestCannotSave
        exp_alerts:
          - exp_labels: {job: node, instance: full, severity: warning}
            exp_annotations: {summary: "bloodtest watch on full cannot save checkups: its log says why"}
