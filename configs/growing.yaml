# outliers run configs/growing.yaml       fails, as Tuesday 2024-10-08 is in cents
# outliers accept configs/growing.yaml    says that this day is right after all
# outliers run configs/growing.yaml       publishes; from then on, runs read only the last days
# The data is made up, by data/generate.py.
output: ../reports

datasets:
  orders:
    source: data/orders.parquet
    time: ordered_at
    key: order_id
    check_last: 1D
    incremental: true
    fail_if: {drift: true}
    rules:
      - {name: total_adds_up, expect: "abs(total - quantity * price) < 0.01", on_fail: warn}
      - {column: product_id, in: {source: data/products.csv, column: id}, on_fail: reject}
      - {column: country, filled: 0.99}
