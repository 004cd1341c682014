"""A function per command: what `import judges` offers."""
