"""Scoring a policy: cheaply on the device, and for the record in the stock env."""
