"""Audits: the altered requests that each one makes, and how its effect is measured."""
