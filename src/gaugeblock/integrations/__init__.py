"""A criterion inside other tools, one module for each. Only that module imports its tool."""
