"""Learning weights from recorded choices: the conditional logit and the Bonanza loss."""
