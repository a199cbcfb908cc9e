"""Turns an unchanged Gymnasium env into a device env. docs/compiler.md explains how."""
