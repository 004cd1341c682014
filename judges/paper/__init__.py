"""The paper's tables. `own_*` make them for any study; the rest match the published ones, mistakes included."""
