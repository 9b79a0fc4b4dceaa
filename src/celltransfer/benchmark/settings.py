"""The workflow's config, checked and in one spelling."""

from typing import Any

from celltransfer.benchmark.schema import load_schema, validate


def check_config(given: dict[str, Any]) -> dict[str, Any]:
    """A copy in which `--config methods=a,b retry=true` reads the same as its YAML form."""
    rules = load_schema("config")["properties"]
    config = {key: _as_declared(value, rules[key]) if key in rules else value for key, value in given.items()}
    validate(config, "config", "Config")
    return config


def _as_declared(value: Any, rule: dict[str, Any]) -> Any:
    declared = rule.get("type", "string")
    if value is None or isinstance(value, dict):
        return value
    text = str(value).strip()
    if "array" in declared:
        items = value if isinstance(value, list) else filter(str.strip, text.split(","))
        return list(dict.fromkeys(_as_declared(item, rule["items"]) for item in items))
    if "boolean" in declared:
        return {"true": True, "false": False}.get(text.lower(), value)
    if "integer" in declared:
        return int(text) if text.isdecimal() else value
    return text if "string" in declared else value
