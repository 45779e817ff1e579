# outliers run configs/demo.yaml
# The data is made up, by data/generate.py.
output: ../reports

datasets:
  # The default detector, auto, finds the five faulty readings and leaves real events alone.
  rides:
    source: data/rides.csv
    time: timestamp
    clean: interpolate
    schema:
      rides: {type: int, min: 0}

  # The classic methods look for unusual days.
  daily_rides:
    source: data/rides.csv
    time: timestamp
    resample: {every: D, agg: mean}
    detectors:
      - {method: tukey, k: 1.5}
      - {method: zscore, threshold: 2.5}
      - {method: modified_zscore, threshold: 3}
    vote: majority
    accept:
      - {from: 2024-12-25, to: 2024-12-25, note: Christmas}
    clean: median
    schema:
      rides: {min: 0, nullable: false}

  # Both detectors find the two misplaced points. Only geo_mad also flags three good ones.
  survey:
    source: data/survey.csv
    geo: {lon: _longitude, lat: _latitude}
    detectors:
      - {method: auto}
      - {method: geo_mad, threshold: 3}
    clean: median
    schema:
      _longitude: {min: 2.4, max: 2.5}
      _latitude: {min: 6.3, max: 6.45}
