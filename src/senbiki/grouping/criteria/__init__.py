"""Rivals of the valley test: the published indices, BIC, EIC, Wolfe's test and the gap."""
