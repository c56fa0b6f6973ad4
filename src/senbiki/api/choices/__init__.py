"""The verbs for recorded choices: `learn` and `load`."""
