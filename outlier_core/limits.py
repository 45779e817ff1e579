"""Sizes past which input is refused at once. docs/config.md lists them for users."""

CONFIG_BYTES = 2_000_000
CONFIG_DEPTH = 30
CONFIG_VALUES = 200_000
COLUMNS = 20_000
UPSAMPLED_ROWS = 200_000_000
