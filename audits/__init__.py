"""The built-in settings, as files for users to copy. The defaults themselves are in judges/auditing/kinds."""
