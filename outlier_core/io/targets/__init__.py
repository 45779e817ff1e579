"""The places that output goes to. Each stages it out of sight, and then swaps it in."""
