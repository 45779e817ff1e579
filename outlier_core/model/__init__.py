"""The values that every layer shares: tables, findings, patches, summaries and errors."""
