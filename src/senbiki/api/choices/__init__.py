"""The verb that learns from recorded choices: `learn`."""
