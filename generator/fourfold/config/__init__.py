"""YAML loading and validation for all settings that users write."""
