# outliers serve configs/scheduled.yaml
output: ../reports
# notify: ["${ALERT_URL}"]   # any Apprise URL: mail, Slack, Teams, a webhook

defaults:
  keep_runs: 500
  fail_if: {outlier_share: 0.05, drift: true}

datasets:
  scheduled_rides:
    source: data/rides.csv
    time: timestamp
    check_last: 7D
    clean: {action: interpolate, max_gap: 2h}
    schema:
      rides: {type: int, min: 0}
    fail_if: {rows_below: 300, missing_share: 0.02}   # for live data, add older_than: 2h
    schedule: {every: 15min}

  scheduled_survey:
    source: data/survey.csv
    geo: {lon: _longitude, lat: _latitude}
    clean: drop
    schedule: {cron: "0 6 * * *", timezone: Europe/Berlin}
