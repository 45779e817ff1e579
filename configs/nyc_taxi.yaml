# outliers run configs/nyc_taxi.yaml
# New York taxi passengers by the half-hour (NYC TLC, as published in the Numenta Anomaly Benchmark).
output: ../reports

datasets:
  nyc_taxi:
    source: https://raw.githubusercontent.com/numenta/NAB/master/data/realKnownCause/nyc_taxi.csv
    time: timestamp
    resample: {every: D, agg: mean}
    detectors:
      - {method: tukey, k: 1.5}
      - {method: zscore, threshold: 2.5}
      - {method: modified_zscore, threshold: 3}
    schema:
      value: {min: 0, nullable: false}
