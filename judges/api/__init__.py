"""`Panel`, and a function for each command: what `import judges` offers."""
