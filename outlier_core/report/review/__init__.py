"""What the review app shows of a stored run. `outlier_flows.review` serves it."""
