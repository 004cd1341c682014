"""A rating sheet as one page that needs no server. `judges import` reads the files that it saves."""
