"""YAML to typed models; also the source of the JSON Schema for editors."""
