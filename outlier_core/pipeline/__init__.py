"""The order of the stages, written once for the command line, Prefect and a cluster."""
